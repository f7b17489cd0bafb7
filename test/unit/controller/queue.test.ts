import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { laneOf, turnsIn } from '../../../src/controller/turns.js';
import type { Json } from '../../sandbox/client.js';

const EPOCH = Date.parse('2026-01-01T00:00:00Z');
const at = (second: number) => new Date(EPOCH + second * 1000).toISOString();

const drain = (name: string, status: Json, kind = 'Node'): Json => ({
  metadata: { name },
  spec: { target: { kind, name } },
  status: { phase: 'Queued', origin: 'Denial', queueTime: at(0), ...status },
});
const scaleDown = (second: number, victims = 4, id = 'request') => ({
  lastRequest: { serial: 1, time: at(second), group: 'pool', scaleDown: { id, victims } },
});
const draining = (start: number) => ({ phase: 'Draining', startTime: at(start) });
const drained = (start: number, finish: number) => ({ phase: 'Drained', startTime: at(start), finishTime: at(finish) });

/** Each queued Drain's reason to wait, or "now". */
function turns(drains: Json[], limits: Json, own: Json = {}, second = 100) {
  const all = turnsIn(drains, (name) => (name in own ? own[name] : limits), EPOCH + second * 1000);
  return Object.fromEntries([...all].map(([name, turn]) => [name, turn === 'now' ? turn : turn.reason]));
}

describe('nodes', () => {
  const [old, young] = [drain('old', {}), drain('a-young', { queueTime: at(1) })];

  test('start oldest first', () => {
    expect(turns([young, old], { cluster: 1 })).toEqual({ old: 'now', 'a-young': 'MaxUnavailable' });
  });

  test.each([draining(0), drained(0, 1)])('wait for one that is $phase, and name it', (status) => {
    expect(turnsIn([drain('holder', status), old], () => ({ cluster: 1 }), EPOCH).get('old')).toEqual({
      reason: 'MaxUnavailable',
      message: 'maxUnavailable allows 1 node at once, held by holder',
    });
  });

  test.each([{ phase: 'Failed' }, { phase: 'Cancelled' }, { ...drained(0, 1), goneTime: at(2) }])(
    'do not wait for one that is $phase and over',
    (status) => expect(turns([drain('over', status), old], { cluster: 1 })).toEqual({ old: 'now' }),
  );

  test('overtake one that waits for something else, but not one that has yet to be looked at', () => {
    expect(turns([old, young], { cluster: 1 }, { old: null })).toEqual({ 'a-young': 'now' });
    expect(turns([old, young], { cluster: 1 }, { old: undefined })).toEqual({ 'a-young': 'MaxUnavailable' });
  });

  test("are held to their pool's limit on top of the cluster's, and a full pool holds up no other", () => {
    const lane = [drain('holder', { ...draining(0), pool: 'gpu' }), old, young];
    const gpu = (cluster: number, limit: number) => ({ old: { cluster, pool: { name: 'gpu', limit } } });
    expect(turns(lane, { cluster: 3 }, gpu(3, 1))).toEqual({ old: 'MaxUnavailable', 'a-young': 'now' });
    expect(turns(lane, { cluster: 1 }, gpu(1, 5)).old).toBe('MaxUnavailable');
  });

  test('queue apart from members and from the nodes of other clusters', () => {
    const remote = { ...old, spec: { target: { kind: 'Node', name: 'old', cluster: { namespace: 'n', name: 'c' } } } };
    const members = ['one', 'other'].map((uid) => drain('member', { uid }, 'Pod'));
    expect(new Set([old, young, remote, ...members].map(laneOf)).size).toBe(4);
  });
});

describe('a scale-down', () => {
  const wave = (asked: number, first: Json, second: Json) => [
    drain('a', { ...scaleDown(asked), ...first }),
    drain('b', { ...scaleDown(asked), ...second }),
    ...['c', 'd', 'e'].map((name) => drain(name, scaleDown(asked))),
  ];
  const waiting = (reason: string) => ({ c: reason, d: reason, e: reason });

  test('that was asked for once drains one wave', () => {
    expect(turns(wave(0, drained(1, 5), drained(1, 6)), { cluster: 2 })).toEqual(waiting('NextWave'));
  });

  test('starts one more wave when it is asked for after the last has finished', () => {
    const next = turns(wave(7, drained(1, 5), drained(1, 6)), { cluster: 2 });
    expect(next).toEqual({ c: 'now', d: 'now', e: 'MaxUnavailable' });
  });

  test('starts none for a request that came while the last was under way', () => {
    expect(turns(wave(7, drained(1, 5), draining(1)), { cluster: 2 })).toEqual(waiting('MaxUnavailable'));
    expect(turns(wave(7, drained(1, 5), drained(1, 8)), { cluster: 2 })).toEqual(waiting('NextWave'));
  });

  test('lets no other request past the nodes that it holds', () => {
    const lane = [drain('a', { ...scaleDown(7), ...drained(1, 5) }), drain('x', { lastRequest: { time: at(7) } })];
    expect(turns(lane, { cluster: 1 })).toEqual({ x: 'MaxUnavailable' });
  });

  test('of any size takes one request for each wave, and ends', () => {
    const property = fc.property(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 5 }), (size, cluster) => {
      const lane = Array.from({ length: size }, (_, index) => drain(`n${index}`, {}));
      for (let asked = 0, left = size; left > 0; asked += 10) {
        for (const { status } of lane) Object.assign(status, scaleDown(asked));
        const starting = () =>
          lane.filter(({ metadata }) => turns(lane, { cluster }, {}, asked + 1)[metadata.name] === 'now');
        const started = starting();
        expect(started).toHaveLength(Math.min(left, cluster));
        for (const { status } of started) Object.assign(status, drained(asked + 1, asked + 2));
        expect(starting()).toEqual([]);
        left -= started.length;
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('members', () => {
  const member = (name: string, status: Json) => drain(name, status, 'Pod');
  const pair = ['data-3', 'data-4'].map((name) => member(name, scaleDown(0, 2)));

  test('of one request start together, once all are queued', () => {
    expect(turns(pair.slice(1), {})).toEqual({ 'data-4': 'Gathering' });
    expect(turns(pair, {})).toEqual({ 'data-3': 'now', 'data-4': 'now' });
  });

  test('wait for those of another request, until these are leaving', () => {
    const other = { ...scaleDown(0, 1, 'earlier'), ...drained(0, 1) };
    expect(turns([member('data-5', other), ...pair], {})).toEqual({ 'data-3': 'OtherMember', 'data-4': 'OtherMember' });
    expect(turns([member('data-5', { ...other, leavingTime: at(2) }), ...pair], {})['data-3']).toBe('now');
  });

  test('that users drain go one at a time', () => {
    const lane = ['data-0', 'data-1'].map((name) => member(name, { origin: 'User' }));
    expect(turns(lane, {})).toEqual({ 'data-0': 'now', 'data-1': 'OtherMember' });
  });
});

describe('in any queue of nodes', () => {
  const second = fc.integer({ min: 0, max: 9 });
  const phases = fc.oneof(
    second.map((time) => ({ queueTime: at(time) })),
    second.map(draining),
    second.map((time) => drained(time, time + 1)),
    fc.constant({ phase: 'Failed' }),
  );
  const lanes = (requests: fc.Arbitrary<object>) =>
    fc
      .array(fc.tuple(phases, requests), { maxLength: 10 })
      .map((all) => all.map(([phase, request], index) => drain(`n${index}`, { ...phase, ...request })));
  const mixed = lanes(fc.oneof(fc.constant({}), second.map(scaleDown)));
  const limit = fc.integer({ min: 1, max: 4 });
  const inPhase = (lane: Json[], ...phases: string[]) => lane.filter(({ status }) => phases.includes(status.phase));
  const starters = (lane: Json[], cluster: number) =>
    lane.filter(({ metadata }) => turns(lane, { cluster })[metadata.name] === 'now');

  test('single requests fill exactly the free places, oldest first', () => {
    const property = fc.property(lanes(fc.constant({})), limit, (lane, cluster) => {
      const free = Math.max(0, cluster - inPhase(lane, 'Draining', 'Drained').length);
      const oldest = inPhase(lane, 'Queued').toSorted((a, b) => a.status.queueTime.localeCompare(b.status.queueTime));
      expect(new Set(starters(lane, cluster))).toEqual(new Set(oldest.slice(0, free)));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('no wave has more nodes draining at once than the limit', () => {
    const property = fc.property(mixed, limit, (lane, cluster) => {
      const free = Math.max(0, cluster - inPhase(lane, 'Draining').length);
      expect(starters(lane, cluster).length).toBeLessThanOrEqual(free);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('the order in which the Drains are listed changes nothing', () => {
    const property = fc.property(mixed, limit, (lane, cluster) => {
      expect(turns(lane.toReversed(), { cluster })).toEqual(turns(lane, { cluster }));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
