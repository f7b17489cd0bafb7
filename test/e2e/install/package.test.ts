/** Each way of getting draingate, built outside the checkout from its sources, installs itself and gates a delete. */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { paths, run, scratchDirectory, useSandbox } from '../../sandbox/index.js';

const checkout = fileURLToPath(new URL('../../..', import.meta.url));
const scratch = scratchDirectory();
const at = (...parts: string[]) => join(scratch.path, ...parts);
afterAll(scratch.remove);

async function sh(cwd: string, command: string, more: NodeJS.ProcessEnv = {}): Promise<string> {
  // Nothing of the checkout may help: not its programs, nor the settings that `npm test` passes down.
  const PATH = process.env.PATH!.split(':').filter((entry) => !entry.includes('node_modules'));
  const npm = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_local_prefix: undefined };
  const env = { ...npm, PATH: PATH.join(':'), NODE_ENV: undefined, ...more };
  const { code, stdout, stderr } = await run('/bin/sh', ['-c', command], { cwd, env });
  if (code !== 0) throw new Error(`${command} failed in ${cwd}:\n${stdout}${stderr}`);
  return stdout.trim();
}

async function installPackage(name: string, from: string) {
  mkdirSync(at(name));
  writeFileSync(at(name, 'package.json'), '{}');
  await sh(at(name), `npm install ${from}`);
}

async function fromGit() {
  const filter = (path: string) => !['node_modules', 'dist', '.git'].some((name) => path === join(checkout, name));
  cpSync(checkout, at('repository'), { recursive: true, filter });
  const commit = 'git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm sources';
  await sh(at('repository'), `git init -q && git add -A && ${commit}`);
  await installPackage('git', `git+${pathToFileURL(at('repository'))}`);
}

async function fromTarball() {
  const tarball = await sh(checkout, `npm pack --ignore-scripts --silent --pack-destination ${scratch.path}`);
  await installPackage('tarball', at(tarball.split('\n').at(-1)!));
}

/**
 * No container runtime is needed: each stage is a directory, and each instruction is replayed in it with the Node.js
 * of this machine. So this checks the steps, not the base image.
 */
async function replayDockerfile() {
  const lines = (name: string) => readFileSync(join(checkout, name), 'utf8').match(/^[^#\n].*/gm)!;
  const image = { root: '', cwd: '', env: {} as NodeJS.ProcessEnv, settings: {} as Record<string, string> };
  for (const line of lines('Dockerfile')) {
    const [instruction, ...words] = line.split(' ') as [string, string, ...string[]];
    if (instruction === 'FROM')
      Object.assign(image, { root: at('stages', words[2] ?? 'final'), env: {}, settings: {} });
    else if (instruction === 'WORKDIR') mkdirSync((image.cwd = join(image.root, words[0])), { recursive: true });
    else if (instruction === 'ENV') Object.assign(image.env, Object.fromEntries(words.map((word) => word.split('='))));
    else if (instruction === 'RUN') await sh(image.cwd, words.join(' '), image.env);
    else if (instruction === 'COPY') {
      const stage = words[0].startsWith('--from=') && words.shift()!.slice('--from='.length);
      const target = words.pop()!;
      for (const source of words) {
        if (!stage) expect(lines('.dockerignore'), 'the build context').toContain(`!${source}`);
        const to = join(image.cwd, target, target.endsWith('/') ? source.split('/').at(-1)! : '');
        cpSync(stage ? at('stages', stage, source) : join(checkout, source), to, {
          recursive: true,
          verbatimSymlinks: true,
        });
      }
    } else if (['USER', 'EXPOSE', 'ENTRYPOINT', 'CMD'].includes(instruction))
      image.settings[instruction] = words.join(' ');
    else throw new Error(`Teach this test to replay ${instruction}`);
  }
  return image;
}

let image: Awaited<ReturnType<typeof replayDockerfile>>;
beforeAll(async () => {
  [image] = await Promise.all([fromTarball().then(replayDockerfile), fromGit()]);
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
    expect(image.settings.USER).toMatch(/^[1-9]\d*(:\d+)?$/);
    expect(JSON.parse(image.settings.CMD!)).toEqual(['serve']);
    const [interpreter, script] = JSON.parse(image.settings.ENTRYPOINT!);
    const program = join(image.cwd, script);
    expect([interpreter, existsSync(dirname(program))]).toEqual(['node', true]);
    for (const absent of ['src', 'node_modules/typescript', 'node_modules/vitest']) {
      expect(existsSync(join(image.cwd, absent)), absent).toBe(false);
    }
    await sandbox.install();
    await expectItToGate(program, image.env);
  });
});
