import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installTools, kubernetesTools, run, scratchDirectory } from '../../sandbox/index.js';

const platform = { os: 'linux', arch: 'amd64' };
const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

function writeProgram(directory: string, name: string, script = `echo ${name}`) {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** The makers' releases on a loopback server, and a machine with an empty cache and no conda. */
async function setUp() {
  const { path: home, remove } = scratchDirectory();
  const files = new Map<string, string | Buffer>();
  const asked: string[] = [];
  const state = { cutShort: '' };
  const server = createServer((request, response) => {
    const name = basename(request.url!);
    asked.push(name);
    if (name === state.cutShort) return void response.write('#!', () => response.destroy());
    response.writeHead(files.has(name) ? 200 : 404).end(files.get(name));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    remove();
  });

  const host = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const set = kubernetesTools('1.34', { kubernetes: host, etcd: host });
  for (const { url, checksumUrl, folder } of set.downloads!(platform)) {
    const name = basename(url);
    if (folder) {
      writeProgram(join(home, folder), 'etcd');
      await run('tar', ['-czf', name, folder], { cwd: home });
      files.set(name, readFileSync(join(home, name)));
      files.set(basename(checksumUrl), `${sha256('')}  other.tar.gz\n${sha256(files.get(name)!)}  ${name}\n`);
    } else {
      files.set(name, `#!/bin/sh\necho ${name}\n`);
      files.set(basename(checksumUrl), sha256(files.get(name)!));
    }
  }
  const lines: string[] = [];
  const install = (env = {}, os = 'linux') =>
    installTools(set, {
      env: { XDG_CACHE_HOME: home, ...env },
      platform: { ...platform, os },
      progress: (line) => lines.push(line),
    });
  return { home, set, files, asked, state, lines, install, cached: () => readdirSync(join(home, 'draingate')) };
}

test('without conda the releases are downloaded once, with progress, and they run', async () => {
  const { set, install, asked, lines } = await setUp();
  const bin = await install();
  for (const program of set.programs) expect((await run(join(bin, program), [])).stdout).toBe(`${program}\n`);
  expect(lines.join('\n')).toMatch(/downloading .*kube-apiserver/);

  asked.length = 0;
  expect(await install()).toBe(bin);
  expect(asked).toEqual([]);
});

test('a download that differs from its checksum is refused, and nothing is kept', async () => {
  const { install, files, cached } = await setUp();
  files.set('kube-scheduler', 'something else');
  await expect(install()).rejects.toThrow(/kube-scheduler has the checksum \w+, not the published/);
  expect(cached()).toEqual([]);
});

test('a download with no published checksum is refused', async () => {
  const { install, files } = await setUp();
  files.set('SHA256SUMS', `${sha256('')}  other.tar.gz\n`);
  await expect(install()).rejects.toThrow(/has no checksum for etcd/);
  files.delete('kubectl.sha256');
  await expect(install()).rejects.toThrow(/kubectl.sha256 answered 404/);
});

test('an install that was cut short does not spoil the next one', async () => {
  const { install, state } = await setUp();
  state.cutShort = 'kube-scheduler';
  await expect(install()).rejects.toThrow(/Could not install kubernetes-1.34/);
  state.cutShort = '';
  expect((await run(join(await install(), 'kube-scheduler'), [])).stdout).toBe('kube-scheduler\n');
});

test('installs that run at once agree on one copy', async () => {
  const { install, cached } = await setUp();
  expect(new Set(await Promise.all([install(), install(), install()])).size).toBe(1);
  expect(cached()).toHaveLength(2);
});

test('a conda client comes before the downloads, and is held to conda-forge', async () => {
  const { home, set, install, asked } = await setUp();
  const makePrograms = `mkdir -p "$5/bin" && cd "$5/bin" && touch ${set.programs.join(' ')} && echo "$@" > etcd`;
  writeProgram(join(home, 'path'), 'mamba', makePrograms);
  const bin = await install({ PATH: join(home, 'path') });
  expect(readFileSync(join(bin, 'etcd'), 'utf8')).toContain(
    '--override-channels --channel conda-forge kubernetes-server=1.34',
  );
  expect(asked).toEqual([]);
});

test("a conda client's failure is shown", async () => {
  const { home, install } = await setUp();
  writeProgram(join(home, 'path'), 'conda', 'echo nothing provides it >&2; exit 1');
  await expect(install({ PATH: join(home, 'path') })).rejects.toThrow(/nothing provides it/);
});

test('DRAINGATE_TOOLS comes first, and its mistakes are named', async () => {
  const { home, set, install, asked } = await setUp();
  const env = { DRAINGATE_TOOLS: join(home, 'own') };
  await expect(install(env)).rejects.toThrow(/own, which does not exist/);
  for (const program of set.programs.slice(1)) writeProgram(env.DRAINGATE_TOOLS, program);
  await expect(install(env)).rejects.toThrow(/lacks etcd$/);
  writeProgram(env.DRAINGATE_TOOLS, 'etcd');
  expect(await install(env)).toMatch(/\/own$/);
  expect(asked).toEqual([]);
});

test('a platform with no builds is told what to do', async () => {
  const { install } = await setUp();
  await expect(install({}, 'darwin')).rejects.toThrow(/no builds for darwin. Use a Linux machine.*DRAINGATE_TOOLS/);
});

test('a Kubernetes version that is none is refused', () => {
  expect(() => kubernetesTools('../latest')).toThrow(/must be a version such as 1.34/);
});
