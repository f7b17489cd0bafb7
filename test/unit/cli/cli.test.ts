import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { momentOption, parseNames } from '../../../src/cli/shared/arguments.js';
import { findCredentials } from '../../../src/cli/shared/credentials.js';
import { span, viewsOf } from '../../../src/cli/shared/drain-view.js';
import { stallAdvice } from '../../../src/cli/shared/update-drains.js';
import { INSTALLED, WEBHOOK } from '../../../src/cli/shared/installation.js';
import { commandFirst, createProgram } from '../../../src/cli/program.js';
import { drainsAwaited, hasGivenUp } from '../../../src/cli/shared/request-removal.js';
import { statusLines } from '../../../src/cli/status/run.js';
import { Terminal } from '../../../src/cli/shared/terminal.js';
import { coordinatorStopped } from '../../../src/cli/uninstall/run.js';
import { KubeClient } from '../../../src/kube/client.js';
import { referenceFile, renderReference } from '../../generate/reference.js';
import { builtProgram, freePort, run, scratchDirectory } from '../../sandbox/index.js';

const scratch = scratchDirectory();
afterAll(scratch.remove);

function file(name, content) {
  const path = join(scratch.path, name);
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

const kubeconfig = (name, server, more = {}) => ({
  clusters: [{ name, cluster: { server } }],
  users: [{ name, user: { token: 'hunter2' } }],
  contexts: [{ name, context: { cluster: name, user: name } }],
  'current-context': name,
  ...more,
});

function screen(traits = {}, env = {}) {
  const stream = () => ({
    text: '',
    write(text) {
      this.text += text;
    },
    ...traits,
  });
  const [stdout, stderr] = [stream(), stream()];
  return { stdout, stderr, terminal: new Terminal(stdout, stderr, env) };
}

const drain = (name, status) => ({
  metadata: { name: `node-${name}` },
  spec: { target: { kind: 'Node', name } },
  status,
});

test('docs/reference.md is what `npm run reference` writes', async () => {
  expect(readFileSync(referenceFile, 'utf8')).toBe(await renderReference());
});

test('uninstall knows every object of the manifest', () => {
  const manifest = readFileSync(new URL('../../../manifests/install.yaml', import.meta.url), 'utf8');
  const shipped = parseAllDocuments(manifest)
    .map((document) => document.toJS())
    .filter((object) => object && object.kind !== 'Namespace')
    .map(({ apiVersion, kind, metadata }) => [apiVersion, kind, metadata.name, 'namespace' in metadata]);
  const known = [WEBHOOK, ...INSTALLED].map((one) => [one.resource.apiVersion, one.kind, one.name, one.namespaced]);
  expect(known).toEqual(expect.arrayContaining(shipped));
});

describe('before it undoes anything, uninstall', () => {
  /** How long it waits for a Lease that is renewed until `renewedUntil`, on a clock that jumps. */
  async function secondsWaited(renewedUntil) {
    let now = 0;
    const clock = {
      now: () => now,
      after(ms, callback) {
        if (ms <= 1000) setImmediate(() => ((now += ms), callback()));
        return () => {};
      },
    };
    const pods = { items: [{ metadata: { deletionTimestamp: 'long ago' } }], metadata: {} };
    const lease = () => ({
      metadata: { resourceVersion: String(Math.floor(Math.min(now, renewedUntil) / 2000)) },
      spec: { holderIdentity: 'replica-a', leaseDurationSeconds: 12 },
    });
    const send = async ({ path }) => ({ status: 200, body: path.endsWith('/pods') ? pods : lease() });
    await coordinatorStopped(new KubeClient({ send }, clock, new AbortController().signal), 'draingate');
    return Math.floor(now / 1000);
  }

  test("waits out the Lease of a server that died, whatever that server's clock said", async () => {
    expect(await secondsWaited(0)).toBe(12);
    expect(await secondsWaited(28_000)).toBe(40);
  });

  test('refuses to work beside a coordinator that goes on running', async () => {
    await expect(secondsWaited(Infinity)).rejects.toThrow('replica-a still coordinates');
  });
});

describe('the command line', () => {
  test.each([
    ['a', ['Node/a']],
    ['node/a no/b', ['Node/a', 'Node/b']],
    ['Nodes a b', ['Node/a', 'Node/b']],
    ['node/node', ['Node/node']],
    ['node.example.com', ['Node/node.example.com']],
    ['a machine/b', ['Node/a', 'Machine/b']],
  ])('"%s" names %j', (line, expected) => {
    const names = parseNames(line.split(' '), ['Node', 'Machine']);
    expect(names.map(({ kind, name }) => `${kind}/${name}`)).toEqual(expected);
  });

  test('a group after the kind narrows the search', () => {
    expect(parseNames(['machines.machine.openshift.io/a'], ['Machine'])[0].groups).toEqual(['machine.openshift.io']);
  });

  test("kubectl's flags may come before the command, and take an equals sign", () => {
    expect(commandFirst(['--context', 'p', '-o=json', 'drain', 'a'])).toEqual([
      'drain',
      '--context',
      'p',
      '-ojson',
      'a',
    ]);
  });

  test('a moment is a duration ago, a day, or a time with its zone', () => {
    expect(momentOption('90s', 100_000)).toBe(10_000);
    expect(momentOption('1970-01-02', 0)).toBe(86_400_000);
    expect(momentOption('1970-01-01T02:00:00+01:00', 0)).toBe(3_600_000);
    for (const bad of ['1970-01-01T02:00:00', '5', '2026-13-01']) expect(() => momentOption(bad, 0)).toThrow('24h');
  });

  const { commands } = createProgram(screen().terminal);
  test.each(commands.map((command) => [command.name(), command.examples]))(
    'the examples of %s parse',
    async (name, examples) => {
      expect(examples).not.toEqual([]);
      for (const [, line] of examples) {
        const program = createProgram(screen().terminal);
        let ran;
        program.commands.forEach((command) => command.action(() => void (ran = command.name())));
        await program.parseAsync(line.split(/(?:^|\| )draingate /)[1].split(' '), { from: 'user' });
        expect(ran).toBe(name);
      }
    },
  );

  const cli = (args, env = {}) =>
    run(process.execPath, [builtProgram, ...args], {
      env: { HOME: scratch.path, KUBECONFIG: '', KUBERNETES_SERVICE_HOST: '', ...env },
    });

  test.each([
    [['drian'], 2, 'Did you mean drain?'],
    [['status', '--al\x1b[2J'], 2, 'unknown option'],
    [['status', '-o', 'yaml'], 2, 'json'],
    [['drain'], 2, 'nothing is named'],
    [['drain', '-l', ''], 2, 'empty'],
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

  test('help loads no Kubernetes client', async () => {
    const { code, stdout, stderr } = await cli(['drain', '--help'], { NODE_DEBUG: 'esm' });
    expect(code).toBe(0);
    expect(stdout).toContain('Examples:');
    expect(stderr).toContain('/commander/');
    expect(stderr).not.toMatch(/client-node|\/express\/|\/zod\//);
  });
});

describe('credentials', () => {
  const serverOf = (options, env) =>
    findCredentials(options, { HOME: scratch.path, ...env }).getCurrentCluster().server;
  const a = file('a', kubeconfig('a', 'https://a.test'));
  const b = file('b', kubeconfig('b', 'https://b.test'));

  test('the files of KUBECONFIG are merged: the first wins, and a missing one is passed over', () => {
    const again = file('again', kubeconfig('a', 'https://other.test'));
    const env = { KUBECONFIG: [join(scratch.path, 'absent'), a, b, again].join(delimiter) };
    expect(serverOf({}, env)).toBe('https://a.test');
    expect(serverOf({ context: 'b' }, env)).toBe('https://b.test');
    expect(serverOf({ kubeconfig: b }, env)).toBe('https://b.test');
    const choice = file('choice', { 'current-context': 'b' });
    expect(serverOf({}, { KUBECONFIG: [choice, a, b].join(delimiter) })).toBe('https://b.test');
  });

  test("a pod's service account is used only when no kubeconfig is asked for", () => {
    const env = { HOME: scratch.path, KUBERNETES_SERVICE_HOST: '127.0.0.1' };
    expect(findCredentials({}, env).getCurrentUser().name).toBe('inClusterUser');
    expect(() => findCredentials({}, { ...env, KUBECONFIG: 'absent' })).toThrow('no kubeconfig at absent');
  });

  test('an unknown context is refused, with the known ones', () => {
    expect(() => serverOf({ kubeconfig: a, context: 'x' })).toThrow('has no context "x": pass --context with one of a');
  });

  test('a broken file is named, and not quoted', () => {
    const broken = file('broken', 'users:\n- user: {token: hunter2\n  : ]');
    expect(() => serverOf({ kubeconfig: broken })).toThrow(/^cannot use the kubeconfig .*broken: (?!.*hunter2)/);
  });
});

describe('the terminal', () => {
  const hostile = fc.string({ unit: fc.constantFrom('a', '\x1b', '\x9b', '\n', '\r', '\u202e', '\u{e0041}', '"') });

  test('no text can carry a control character into a line or into JSON, and JSON loses nothing', () => {
    const property = fc.property(hostile, (text) => {
      const [lines, json] = [screen(), screen()];
      lines.terminal.print([text, { text, style: 'red' }]);
      json.terminal.json(text);
      expect(lines.stdout.text).toMatch(/^[a" ]*\n[a" ]*\n$/);
      expect(json.stdout.text).toMatch(/^[ -~]*\n$/);
      expect(JSON.parse(json.stdout.text)).toBe(text);
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([
    [{ isTTY: true }, {}, true],
    [{ isTTY: true }, { NO_COLOR: '1' }, false],
    [{ isTTY: true }, { TERM: 'dumb' }, false],
    [{}, {}, false],
  ])('on %j with %j, colour is %s', (traits, env, coloured) => {
    const { terminal, stdout } = screen(traits, env);
    terminal.print([{ text: 'x', style: 'red' }]);
    expect(stdout.text).toBe(coloured ? '\x1b[31mx\x1b[39m\n' : 'x\n');
  });

  test('live progress fits the screen, and exactly its rows are erased before a result', () => {
    const { terminal, stderr } = screen({ isTTY: true, columns: 30, rows: 6 }, { NO_COLOR: '1' });
    terminal.draw(Array(10).fill('word '.repeat(10)));
    const rows = stderr.text.slice('\x1b[?7l'.length).split('\n').slice(0, -1);
    expect(rows).toHaveLength(5);
    expect(Math.max(...rows.map((row) => row.length))).toBeLessThan(30);
    stderr.text = '';
    terminal.print(['done']);
    expect(stderr.text).toContain('\x1b[5A\x1b[J');
  });
});

describe('status', () => {
  const at = (seconds) => new Date(seconds * 1000).toISOString();

  test('shows running drains, then the queue in its order, then each blocker with its remedy', () => {
    const blockers = [{ kind: 'Pod', namespace: 'shop', name: 'db', reason: 'Unmanaged', message: 'Delete it.' }];
    const views = viewsOf([
      drain('a', { phase: 'Queued', queueTime: at(90) }),
      drain('b', { phase: 'Queued', queueTime: at(30) }),
      drain('c', {
        phase: 'Draining',
        startTime: at(0),
        deadline: at(3700),
        message: '3 left',
        blockers,
        moreBlockers: 2,
      }),
    ]);
    expect(statusLines(views, 100_000).map((line) => line.text ?? line)).toEqual([
      'DRAIN    PHASE      FOR     DEADLINE   MESSAGE',
      'node-c   Draining   1m40s   in 1h0m    3 left',
      'node-b   Queued     1m10s   -',
      'node-a   Queued     10s     -',
      '',
      'node c:',
      '  pod shop/db: Unmanaged. Delete it.',
      '  and 2 more blockers',
    ]);
  });

  test('a span is never negative', () => {
    expect([-5, 59_600, 90_000_000].map(span)).toEqual(['0s', '1m0s', '1d1h']);
  });
});

test('a selection that waits only for its own drained nodes is told so', () => {
  const stalled = [drain('a', { phase: 'Drained' }), drain('b', { phase: 'Queued', reason: 'MaxUnavailable' })];
  expect(stallAdvice(stalled)).toEqual([expect.stringContaining('maxUnavailable')]);
  expect(stallAdvice([...stalled, drain('c', { phase: 'Draining' })])).toEqual([]);
});

describe('asking again', () => {
  test('only a 403 that names Drains is a denial', () => {
    const details = {
      causes: [
        { reason: 'Drain', message: 'node-a' },
        { reason: 'Other', message: 'x' },
      ],
    };
    expect(drainsAwaited({ status: 403, body: { details } })).toEqual(['node-a']);
    expect(drainsAwaited({ status: 403, body: { message: 'draingate status' } })).toEqual([]);
    expect(drainsAwaited({ status: 422, body: { details } })).toEqual([]);
  });

  test('an ending from before the command counts only once the coordinator has let it stand', () => {
    const old = { phase: 'Cancelled', finishTime: 't1', lastRequest: { serial: 4 }, handledRequest: 4 };
    const before = drain('a', old);
    expect(hasGivenUp(drain('a', { ...old, lastRequest: { serial: 5 } }), before)).toBe(false);
    expect(hasGivenUp(drain('a', { ...old, lastRequest: { serial: 5 }, handledRequest: 5 }), before)).toBe(true);
    expect(hasGivenUp(drain('a', { ...old, finishTime: 't2' }), before)).toBe(true);
    expect(hasGivenUp(drain('a', { ...old, phase: 'Drained', finishTime: 't2' }), before)).toBe(false);
  });
});
