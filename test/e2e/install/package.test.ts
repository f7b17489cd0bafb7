/** Each way of getting draingate, built outside the checkout from its sources, installs itself and gates a delete. */
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { paths, until, useSandbox } from '../../sandbox/index.js';
import { checkout, lines, sh, type Image } from './packages.js';

const at = (...parts: string[]) => join(inject('packages'), ...parts);

let image: Image;
beforeAll(async () => {
  await until('the builds of global-setup.ts', () => existsSync(at('result.json')), { timeout: 590_000 });
  const result = JSON.parse(readFileSync(at('result.json'), 'utf8'));
  if (result.error) throw new Error(result.error);
  image = result.image;
});

describe('outside the checkout', () => {
  const sandbox = useSandbox({ install: false });

  async function expectItToGate(program: string, env?: NodeJS.ProcessEnv) {
    await sandbox.replicas.shutDown();
    await sandbox.replicas.start(1, { program, env });
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.deployment('web', { node });
    const budget = await scene.budget('web', { maxUnavailable: 0 });
    await expect.poll(async () => (await sandbox.api.delete(paths.node(node))).status).toBe(403);
    await sandbox.api.delete(budget);
    await sandbox.waitForDrain(`node-${node}`, 'Drained');
    expect(await scene.pods({ node })).toEqual([]);
    expect((await sandbox.kubectl('delete', 'node', node!)).code).toBe(0);
  }

  test.each(['tarball', 'git'])('the package from a %s has its commands and manifests, and gates', async (name) => {
    const root = at(name, 'node_modules/draingate');
    const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
    for (const bin of ['draingate', 'kubectl-draingate']) {
      expect(await sh(at(name), `node_modules/.bin/${bin} --version`)).toBe(version);
    }
    for (const folder of ['manifests', 'certs']) {
      const files = (base: string) => readdirSync(join(base, folder), { recursive: true }).sort();
      expect(files(root)).toEqual(files(checkout));
    }
    const applied = await sandbox.kubectl('apply', '-f', join(root, 'manifests/install.yaml'));
    expect(applied).toMatchObject({ code: 0, stderr: '' });
    await expectItToGate(realpathSync(at(name, 'node_modules/.bin/draingate')));
  });

  test('the image has no sources or build tools, runs as a numbered user other than root, and gates', async () => {
    for (const source of image.context) expect(lines('.dockerignore'), 'the build context').toContain(`!${source}`);
    expect(image.settings.USER).toMatch(/^[1-9]\d*(:\d+)?$/);
    expect(JSON.parse(image.settings.CMD!)).toEqual(['serve']);
    const [interpreter, script] = JSON.parse(image.settings.ENTRYPOINT!);
    const program = join(image.cwd, script);
    expect([interpreter, existsSync(dirname(program))]).toEqual(['node', true]);
    for (const absent of ['src', 'node_modules/typescript', 'node_modules/vitest']) {
      expect(existsSync(join(image.cwd, absent)), absent).toBe(false);
    }
    const unreadable = "find . -mindepth 1 ! -type l '(' ! -perm -o+r -o -type d ! -perm -o+x ')'";
    expect(await sh(image.cwd, unreadable), 'what its user cannot read').toBe('');
    await sandbox.install();
    await expectItToGate(program, image.env);
  });
});
