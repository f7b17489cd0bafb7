/** Each way of getting draingate, built outside the checkout from its sources, installs itself and gates a delete. */
import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { paths, run, until, useSandbox } from '../../sandbox/index.js';
import { checkout, homeless, lines, sh, type Image } from './packages.js';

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
    await sandbox.replicas.start(1, { program, env, nodeFlags: homeless });
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.replicaSet('web', { node });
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
    expect(existsSync(join(root, 'CHANGELOG.md'))).toBe(true);
    const applied = await sandbox.kubectl('apply', '-f', join(root, 'manifests/install.yaml'));
    expect(applied).toMatchObject({ code: 0, stderr: '' });
    await expectItToGate(realpathSync(at(name, 'node_modules/.bin/draingate')));
  });

  test('the image holds only the bundle, runs as a numbered user other than root, and gates', async () => {
    for (const source of image.context) expect(lines('.dockerignore'), 'the build context').toContain(`!${source}`);
    expect(image.settings.USER).toMatch(/^[1-9]\d*(:\d+)?$/);
    expect(JSON.parse(image.settings.CMD!)).toEqual(['serve']);
    const [interpreter, script] = JSON.parse(image.settings.ENTRYPOINT!);
    const program = join(image.cwd, script);
    expect([interpreter, existsSync(dirname(program))]).toEqual(['node', true]);
    expect(readdirSync(image.cwd).sort()).toEqual(['dist', 'package.json']);
    const unreadable = "find . -mindepth 1 ! -type l '(' ! -perm -o+r -o -type d ! -perm -o+x ')'";
    expect(await sh(image.cwd, unreadable), 'what its user cannot read').toBe('');
    await sandbox.install();
    await expectItToGate(program, image.env);
  });

  test('every command works in the image, whose user has no HOME and no passwd entry', async () => {
    const kubeconfig = at('kubeconfig');
    copyFileSync(sandbox.kubeconfig, kubeconfig);
    chmodSync(kubeconfig, 0o600);
    const user = process.getuid!() === 0 ? Number.parseInt(image.settings.USER!) : undefined;
    if (user) {
      chownSync(kubeconfig, user, user);
      chmodSync(at(), 0o711);
    }
    const [, script] = JSON.parse(image.settings.ENTRYPOINT!);
    const env = { ...image.env, KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: undefined, RUN_AS: user?.toString() };
    const inImage = (...args: string[]) =>
      run(process.execPath, [...homeless, script, ...args], { cwd: image.cwd, env });

    await sandbox.setPolicy({ maxUnavailable: '100%' });
    const scene = await sandbox.scene();
    const node = await scene.node({ labels: { pool: 'image' } });
    await scene.statefulSet('data', { replicas: 0 });
    writeFileSync(at('log.json'), sandbox.replicas.all.map(({ stdout }) => stdout).join(''), { mode: 0o644 });
    const commandLines = [
      ['plan', node],
      ['drain', node],
      ['status'],
      ['cancel', node],
      ['roll', '-l', 'pool=image', '--no-reboot', '--', '/bin/true'],
      ['pause', '--reason', 'a test'],
      ['resume'],
      ['delete', 'node', node],
      ['scale', 'statefulset/data', '--replicas', '1', '--namespace', scene.namespace],
      ['audit', '--all', '-o', 'csv'],
      ['audit', '--log', at('log.json')],
      ['uninstall'],
    ];
    const heartbeats = setInterval(() => void sandbox.kubelets.heartbeat(node).catch(() => {}), 400);
    onTestFinished(() => clearInterval(heartbeats));
    for (const args of commandLines) {
      const { code, stderr } = await inImage('--kubeconfig', kubeconfig, ...args);
      expect(code, `${args.join(' ')}: ${stderr}`).toBe(0);
    }

    expect(await inImage('completion', 'bash')).toMatchObject({ code: 0, stdout: expect.stringContaining('complete') });

    const [, listed] = /^Commands:\n([^]*?)\n\n/m.exec((await inImage('--help')).stdout)!;
    const tried = new Set([...commandLines.map(([command]) => command), 'completion', 'serve', 'help']);
    expect(new Set(listed!.match(/(?<=^ {2})\w+/gm))).toEqual(tried);
    expect(await inImage('status')).toMatchObject({ code: 1, stderr: expect.stringContaining('pass --kubeconfig') });
  });
});

test('every chunk of the bundle loads in the image, which has no node_modules', async () => {
  const programs = ['main.js', 'kubectl-complete.js'];
  const chunks = readdirSync(join(image.cwd, 'dist')).filter((name) => !programs.includes(name));
  const imports = chunks.map((name) => `await import('./dist/${name}');`).join('');
  const result = await run(process.execPath, ['--input-type=module', '-e', imports], { cwd: image.cwd });
  expect(result.code, result.stderr).toBe(0);
  expect(chunks.length).toBeGreaterThan(10);
});

test('the image is not built on a Node.js that rejects IPv6 addresses in certificates', async () => {
  // As in 24.17, the host goes through domainToASCII, which makes nothing of an IPv6 address.
  const fault = `const tls = require('node:tls'), { checkServerIdentity } = tls;
    tls.checkServerIdentity = (host, cert) => checkServerIdentity(require('node:url').domainToASCII(host), cert);`;
  writeFileSync(at('fault.cjs'), fault);
  const finalStage = lines('Dockerfile').slice(lines('Dockerfile').findLastIndex((line) => line.startsWith('FROM ')));
  const steps = finalStage.filter((line) => line.startsWith('RUN ')).map((line) => line.slice('RUN '.length));
  const building = sh(at(), ['set -e', ...steps].join('\n'), { NODE_OPTIONS: `--require ${at('fault.cjs')}` });
  await expect(building).rejects.toThrow(`Node.js ${process.version} rejects IPv6 addresses`);
});
