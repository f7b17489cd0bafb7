import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Queues } from '../../../src/controller/queue.js';
import { orderQueue } from '../../../src/controller/queue-order.js';
import { createTargets } from '../../../src/server/compose.js';
import type { Json } from '../../sandbox/client.js';

/** The numbers here are sequence numbers. */
const entry = (name: string, { queued = 0, started, finished, ...status }: Json = {}): Json => ({
  name,
  status: {
    phase: 'Queued',
    origin: 'Denial',
    attempt: 1,
    sequence: { attempt: 1, queued, started, finished },
    ...status,
  },
});
const asked = (afterSequence: number) => ({ lastRequest: { serial: 1, afterSequence } });
const scaleDown = (after: number, victims = 4, id = 'request') => ({
  lastRequest: { serial: 1, afterSequence: after, waveSequence: after, group: 'pool', scaleDown: { id, victims } },
});
const draining = (started: number) => ({ phase: 'Draining', started });
const drained = (started: number, finished: number) => ({ phase: 'Drained', started, finished });

const order = (entries: Json[], limits: Json, own: Json = {}, byRequest = false) =>
  orderQueue(
    entries.map((each) => ({ ...each, limits: each.name in own ? own[each.name] : limits })),
    byRequest,
  );

/** Each queued Drain's reason to wait, or "Start". */
function positions(...args: Parameters<typeof order>) {
  return Object.fromEntries([...order(...args)].map(([name, position]: Json) => [name, position.reason ?? position]));
}

describe('nodes', () => {
  const [old, young] = [entry('old'), entry('a-young', { queued: 1 })];

  test("start oldest first, whatever the coordinators' clocks said", () => {
    const ahead = entry('old', { queueTime: '2099-01-01T00:00:00Z' });
    expect(positions([young, ahead], { cluster: 1 })).toEqual({ old: 'Start', 'a-young': 'MaxUnavailable' });
  });

  test.each([draining(0), drained(0, 1)])('wait for one that is $phase, and name it', (status) => {
    expect(order([entry('holder', status), old], { cluster: 1 }).get('old')).toEqual({
      reason: 'MaxUnavailable',
      message: 'maxUnavailable allows 1 node at once, held by holder',
    });
  });

  test.each([{ phase: 'Failed' }, { phase: 'Cancelled' }])('do not wait for one that is $phase', (status) =>
    expect(positions([entry('over', status), old], { cluster: 1 })).toEqual({ old: 'Start' }),
  );

  test('overtake one that waits for something else, but not one that has yet to be looked at', () => {
    expect(positions([old, young], { cluster: 1 }, { old: 'NotWaiting' })).toEqual({ 'a-young': 'Start' });
    expect(positions([old, young], { cluster: 1 }, { old: undefined })).toEqual({ 'a-young': 'Undecided' });
  });

  test("are held to their pool's limit on top of the cluster's, and a full pool holds up no other", () => {
    const queue = [entry('holder', { ...draining(0), pool: 'gpu' }), entry('old', { pool: 'gpu' }), young];
    const gpu = (cluster: number, pool: number) => ({ old: { cluster, pool } });
    expect(positions(queue, { cluster: 3 }, gpu(3, 1))).toEqual({ old: 'MaxUnavailable', 'a-young': 'Start' });
    expect(positions(queue, { cluster: 1 }, gpu(1, 5)).old).toBe('MaxUnavailable');
  });

  test('queue apart from members and from the nodes of other clusters', () => {
    const drainers = createTargets({ client: {} } as Json).drainers;
    const cluster = { namespace: 'n', name: 'c' };
    const drains: Json[] = [
      ...[{ name: 'a' }, { name: 'b' }, { name: 'a', cluster }].map((target) => ({
        spec: { target: { kind: 'Node', ...target } },
      })),
      ...['one', 'other'].map((uid) => ({ spec: { target: { kind: 'Pod' } }, status: { uid } })),
    ];
    expect(new Set(drains.map((drain) => drainers[drain.spec.target.kind].queueOf(drain).key)).size).toBe(4);
  });

  test('far back in a long queue are told nothing that changes with the limit, or with who holds a place', () => {
    const waiting = Array.from({ length: 100 }, (_, index) => entry(`n${index}`, { queued: index }));
    const before = order([entry('one', draining(0)), ...waiting], { cluster: 1 });
    const after = order([entry('other', draining(0)), entry('third', draining(0)), ...waiting], { cluster: 2 });
    const changed = waiting.filter(({ name }) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name)));
    expect(changed).toEqual(waiting.slice(0, 5));
  });
});

describe('the place of an abandoned drain', () => {
  const abandoned = entry('a', { phase: 'Cancelled', abandonedSequence: 10, pool: 'gpu' });

  test('goes to a Drain that was asked for afterwards, or to a user, and to no other', () => {
    const stale = entry('b', asked(9));
    expect(positions([abandoned, stale], { cluster: 1 })).toEqual({ b: 'AwaitingRequest' });
    expect(positions([abandoned, stale, entry('c', asked(10))], { cluster: 1 }).c).toBe('Start');
    expect(positions([abandoned, stale, entry('c', { origin: 'User' })], { cluster: 1 }).c).toBe('Start');
  });

  test('counts in its pool, and holds up no other free place', () => {
    const queue = [abandoned, entry('b', { ...asked(9), pool: 'gpu' }), entry('c', asked(9))];
    expect(positions(queue, { cluster: 2 }, { b: { cluster: 2, pool: 1 } })).toEqual({
      b: 'AwaitingRequest',
      c: 'Start',
    });
  });
});

describe('a scale-down', () => {
  const wave = (after: number, first: Json, second: Json) => [
    entry('a', { ...scaleDown(0), ...first }),
    entry('b', { ...scaleDown(0), ...second }),
    ...['c', 'd'].map((name) => entry(name, scaleDown(0))),
    // The gate records a repeated request on one Drain only.
    entry('e', scaleDown(after)),
  ];
  const waiting = (reason: string) => ({ c: reason, d: reason, e: reason });

  test('that was asked for once drains one wave', () => {
    expect(positions(wave(0, drained(1, 5), drained(1, 6)), { cluster: 2 })).toEqual(waiting('NextWave'));
  });

  test('starts one more wave when it is asked for after the last has finished', () => {
    const next = positions(wave(7, drained(1, 5), drained(1, 6)), { cluster: 2 });
    expect(next).toEqual({ c: 'Start', d: 'Start', e: 'MaxUnavailable' });
  });

  test('starts none for a request that came while the last was under way', () => {
    expect(positions(wave(7, drained(1, 5), draining(1)), { cluster: 2 })).toEqual(waiting('MaxUnavailable'));
    expect(positions(wave(7, drained(1, 5), drained(1, 8)), { cluster: 2 })).toEqual(waiting('NextWave'));
  });

  test('lets no other request past the nodes that it holds', () => {
    const queue = [entry('a', { ...scaleDown(7), ...drained(1, 5) }), entry('x', asked(7))];
    expect(positions(queue, { cluster: 1 })).toEqual({ x: 'MaxUnavailable' });
  });

  test('of any size takes one request for each wave, and ends', () => {
    const property = fc.property(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 5 }), (size, cluster) => {
      const queue = Array.from({ length: size }, (_, index) => entry(`n${index}`, scaleDown(0)));
      for (let after = 0, left = size; left > 0; after += 10) {
        Object.assign(queue.at(-1).status, scaleDown(after));
        const starting = () => queue.filter(({ name }) => positions(queue, { cluster })[name] === 'Start');
        const started = starting();
        expect(started).toHaveLength(Math.min(left, cluster));
        for (const each of started)
          Object.assign(
            each,
            entry(each.name, { lastRequest: each.status.lastRequest, ...drained(after + 1, after + 2) }),
          );
        expect(starting()).toEqual([]);
        left -= started.length;
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('members', () => {
  const pair = ['data-3', 'data-4'].map((name) => entry(name, scaleDown(0, 2)));
  const inSet = (entries: Json[]) => positions(entries, {}, {}, true);

  test('of one request start together, once all are queued', () => {
    expect(inSet(pair.slice(1))).toEqual({ 'data-4': 'Gathering' });
    expect(inSet(pair)).toEqual({ 'data-3': 'Start', 'data-4': 'Start' });
  });

  test('wait for those of another request, until these are leaving', () => {
    const other = { ...scaleDown(0, 1, 'earlier'), ...drained(0, 1) };
    expect(inSet([entry('data-5', other), ...pair])).toEqual({ 'data-3': 'OtherMember', 'data-4': 'OtherMember' });
    expect(inSet([entry('data-5', { ...other, leavingTime: 'now' }), ...pair])['data-3']).toBe('Start');
  });

  test('that users drain go one at a time', () => {
    const queue = ['data-0', 'data-1'].map((name) => entry(name, { origin: 'User' }));
    expect(inSet(queue)).toEqual({ 'data-0': 'Start', 'data-1': 'OtherMember' });
  });
});

describe('in any queue of nodes', () => {
  const number = fc.integer({ min: 0, max: 9 });
  const phases = fc.oneof(
    number.map((queued) => ({ queued })),
    number.map(draining),
    number.map((started) => drained(started, started + 1)),
    fc.constant({ phase: 'Failed' }),
  );
  const queues = (requests: fc.Arbitrary<object>) =>
    fc
      .array(fc.tuple(phases, requests), { maxLength: 10 })
      .map((all) => all.map(([phase, request], index) => entry(`n${index}`, { ...phase, ...request })));
  const mixed = queues(fc.oneof(fc.constant({}), number.map(scaleDown)));
  const limit = fc.integer({ min: 1, max: 4 });
  const inPhase = (queue: Json[], ...phases: string[]) => queue.filter(({ status }) => phases.includes(status.phase));
  const starters = (queue: Json[], cluster: number) =>
    queue.filter(({ name }) => positions(queue, { cluster })[name] === 'Start');

  test('single requests fill exactly the free places, oldest first', () => {
    const property = fc.property(queues(fc.constant({})), limit, (queue, cluster) => {
      const free = Math.max(0, cluster - inPhase(queue, 'Draining', 'Drained').length);
      const oldest = inPhase(queue, 'Queued').toSorted((a, b) => a.status.sequence.queued - b.status.sequence.queued);
      expect(new Set(starters(queue, cluster))).toEqual(new Set(oldest.slice(0, free)));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('no wave has more nodes draining at once than the limit', () => {
    const property = fc.property(mixed, limit, (queue, cluster) => {
      const free = Math.max(0, cluster - inPhase(queue, 'Draining').length);
      expect(starters(queue, cluster).length).toBeLessThanOrEqual(free);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('the order in which the Drains are listed changes nothing', () => {
    const property = fc.property(mixed, limit, (queue, cluster) => {
      expect(positions(queue.toReversed(), { cluster })).toEqual(positions(queue, { cluster }));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test('a cancelled drain keeps its slot until it is undone, or for five minutes', async () => {
  const timers: { at: number; callback: () => void }[] = [];
  let now = 0;
  const after = (ms: number, callback: () => void) => {
    const timer = { at: now + ms, callback };
    timers.push(timer);
    return () => void (timer.at = Infinity);
  };
  const advance = (ms: number) => {
    now += ms;
    for (const timer of timers) if (timer.at <= now) [timer.at] = [Infinity, timer.callback()] as Json;
  };
  const woken: string[] = [];
  const clock: Json = { now: () => now, monotonic: () => now, after };
  const queues = new Queues({ Node: { queueOf: () => ({ key: '' }) } } as Json, clock, (name) => woken.push(name));
  const drain = ({ name, status }: Json): Json => ({ metadata: { name }, spec: { target: { kind: 'Node' } }, status });
  const ask = () => {
    const position = queues.position(drain(entry('next')), () => ({ cluster: 1 }));
    advance(100);
    return position;
  };

  queues.update(
    'stuck',
    drain(entry('stuck', { phase: 'Cancelled', held: true, finishTime: new Date(0).toISOString() })),
  );
  expect(await ask()).toMatchObject({ reason: 'MaxUnavailable', message: expect.stringContaining('held by stuck') });
  advance(299_000);
  expect(woken).toEqual([]);
  advance(1000);
  expect(woken).toEqual(['next']);
  expect(await ask()).toBe('Start');
});
