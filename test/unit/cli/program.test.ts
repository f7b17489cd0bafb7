import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { builtProgram, freePort, run } from '../../sandbox/index.js';
import { kubeconfig, useScratchFiles } from './fixtures.js';

const { directory, file } = useScratchFiles();

describe('the built program', () => {
  const cli = (args, env = {}) =>
    run(process.execPath, [builtProgram, ...args], {
      env: { HOME: directory, KUBECONFIG: '', KUBERNETES_SERVICE_HOST: '', ...env },
    });

  test.each([
    [['drian'], 2, 'Did you mean drain?'],
    [['status', '--al\x1b[2J'], 2, 'unknown option'],
    [['status', '-o', 'yaml'], 2, 'json'],
    [['drain'], 2, 'nothing is named'],
    [['drain', '-l', ''], 2, 'empty'],
    ...['plan', 'drain', 'delete', 'cancel', 'roll'].map((name) => [[name, '-l', 'a=b', '-l=c'], 2, "-l 'a=b,c'"]),
    [['drain', 'a', '-l', 'b=c'], 2, 'both names and a selector'],
    [['drain', 'a', '--timeout', '5 minutes'], 2, '90s'],
    [['drain', 'node/../pods'], 2, 'is not a name'],
    [['delete', 'a'], 2, 'needs a kind'],
    [['delete', 'pod', 'a'], 2, 'node, machine, statefulset'],
    [['scale', 'md/a'], 2, '--replicas'],
    [['scale', 'md/a', '--replicas', '-1'], 2, 'whole number'],
    [['audit', '--log', 'absent.log'], 1, 'cannot read the log absent.log'],
    [['status'], 1, 'there is no kubeconfig'],
  ])('%j gets one line and exit code %i', async (args, code, text) => {
    const result = await cli(args);
    expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(text) });
    expect(result.stderr).toMatch(/^draingate: \P{Cc}+\n$/u);
  });

  test('a cluster that does not answer is named, with what to check', async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    expect(await cli(['status'], { KUBECONFIG: file('down', kubeconfig('down', server)) })).toMatchObject({
      code: 1,
      stderr: `draingate: cannot reach ${server} (ECONNREFUSED): check the network, --kubeconfig and --context\n`,
    });
  });

  /** Descriptor 3 is a pipe whose reader has gone before the command starts. */
  const withoutReader = (redirection, args) => {
    const script = `mkfifo "$FIFO"; : <"$FIFO" & exec 3>"$FIFO"; wait; rm "$FIFO"; "$@" ${redirection}`;
    const env = { FIFO: join(directory, 'fifo') };
    return run('sh', ['-c', script, 'sh', process.execPath, builtProgram, ...args], { env });
  };

  test('a reader that has gone, as with `| head`, is no failure', async () => {
    const args = ['audit', '--log', file('quiet.log', '{"level":30,"msg":"listening"}'), '-o', 'json'];
    expect(await withoutReader('>&3', args)).toMatchObject({ code: 0, stderr: expect.not.stringContaining('EPIPE') });
    expect(await withoutReader('>&3 2>&3', args)).toMatchObject({ code: 0 });
  });

  test('help loads no Kubernetes client', async () => {
    const { code, stdout, stderr } = await cli(['drain', '--help'], { NODE_DEBUG: 'esm' });
    expect(code).toBe(0);
    expect(stdout).toContain('Examples:');
    // Each chunk of the bundle names the packages in it.
    const chunks = new Set(stderr.match(/file:\/\/[^\s']+\.js/g));
    const loaded = [...chunks]
      .flatMap((url) => readFileSync(new URL(url), 'utf8').match(/^\/\/ .*node_modules.*/gm) ?? [])
      .join();
    expect(loaded).toContain('/commander/');
    expect(loaded).not.toMatch(/client-node|\/express\/|\/zod\/|\/log-update\//);
  });
});
