import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const root = new URL('../../../', import.meta.url);
const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'test/model/README.md',
  ...readdirSync(new URL('docs', root)).map((name) => `docs/${name}`),
];
const prose = (url) => readFileSync(url, 'utf8').replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub makes them. */
function anchorsOf(url) {
  const slugs = [...prose(url).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `#${slug}-${earlier}` : `#${slug}`;
  });
}

test('every link between the pages leads to a file and a heading', () => {
  const links = pages.flatMap((page) =>
    [...prose(new URL(page, root)).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, to]) => ({ page, to })),
  );
  const broken = links.filter(({ page, to }) => {
    const url = new URL(to, new URL(page, root));
    return !existsSync(url) || (url.hash && !anchorsOf(url).includes(url.hash));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

test("the README's install is the manual's", () => {
  const install = (page) => /^docker build[^`]*/m.exec(readFileSync(new URL(page, root), 'utf8'))[0];
  expect(install('README.md')).toBe(install('docs/install.md'));
});

test("the changelog has a section for the package's version", () => {
  const { version } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
  expect(prose(new URL('CHANGELOG.md', root)).match(/(?<=^## )\S+/gm)).toContain(version);
});
