import { describe, expect, test } from 'vitest';
import { CoordinatorCheck } from '../../../src/cli/status/coordinator.js';
import { enforcementView } from '../../../src/cli/status/enforcement.js';

const pod = (mode, isReady = true, isStopping = false) => ({ name: 'a', mode, isReady, isStopping });
const running = (report?) => ({ running: true, report: { mode: 'Enforce', webhook: 'FailsClosed', ...report } });
const stopped = (report?) => ({ ...running(report), running: false });
const healthy = { coordinator: running(), replicas: [pod('Enforce'), pod('Enforce')], spec: {} };

test.for([
  ['all is well', {}, 'Enforcing', 'Replicas ready: 2 of 2.'],
  ['one replica is down', { replicas: [pod('Enforce'), pod('Enforce', false)] }, 'Enforcing', 'ready: 1 of 2.'],
  ['the policy exempts somebody', { spec: { exempt: { groups: ['sre'] } } }, 'Enforcing', 'The policy exempts sre.'],
  ['an old pod in Audit mode still answers', { replicas: [pod('Audit', true, true)] }, 'PartlyEnforcing', 'upgrade'],
  [
    'one pool enforces',
    { spec: { mode: 'Audit', pools: [{ name: 'a', mode: 'Enforce' }] } },
    'PartlyEnforcing',
    'pool a',
  ],
  [
    'the webhook has lost its entry',
    { coordinator: running({ webhook: 'NodesNotGated' }) },
    'NotEnforcing',
    'no entry',
  ],
  ['the caller sees more than the last report', { webhook: 'Missing' }, 'NotEnforcing', 'is missing'],
  [
    'the coordinator renews its Lease, and no replica is ready',
    { coordinator: running({ unready: 'the serving certificate has expired' }), replicas: [pod('Enforce', false)] },
    'FailingClosed',
    '(the serving certificate has expired)',
  ],
  [
    'it is down and fails open',
    { coordinator: stopped(), replicas: [], webhook: 'FailsOpen' },
    'NotEnforcing',
    'fails open',
  ],
  [
    "the coordinator's server is well, and its pod is not Ready",
    { coordinator: { ...running(), host: 'a' }, replicas: [pod('Enforce', false)] },
    'FailingClosed',
    'ready: 0 of 1.',
  ],
  ['only a standby is left', { coordinator: stopped(), webhook: 'FailsClosed' }, 'Enforcing', 'the default'],
  ['the report is old', { coordinator: stopped() }, 'Unknown', 'If it is as last reported, a removal is refused'],
  ['the server is too old to report', { coordinator: { running: true } }, 'Unknown', 'no server reports on it'],
  ['the policy may not be read', { spec: undefined }, 'Unknown', 'may not read the DrainPolicy'],
  ['nothing may be read', { coordinator: undefined, replicas: undefined }, 'Unknown', 'may not read the webhook'],
])('when %s', ([, observed, state, text]) => {
  expect(enforcementView({ ...healthy, ...observed })).toMatchObject({ state, message: expect.stringContaining(text) });
});

describe('a coordinator whose clock is an hour behind', () => {
  /** On a clock that jumps whenever it is waited for. */
  function cluster(renewedUntil) {
    const state = { now: 3_600_000, liveReads: 0 };
    const clock = {
      now: () => state.now,
      after: (ms, callback) => (setImmediate(() => ((state.now += ms), callback())), () => {}),
    };
    const leaseAt = (time) => ({
      metadata: { resourceVersion: String(Math.floor(time / 2000)) },
      spec: { holderIdentity: 'a', renewTime: new Date(time - 3_600_000).toISOString() },
    });
    const get = async () => (state.liveReads++, leaseAt(Math.min(state.now, renewedUntil)));
    const check = new CoordinatorCheck({ clock, signal: new AbortController().signal, get }, 'draingate');
    const stalledWatch = { get: async () => leaseAt(3_600_000) };
    return { state, isRunning: async () => (await check.read(stalledWatch)).running };
  }

  test('is not taken for dead when only the watch is silent', async () => {
    const { state, isRunning } = cluster(Infinity);
    expect(await isRunning()).toBe(true);
    state.now += 20_000;
    expect(await isRunning()).toBe(true);
  });

  test('is found dead by one live read, which is not repeated', async () => {
    const { state, isRunning } = cluster(3_600_000);
    expect([await isRunning(), await isRunning(), state.liveReads]).toEqual([false, false, 1]);
  });
});
