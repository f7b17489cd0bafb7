import { pino } from 'pino';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { KubeClient } from '../../../src/kube/client.js';
import { pause, systemClock } from '../../../src/kube/clock.js';
import { LeaderElector } from '../../../src/kube/lease.js';
import type { Json } from '../../sandbox/index.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);

/** An API server that stores one Lease, and replicas whose connections to it can fail in each way. */
function cluster() {
  let lease: Json;
  let version = 1;
  const watchers = new Set<(event: Json) => void>();
  const replicas: Json[] = [];
  const overlaps: string[] = [];

  function store(next: Json) {
    const metadata = { name: 'draingate', namespace: 'draingate', resourceVersion: String(++version) };
    const object = { ...(next ?? lease), metadata };
    lease = next && object;
    for (const watcher of watchers) watcher({ type: next ? 'MODIFIED' : 'DELETED', object });
    return { status: 200, body: object };
  }

  function answer({ method, path, body }: Json) {
    if (path.endsWith('/leases') && method === 'GET') {
      return { status: 200, body: { items: lease ? [lease] : [], metadata: { resourceVersion: String(version) } } };
    }
    if (method === 'POST') return lease ? { status: 409, body: {} } : store(body);
    if (!lease || path.includes('deployments')) return { status: 404, body: {} };
    if (method === 'GET') return { status: 200, body: lease };
    if (body.metadata.resourceVersion !== lease.metadata.resourceVersion) return { status: 409, body: {} };
    return store({ spec: { ...lease.spec, ...body.spec } });
  }

  const silence = (signal: AbortSignal) =>
    new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

  function start({ skew = 0, windDown = 0, identity = `replica-${replicas.length}`, fails = false } = {}) {
    const stop = new AbortController();
    const clock = { ...systemClock, now: () => Date.now() + skew, monotonic: () => Date.now() + replica.pausedMs };
    const replica: Json = { cutOff: false, deaf: false, losesReplies: false, leading: false, terms: 0, pausedMs: 0 };
    const transport = {
      async send(call: Json, signal: AbortSignal) {
        if (replica.cutOff) return silence(signal);
        const reply = answer(call);
        return replica.losesReplies ? silence(signal) : reply;
      },
      watch(_path: string, query: Json, onEvent: (event: Json) => void, signal: AbortSignal) {
        const watcher = (event: Json) => void (replica.cutOff || replica.deaf || onEvent(event));
        if (lease && Number(query.resourceVersion) < version) watcher({ type: 'MODIFIED', object: lease });
        watchers.add(watcher);
        return silence(signal).finally(() => watchers.delete(watcher));
      },
    };
    const client = new KubeClient(transport, clock, stop.signal);
    const elector = new LeaderElector({ client, namespace: 'draingate', identity, log: pino({ enabled: false }) });
    const done = elector.run(async (term) => {
      if (fails) throw new Error('broken');
      if (replicas.some((other) => other.leading)) overlaps.push(identity);
      replica.leading = true;
      replica.terms++;
      replica.term = term;
      await pause(clock, 1e9, term.signal);
      if (windDown) await pause(clock, windDown, new AbortController().signal);
      replica.leading = false;
    });
    replicas.push(replica);
    return Object.assign(replica, { done, stop: () => stop.abort() });
  }

  async function pair(leaderOptions = {}, standbyOptions = {}) {
    const leader = start(leaderOptions);
    await pass(100);
    const standby = start(standbyOptions);
    await pass(5000);
    expect([leader.leading, standby.leading]).toEqual([true, false]);
    return [leader, standby];
  }

  return { start, pair, overlaps, store, holder: () => lease?.spec.holderIdentity };
}

test('of replicas that start together one leads, and goes on leading', async () => {
  const { start, overlaps } = cluster();
  const replicas = [start(), start(), start()];
  await pass(300_000);
  expect(replicas.map(({ terms }) => terms).sort()).toEqual([0, 0, 1]);
  expect(overlaps).toEqual([]);
});

test('two processes with one identity do not both lead', async () => {
  const { pair, overlaps } = cluster();
  await pair({ identity: 'host' }, { identity: 'host' });
  await pass(60_000);
  expect(overlaps).toEqual([]);
});

test('a leader that stops hands over at once, but only after its coordinator has returned', async () => {
  const { pair, overlaps } = cluster();
  const [leader, standby] = await pair({ windDown: 1000 });
  leader.stop();
  await pass(900);
  expect(standby.leading).toBe(false);
  await pass(200);
  expect(standby.leading).toBe(true);
  expect(overlaps).toEqual([]);
  await leader.done;
});

test('a standby that stops leaves the Lease alone', async () => {
  const { pair, holder } = cluster();
  const [, standby] = await pair();
  standby.stop();
  await standby.done;
  expect(holder()).toMatch(/^replica-0/);
});

test.each([0, 3_600_000, -3_600_000])(
  'a leader that is cut off stops well before a standby, whose clock is %i ms off, takes over',
  async (skew) => {
    const { pair, overlaps } = cluster();
    const [leader, standby] = await pair({ windDown: 2500 }, { skew });
    await pass(60_000);
    expect(standby.terms).toBe(0);
    leader.cutOff = true;
    await pass(12_500);
    expect([leader.leading, standby.leading]).toEqual([false, true]);
    leader.cutOff = false;
    await pass(60_000);
    expect([leader.terms, standby.terms, overlaps]).toEqual([1, 1, []]);
  },
);

test('a leader that cannot reach the API server still stops when it is asked to', async () => {
  const [leader] = await cluster().pair();
  leader.cutOff = true;
  leader.stop();
  await pass(3100);
  await expect(Promise.race([leader.done, Promise.resolve('running')])).resolves.toBeUndefined();
});

test('a lost reply to a renewal does not end the term', async () => {
  const [leader] = await cluster().pair();
  leader.losesReplies = true;
  await pass(2100);
  leader.losesReplies = false;
  await pass(60_000);
  expect([leader.leading, leader.terms]).toEqual([true, 1]);
});

test('a standby whose watch is silent does not take a Lease that is being renewed', async () => {
  const [, standby] = await cluster().pair();
  standby.deaf = true;
  await pass(120_000);
  expect(standby.terms).toBe(0);
});

test('after an outage of the API server exactly one replica leads again', async () => {
  const { pair, overlaps } = cluster();
  const replicas = await pair();
  for (const replica of replicas) replica.cutOff = true;
  await pass(30_000);
  expect(replicas.filter(({ leading }) => leading)).toHaveLength(0);
  for (const replica of replicas) replica.cutOff = false;
  await pass(7000);
  expect(replicas.filter(({ leading }) => leading)).toHaveLength(1);
  expect(overlaps).toEqual([]);
});

test('a leader stops the moment that it sees another holder', async () => {
  const { pair, store } = cluster();
  const [leader] = await pair();
  store({ spec: { holderIdentity: 'someone-else', leaseDurationSeconds: 12 } });
  await pass(1);
  expect(leader.leading).toBe(false);
});

test('a deleted Lease is made again, but not while its holder may still be leading', async () => {
  const { pair, store, overlaps } = cluster();
  const [leader, standby] = await pair();
  leader.cutOff = true;
  store(undefined);
  await pass(12_500);
  expect([standby.leading, overlaps]).toEqual([true, []]);
});

test('a replica whose coordinator fails lets another lead', async () => {
  const { start } = cluster();
  start({ fails: true });
  await pass(1000);
  const healthy = start();
  await pass(1000);
  expect(healthy.leading).toBe(true);
});

test('a leader that wakes from a pause knows that its term is over before any timer has fired', async () => {
  const leader = cluster().start();
  await pass(100);
  leader.pausedMs = 5000;
  expect(leader.term.assertHeld).not.toThrow();
  expect(leader.term.assertNotLost).not.toThrow();
  leader.pausedMs = 9000;
  expect(leader.term.assertHeld).toThrow('not renewed in time');
  expect(leader.term.assertNotLost).toThrow('lost');
  expect(leader.term.signal.aborted).toBe(true);
});
