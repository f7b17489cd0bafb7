import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { blocked, summarize } from '../../../src/api/blocker.js';
import { schemasWith } from '../../../src/api/crds.js';
import { BACKEND_FIELDS } from '../../../src/drainers/statefulset/backends.js';
import { drainName } from '../../../src/api/names.js';
import { formatProof, readProof, vouchesFor } from '../../../src/api/proof.js';
import { matches } from '../../../src/api/selector.js';
import { DEFAULT_POLICY, settingsFor, unavailableLimit, withDefaults } from '../../../src/api/settings.js';
import { plain } from '../../../src/api/text.js';
import { parseDuration } from '../../../src/api/time.js';
import { nextOpen, windowError } from '../../../src/api/windows.js';

const SCHEMAS = schemasWith(BACKEND_FIELDS);

const check = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 500 });

describe('a duration', () => {
  test.each([
    ['90s', 90_000],
    ['1h30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['.5s', 500],
    ['1m0s', 60_000],
    ['250ms', 250],
    ['0', 0],
  ])('%s is %d ms', (text, ms) => expect(parseDuration(text)).toBe(ms));

  test.each(['', '5', '5 minutes', '1d', '-5s', '5S', ' 5s', 's', '1'.repeat(40) + 's'])('"%s" is refused', (text) =>
    expect(() => parseDuration(text)).toThrow('write it like 90s'),
  );

  test('is the sum of its terms', () => {
    check(fc.nat(999), fc.nat(999), fc.nat(999), fc.nat(999), (h, m, s, ms) => {
      expect(parseDuration(`${h}h${m}m${s}s${ms}ms`)).toBe(((h * 60 + m) * 60 + s) * 1000 + ms);
    });
  });
});

describe('a proof', () => {
  const fields = { uid: 'uid-1', drain: 'node-a', outcome: 'Complete', time: '2026-01-01T00:00:00.000Z' };
  const status = { phase: 'Drained', outcome: 'Complete', finishTime: fields.time, proofUids: ['uid-1'] };
  const drain = { metadata: { name: 'node-a' }, status };
  const carrying = (text, uid = 'uid-1') => ({ metadata: { uid, annotations: { 'draingate.io/drained': text } } });

  test('in the stored format of version 1 vouches for its object', () => {
    const stored =
      '{"version":1,"uid":"uid-1","drain":"node-a","outcome":"Complete","time":"2026-01-01T00:00:00.000Z"}';
    expect(formatProof(fields)).toBe(stored);
    expect(vouchesFor(drain, carrying(stored))).toBe(true);
  });

  test('with any field changed vouches for nothing', () => {
    check(fc.constantFrom('version', ...Object.keys(fields)), fc.jsonValue(), (key, value) => {
      const proof = { version: 1, ...fields };
      fc.pre(value !== proof[key]);
      expect(vouchesFor(drain, carrying(JSON.stringify({ ...proof, [key]: value })))).toBe(false);
    });
  });

  test('vouches for no other object, even rewritten to name it', () => {
    expect(vouchesFor(drain, carrying(formatProof(fields), 'uid-2'))).toBe(false);
    expect(vouchesFor(drain, carrying(formatProof({ ...fields, uid: 'uid-2' }), 'uid-2'))).toBe(false);
  });

  test.each(['Queued', 'Draining', 'Failed', 'Cancelled'])('is void while its Drain is %s', (phase) => {
    expect(vouchesFor({ ...drain, status: { ...status, phase } }, carrying(formatProof(fields)))).toBe(false);
  });

  test('is not read from arbitrary text', () => {
    check(fc.oneof(fc.string(), fc.json()), (text) => void expect(readProof(carrying(text))).toBeUndefined());
  });
});

describe("a Drain's name", () => {
  const word = fc.stringMatching(/^[ab]{1,2}$/);
  const name = fc.oneof(
    fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join('.')),
    word.map((end) => `${'a.'.repeat(125)}${end}`),
  );
  const target = fc.oneof(
    fc.record({ kind: fc.constant('Node'), name }),
    fc.record({ kind: fc.constant('Node'), name, cluster: fc.record({ namespace: word, name }) }),
    fc.record({ kind: fc.constant('Pod'), name, namespace: word }),
  );

  test('follows from its target', () => {
    expect(drainName({ kind: 'Node', name: 'a' })).toBe('node-a');
    expect(drainName({ kind: 'Pod', namespace: 'b', name: 'a-0' })).toBe('pod-b.a-0');
    expect(drainName({ kind: 'Node', name: 'a', cluster: { namespace: 'b', name: 'c' } })).toBe('remote-b.c.a');
  });

  test('is legal, and no other target has it', () => {
    const owners = new Map();
    for (const each of fc.sample(target, { seed: 1, numRuns: 5000 })) {
      const given = drainName(each);
      expect(given).toMatch(/^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/);
      expect(owners.get(given) ?? each).toEqual(each);
      owners.set(given, each);
    }
  });
});

describe('a policy', () => {
  const settings = fc.record(
    {
      mode: fc.constantFrom('Enforce', 'Audit'),
      evictionSlots: fc.integer({ min: 1, max: 100 }),
      surge: fc.boolean(),
      maxUnavailable: fc.integer({ min: 1, max: 9 }),
    },
    { requiredKeys: [] },
  );

  test("gives a node its first pool's settings, then the cluster's, then the defaults", () => {
    check(settings, settings, settings, (cluster, first, second) => {
      const pools = [
        { name: 'other', nodeSelector: { matchLabels: { gpu: 'no' } }, ...second },
        { name: 'first', nodeSelector: { matchLabels: { gpu: 'yes' } }, ...first },
        { name: 'second', nodeSelector: {}, ...second },
      ];
      const result = settingsFor(withDefaults({ ...cluster, pools }), { gpu: 'yes' });
      for (const key of ['mode', 'evictionSlots', 'surge']) {
        expect(result[key]).toBe(first[key] ?? cluster[key] ?? DEFAULT_POLICY[key]);
      }
      expect([result.maxUnavailable, result.pool.maxUnavailable]).toEqual([
        cluster.maxUnavailable ?? '10%',
        first.maxUnavailable,
      ]);
    });
  });

  test.each([
    ['10%', 6, 1],
    ['10%', 29, 2],
    ['100%', 7, 7],
    ['1%', 0, 1],
    [3, 100, 3],
  ])('of maxUnavailable %s allows, of %d nodes, %d', (amount, nodes, limit) => {
    expect(unavailableLimit(amount, nodes)).toBe(limit);
  });

  test.each([
    ['In', ['a'], [true, false, false]],
    ['NotIn', ['a'], [false, true, true]],
    ['Exists', undefined, [true, true, false]],
    ['DoesNotExist', undefined, [false, false, true]],
  ])('selects with %s as Kubernetes does', (operator, values, expected) => {
    const selector = { matchExpressions: [{ key: 'constructor', operator, values }] };
    expect([{ constructor: 'a' }, { constructor: 'b' }, {}].map((labels) => matches(selector, labels))).toEqual(
      expected,
    );
  });
});

describe('a window', () => {
  const nights = { schedule: '0 22 * * 1-5', duration: '6h', timeZone: 'Europe/Berlin' };
  const open = (windows, now) => new Date(nextOpen(windows, Date.parse(now))).toISOString().slice(0, 16);

  test.each([
    ['in winter', '2026-03-27T12:00Z', '2026-03-27T21:00'],
    ['at its opening', '2026-03-27T21:00Z', '2026-03-27T21:00'],
    ['past midnight', '2026-03-28T02:59Z', '2026-03-28T02:59'],
    ['at its close, over the change to summer time', '2026-03-28T03:00Z', '2026-03-30T20:00'],
    ['over the change back', '2026-10-24T12:00Z', '2026-10-26T21:00'],
  ])('%s', (_when, now, expected) => expect(open([nights], now)).toBe(expected));

  // Each is the next time after Wednesday 2026-04-01T12:07Z, as a CronJob's parser gives it.
  test.each([
    ['0/15 * * * *', '2026-04-01T12:15'],
    ['50/5 3/6 * * *', '2026-04-01T15:50'],
    ['0 0 ? * SAT,sun', '2026-04-04T00:00'],
    ['0 0 * jun-AUG/2 ?', '2026-06-01T00:00'],
    ['0 0 * * 4/2', '2026-04-02T00:00'],
    ['0 0 20 * 5', '2026-04-03T00:00'],
    ['0 0 */1 * 5', '2026-04-03T00:00'],
    ['*/90 * * * *', '2026-04-01T13:00'],
    [' 05\t22  * * * ', '2026-04-01T22:05'],
    ['@midnight', '2026-04-02T00:00'],
    ['@weekly', '2026-04-05T00:00'],
    ['@annually', '2027-01-01T00:00'],
  ])('"%s" means what it does in a CronJob', (schedule, expected) => {
    expect(open([{ schedule, duration: '1s' }], '2026-04-01T12:07Z')).toBe(expected);
  });

  test.each([
    { ...nights, timeZone: 'Europe/Atlantis' },
    { ...nights, schedule: '0 25 * * *' },
    { ...nights, schedule: '0 0 30 2 *' },
  ])('that is faulty never opens, and says why: %o', (window) => {
    expect(windowError(window, 1e12)).toMatch(/\w/);
    expect(nextOpen([window], 1e12)).toBe(Infinity);
  });
});

test('blockers are capped at 50, those that need a person first', () => {
  const pods = Array.from({ length: 300 }, (_, index) =>
    blocked({ kind: 'Pod', name: `p${index}` }, index === 299 ? 'Unmanaged' : 'Terminating', ''),
  );
  const { blockers, moreBlockers } = summarize(pods);
  expect([blockers.length, moreBlockers, blockers[0].name]).toEqual([50, 250, 'p299']);
  expect(summarize(pods.toReversed())).toEqual(summarize(pods));
});

test('text from anyone becomes one well-formed line of bounded length', () => {
  check(fc.string({ unit: 'binary', maxLength: 40 }), (text) => {
    expect(plain(text, 20)).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u);
    expect(plain(text, 20).length).toBeLessThanOrEqual(20);
  });
});

test('every field of both CRDs has a description for kubectl explain', () => {
  const bare = (schema, path) =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([key, field]) => [
      ...(field.description ? [] : [`${path}.${key}`]),
      ...bare(field, `${path}.${key}`),
    ]);
  expect([...bare(SCHEMAS.Drain, 'drain'), ...bare(SCHEMAS.DrainPolicy, 'policy')]).toEqual([]);
});
