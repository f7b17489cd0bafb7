import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { builtProgram, freePort, installTools, kubernetesTools, run } from '../../sandbox/index.js';
import { kubeconfig, useScratchFiles } from './fixtures.js';

const { directory, file } = useScratchFiles();
const items = ['worker-1', 'worker-2', 'gpu-1', '$(touch x)'].map((name) => ({ metadata: { name } }));
const server = createServer((_request, response) =>
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ items, metadata: {} })),
);
let env;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const configs = [
    file('up', kubeconfig('up', `http://127.0.0.1:${server.address().port}`)),
    file('down', kubeconfig('down', `http://127.0.0.1:${await freePort()}`)),
  ];
  // As npm installs the package.
  const root = join(builtProgram, '../..');
  const { bin } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  mkdirSync(join(directory, 'bin'));
  for (const [name, target] of Object.entries(bin)) symlinkSync(join(root, target), join(directory, 'bin', name));
  const PATH = [
    join(directory, 'bin'),
    await installTools(kubernetesTools()),
    dirname(process.execPath),
    process.env.PATH,
  ];
  env = { KUBECONFIG: configs.join(':'), KUBECACHEDIR: directory, PATH: PATH.join(':') };
});
afterAll(() => server.close().closeAllConnections());

const valuesIn = (stdout) =>
  stdout
    .trimEnd()
    .split('\n')
    .slice(0, -1)
    .map((line) => line.split('\t')[0]);

describe.concurrent('completion', () => {
  test.for([
    ['d', ['drain', 'delete']],
    ['comp', ['completion']],
    ['a', ['audit']],
    ['--context up st', ['status']],
    ['status --w', ['--watch']],
    ['drain --on-timeout ', ['Fail', 'Proceed', 'Force']],
    ['drain --timeout ', []],
    ['drain ', ['worker-1', 'worker-2', 'gpu-1']],
    ['drain worker-1 --now w', ['worker-2']],
    ['drain --timeout=5m g', ['gpu-1']],
    ['status no/g', ['no/gpu-1']],
    ['status pod ', []],
    ['delete node g', ['gpu-1']],
    ['delete ', ['node/worker-1', 'node/worker-2', 'node/gpu-1']],
    ['drain --context down ', []],
    ['completion z', ['zsh']],
  ])('of %j is %j', async ([line, expected], { expect }) => {
    const { code, stdout, stderr } = await run('draingate', ['complete', '--', ...line.split(' ')], { env });
    expect([code, valuesIn(stdout), stderr]).toEqual([0, expected, '']);
  });
});

test('a flag that takes a file is left to the shell', async () => {
  expect((await run('draingate', ['complete', '--', 'status', '--kubeconfig', ''], { env })).stdout).toBe(':0\n');
});

test('kubectl completes its plugin', async () => {
  const { stdout } = await run('kubectl', ['__complete', 'draingate', 'drain', 'w'], { env });
  expect(valuesIn(stdout)).toEqual(['worker-1', 'worker-2']);
});

test('the script for bash asks the program', async () => {
  // The function stands in for the package bash-completion.
  const script = `source <(draingate completion bash)
    _get_comp_words_by_ref() { words=(draingate cancel g); cur=g; }
    $(complete -p draingate | sed 's/.*-F \\(\\S*\\).*/\\1/') 2>/dev/null; echo "\${COMPREPLY[@]}"`;
  expect(await run('bash', ['-c', script], { env })).toMatchObject({ stdout: 'gpu-1\n', stderr: '' });
});
