import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BLOCKER_REASONS } from '../../../src/api/blocker.js';

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
const sourceOf = (folder: string) =>
  readdirSync(new URL(`../../../src/${folder}`, import.meta.url), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && file !== 'policy-status.ts')
    .map((file) => read(`src/${folder}/${file}`))
    .join('\n');

/** The first cell of each row that ends with a remedy, under the headings that start like this. */
function documented(heading: string): string[] {
  const sections = read('docs/blocked.md').split(/^## /m);
  const text = sections.filter((section) => section.startsWith(heading)).join('');
  return [...text.matchAll(/^\| `([^`]+)` +\|.*\| \S[^|]+\|$/gm)].map(([, first]) => first).sort();
}

test('every blocker reason has a remedy, and no other is listed', () => {
  expect(documented('Blockers')).toEqual([...BLOCKER_REASONS].sort());
});

test('every reason that the coordinator gives a Drain has a remedy, and no other is listed', () => {
  const found = sourceOf('controller').matchAll(/(?:reason: |\[\s*)'([A-Z]\w+)',(?!\s*'[A-Z])/g);
  expect(documented('Why it')).toEqual([...new Set([...found].map(([, reason]) => reason))].sort());
});

test('the denials that it quotes are those of the gate', () => {
  const quoted = documented('Denials').filter((text) => text !== 'failed calling webhook');
  expect(quoted).not.toEqual([]);
  for (const text of quoted) expect(['admission', 'rules', 'requests'].map(sourceOf).join()).toContain(text);
});
