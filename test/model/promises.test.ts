import { afterAll, describe, expect, test } from 'vitest';
import { LONG_RETRIES } from './planted-faults.js';
import { loadProduct } from './product.js';
import { reportOf, runSchedule } from './schedule.js';

const QUICK_SHARE = 40;
const { MODEL_SEED, MODEL_SCHEDULES = QUICK_SHARE } = process.env;
const inOrder = Array.from({ length: Number(MODEL_SCHEDULES) }, (_, n) => n + 1);
const seeds = MODEL_SEED ? [Number(MODEL_SEED)] : inOrder;
const product = await loadProduct();
const seen = new Map<string, number>();

afterAll(() => {
  if (inOrder.length > QUICK_SHARE) console.table(Object.fromEntries([...seen].sort()));
});

test.each(seeds)('every promise holds in schedule %i', async (seed) => {
  const world = await runSchedule(product, seed);
  for (const [what, count] of world.seen) seen.set(what, (seen.get(what) ?? 0) + count);
  const report = reportOf(world, MODEL_SEED !== undefined);
  if (report) expect.fail(report);
});

describe.skipIf(seeds.length < QUICK_SHARE)('the schedules', () => {
  test('allow every kind of removal, and end drains in many ways', () => {
    const removals = ['nodes', 'machines', 'machinesets', 'statefulsets'].map((plural) => `${plural} removal`);
    const endings = ['Drained Complete', 'Drained TimedOut', 'Failed DeadlineExceeded'];
    const cancellations = ['Abandoned', 'CancelRequested', 'Deleted', 'Revoked', 'Superseded', 'TargetGone'];
    expect([...seen.keys()]).toEqual(
      expect.arrayContaining([...removals, ...endings, ...cancellations.map((why) => `Cancelled ${why}`)]),
    );
  });

  test('reach pins, surges, later waves, retries, rules and a teardown', () => {
    expect([...seen.keys()]).toEqual(
      expect.arrayContaining(['pin', 'surge', 'taint', 'next wave', 'retry', 'teardown', 'removal under a rule']),
    );
  });

  test('pause drains in every active phase, and hold the last ready pod of a workload', () => {
    const pauses = ['Queued', 'Draining', 'Drained'].map((phase) => `pause of a ${phase} drain`);
    const effects = ['refusal by a pause', 'deadline that a pause has moved', 'last ready pod on a draining node'];
    expect([...seen.keys()]).toEqual(expect.arrayContaining([...pauses, ...effects]));
  });

  // Too few of the others last that long.
  test('let a long timeout run out, and a retry end before its own', async () => {
    const wanted = new Set(['long timeout that runs out', 'retry that ends after five minutes']);
    for (let seed = 1; seed <= QUICK_SHARE && wanted.size > 0; seed++) {
      const world = await runSchedule(product, seed, LONG_RETRIES);
      expect(reportOf(world)).toBeUndefined();
      for (const what of world.seen.keys()) wanted.delete(what);
    }
    expect([...wanted]).toEqual([]);
  });

  // Too few of the others have a rule at the moment of that crash.
  test('keep a rule when gates crash between a reservation and its verdict', async () => {
    let crashes = 0;
    for (const seed of [1, 2, 3, 4]) {
      const world = await runSchedule(product, seed, {
        clusters: 'one',
        policy: { removalRules: [{ name: 'rule', minNodes: 2, maxRemovals: { count: 3, per: '1h' } }] },
        requests: ['delete a Node'],
        troubles: ['kill a gate as soon as it has reserved a node'],
      });
      expect(reportOf(world)).toBeUndefined();
      crashes += world.seen.get('crash between a reservation and its verdict') ?? 0;
    }
    expect(crashes).toBeGreaterThan(0);
  });

  test('repeat exactly for the same seed', async () => {
    const [first, second] = [await runSchedule(product, 7), await runSchedule(product, 7)];
    expect(second.trace.lines()).toEqual(first.trace.lines());
  });
});
