/** Each story is told to the reducer as a log would tell it, and then in the orders in which replicas may write it. */
import { groupBy } from 'es-toolkit';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Progress, withEarliestEnds } from '../../../src/audit/reducer/progress.js';
import { recordOf, requestKeyOf, seriesOf } from '../../../src/audit/reducer/record-of.js';
import { concluded, withRecord } from '../../../src/audit/reducer/reduce.js';
import { oldestFirst } from '../../../src/cli/audit/filter.js';
import { AuditLog } from '../../../src/cli/audit/from-log.js';
import { rowsOf } from '../../../src/cli/audit/rows.js';

const at = (seconds) => new Date(seconds * 1000).toISOString();
const victim = (attempt, name = 'a') => ({ kind: 'Node', name, uid: `uid-${name}`, drain: `node-${name}`, attempt });
const NODE = { operation: 'DELETE', kind: 'Node', name: 'a', uid: 'uid-a' };
const POOL = { operation: 'UPDATE', kind: 'MachineSet', namespace: 'fleet', name: 'workers', uid: 'pool' };

const verdict = (user, given, reason, victims, more) => ({
  audit: 1,
  ...NODE,
  user,
  verdict: given,
  reason,
  victims,
  ...more,
});
const denied = (user, attempt, more) => verdict(user, 'Denied', 'NotDrained', [victim(attempt)], more);
const allowed = (user, attempt, more) => verdict(user, 'Allowed', 'Drained', [victim(attempt)], more);
const drains = (user, attempt) => ({
  ...{ override: 1, action: 'Drain', user, operation: 'UPDATE', kind: 'Drain', name: 'node-a', uid: 'drain' },
  victims: [victim(attempt)],
});
const evicted = (attempt, name, node = 'a') => ({
  ...{ podRemoval: 1, action: 'Evicted', namespace: 'shop', name, drain: `node-${node}`, attempt },
});
const became = (attempt, state, node = 'a') => ({
  ...{ progress: 1, drain: `node-${node}`, attempt, state },
  outcome: state === 'Drained' ? 'Complete' : undefined,
});
const gone = { progress: 1, drain: 'node-a', uid: 'uid-a', state: 'Removed' };
/** Nothing has come of the record of `first` since the event of that second. */
const lapsed = (first, second) => ({ lapse: 1, series: seriesOf(recordOf(first)), lastActive: at(second) });
const pods = (...names) => names.map((name) => ({ name }));

const taint = verdict('scaler', 'Allowed', 'RulesAllow', [victim()], { operation: 'UPDATE' });
const bypass = (user) => verdict(user, 'Passed', 'Bypass', undefined, { givenReason: 'fire' });
const scale = (given, ...victims) =>
  verdict('ann', given, given === 'Denied' ? 'NotDrained' : 'Drained', victims, POOL);

/** The events are 20 seconds apart, from second 0. */
const STORIES = {
  'a refusal ends with its attempt, and has no part in a later drain or removal': [
    [
      denied('ann', 'x-1'),
      became('x-1', 'Cancelled'),
      drains('bob', 'y-1'),
      evicted('y-1', 'web'),
      became('y-1', 'Drained'),
      allowed('cy', 'y-1'),
      gone,
    ],
    [
      { user: 'ann', ending: 'Cancelled', pods: undefined, endedBy: undefined },
      { user: 'bob', ending: 'Drained', pods: pods('web') },
      { user: 'cy', verdict: 'Allowed', ending: 'Removed' },
    ],
  ],
  'refusals and the request that ends them are one record, with the latest message and the first of each refusal': [
    [
      denied('ann', 'x-1', { msg: 'z' }),
      denied('ann', 'x-1', { msg: 'y', repeated: true }),
      denied('ann', 'x-1', { msg: 'x', obstacles: ['Budget'] }),
      evicted('x-1', 'web'),
      allowed('ann', 'x-1'),
      became('x-1', 'Removed'),
    ],
    [
      {
        ...{ count: 2, message: 'x', ending: 'Removed', endTime: at(100), pods: pods('web') },
        refusals: [{ message: 'z' }, { message: 'x' }],
        endedBy: { user: 'ann', reason: 'Drained' },
      },
    ],
  ],
  "each of a user's attempts is a record": [
    [denied('ann', 'x-1'), evicted('x-1', 'one'), became('x-1', 'Failed'), denied('ann', 'x-2'), evicted('x-2', 'two')],
    [
      { ending: 'Failed', pods: pods('one') },
      { ending: 'Open', pods: pods('two') },
    ],
  ],
  'a refusal that was answered before its Drain existed takes the next attempt': [
    [evicted('w-1', 'old'), became('w-1', 'Cancelled'), denied('ann'), became('x-1', 'Queued'), evicted('x-1', 'web')],
    [{ attempt: 'x-1', ending: 'Queued', pods: pods('web') }],
  ],
  'what is allowed is not removed until it has gone': [[taint], [{ ending: 'Allowed', endTime: undefined }]],
  'a taint that was taken back has no part in a later removal': [
    [taint, lapsed(taint, 0), bypass('bob'), gone],
    [
      { user: 'scaler', ending: 'Allowed' },
      { user: 'bob', ending: 'Removed' },
    ],
  ],
  'a Machine that is only moved to another cluster is not removed': [
    [verdict('mover', 'Passed', 'Move', undefined, { kind: 'Machine' })],
    [{ ending: 'Allowed', endTime: at(0) }],
  ],
  "a refusal by a rule names whoever's request went through, and lists no pod of somebody's drain": [
    [verdict('ann', 'Denied', 'RemovalRule', [victim()]), evicted('x-1', 'web'), bypass('bob'), gone],
    [
      { ending: 'Removed', endedBy: { user: 'bob', givenReason: 'fire' }, pods: undefined },
      { user: 'bob', ending: 'Removed' },
    ],
  ],
  'a drain keeps the pod that landed after its proof': [
    [
      drains('ann', 'x-1'),
      became('x-1', 'Drained'),
      became('x-1', 'Draining'),
      evicted('x-1', 'late'),
      became('x-1', 'Cancelled'),
    ],
    [{ ending: 'Drained', pods: pods('late') }],
  ],
  'a removal that was allowed goes on when its drain is cancelled': [
    [denied('ann', 'x-1'), became('x-1', 'Drained'), allowed('ann', 'x-1'), became('x-1', 'Cancelled'), gone],
    [{ ending: 'Removed', outcome: 'Complete', endTime: at(80) }],
  ],
  'an eviction that is answered after the cancellation is still of that attempt': [
    [denied('ann', 'x-1'), became('x-1', 'Cancelled'), evicted('x-1', 'slow')],
    [{ ending: 'Cancelled', pods: pods('slow') }],
  ],
  'a scale-down that is made smaller has a row for each node, and the next one is a record of its own': [
    [
      scale('Denied', victim('x-1'), victim('y-1', 'b')),
      evicted('y-1', 'web', 'b'),
      became('y-1', 'Cancelled', 'b'),
      scale('Allowed', victim('x-1')),
      became('x-1', 'Removed'),
      scale('Denied', victim('y-2', 'b')),
    ],
    [
      { object: { name: 'a' }, ending: 'Removed', pods: undefined },
      { object: { name: 'b' }, ending: 'Cancelled', pods: pods('web') },
      { object: { name: 'b' }, ending: 'Open', count: 1, endedBy: undefined },
    ],
  ],
};

const stamped = (story) => story.map((event, index) => ({ ...event, id: `r-${index}`, eventTime: at(20 * index) }));

function fromLog(events) {
  const log = new AuditLog();
  for (const event of events) log.add(JSON.parse(JSON.stringify(event)));
  expect(log.damaged).toBe(0);
  return log.rows({ all: true });
}

/** A gate knows nothing of attempts. The coordinator goes over the records after each write, with all that it has seen. */
function fromCluster(events) {
  const [groups, progress] = [new Map(), new Progress()];
  for (const event of events) {
    progress.add(event);
    const record = recordOf(event);
    const key = record && requestKeyOf(record);
    if (key) groups.set(key, concluded(withRecord(groups.get(key) ?? [], record, new Progress()), new Progress()));
    for (const [each, group] of groups) groups.set(each, concluded(group, progress));
  }
  return oldestFirst([...groups.values()].flat().flatMap(rowsOf));
}

test.for(Object.entries(STORIES))('%s', ([, [story, rows]]) => {
  const events = stamped(story);
  const expected = fromLog(events);
  expect(expected).toMatchObject(rows);
  expect(fromLog([...events, ...events.toReversed()])).toEqual(expected);

  // The coordinator knows of its own events at once, and a gate's may reach the records at any later time.
  const delays = fc.array(fc.nat(events.length), { minLength: events.length, maxLength: events.length });
  const agrees = fc.property(delays, (delay) => {
    const arrivalOf = (event) => events.indexOf(event) + (recordOf(event) ? delay[events.indexOf(event)] : 0);
    expect(fromCluster(events.toSorted((a, b) => arrivalOf(a) - arrivalOf(b)))).toEqual(expected);
  });
  fc.assert(agrees, { seed: 1, numRuns: 200 });
});

test.for(Object.entries(STORIES))('across a change of coordinator: %s', ([, [story]]) => {
  const events = stamped(story);
  const records = Object.values(
    groupBy(
      events.flatMap((event) => recordOf(event) ?? []),
      requestKeyOf,
    ),
  );
  for (let change = 1; change < events.length; change++) {
    const [last, next] = [new Progress(), new Progress()];
    events.forEach((event, index) => (index < change ? last : next).add(event));
    // The last coordinator writes what it has seen only after the next one has.
    const written = records
      .map((group) => group.reduce((known, record) => withRecord(known, record, new Progress()), []))
      .map((group) => concluded(group, next).map((spec) => withEarliestEnds(spec, last)))
      .map((group) => concluded(concluded(group, last), next));
    expect(oldestFirst(written.flat().flatMap(rowsOf)), `before event ${change}`).toEqual(fromLog(events));
  }
});

test.for([
  ['with a drain', allowed('ann', 'x-1')],
  ['with none', bypass('ann')],
])('a delete that two replicas have allowed is one request, %s', ([, event]) => {
  const events = [0, 0.2].map((second, index) => ({ ...event, id: `r${index}-1`, eventTime: at(second) }));
  for (const rows of [fromLog(events), fromCluster(events), fromCluster(events.toReversed())])
    expect(rows).toMatchObject([{ count: 1, firstTime: at(0), lastTime: at(0.2) }]);
});

test('an ending that the next coordinator has dated gets the time at which the last one saw it', () => {
  const events = stamped([denied('ann', 'x-1'), became('x-1', 'Cancelled'), became('x-1', 'Cancelled')]);
  const [last, next] = [new Progress(), new Progress()];
  last.add(events[1]);
  next.add(events[2]);
  const [dated] = concluded([recordOf(events[0])], next);
  expect(dated.endTime).toBe(at(40));
  expect(concluded([withEarliestEnds(dated, last)], last).flatMap(rowsOf)).toEqual(fromLog(events));
});
