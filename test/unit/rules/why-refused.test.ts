import { expect, test, vi } from 'vitest';
import { withDefaults } from '../../../src/api/settings.js';
import { systemClock } from '../../../src/kube/clock.js';
import { ReservationBatches } from '../../../src/rules/batches.js';
import { NodeCounts } from '../../../src/rules/limits.js';
import { firstRefusal, type ObservedState, whyRefused } from '../../../src/rules/why-refused.js';
import type { Json } from '../../sandbox/index.js';

const NOW = Date.parse('2030-01-01T12:00:00Z');
const node = (name: string, status = 'True'): Json => ({
  metadata: { name, uid: name, labels: {} },
  status: { conditions: [{ type: 'Ready', status, lastTransitionTime: '2030-01-01T11:00:00Z' }] },
});
const victim = (object: Json): Json => ({ target: { kind: 'Node', name: object.metadata.name }, request: {}, object });
const nodes = [node('a'), node('b')];
const pause: Json = { metadata: { name: 'freeze', creationTimestamp: '2030-01-01T11:00:00Z' }, spec: { reason: 'x' } };
const data: Json = { reason: 'LocalData', name: 'shop/db' };
const who = { user: 'alice', groups: [] };
const counting = (name: string, minNodes: number) => ({
  ...{ name, minNodes },
  nodeSelector: { matchExpressions: [{ key: name, operator: 'DoesNotExist' }] },
});

function viewOf(removalRules: Json[], pauses: Json[] = []) {
  const list = vi.fn(async () => nodes);
  return {
    list,
    view: {
      policy: withDefaults({ removalRules }),
      pauses,
      drains: new Map(),
      counts: new NodeCounts([], list),
      now: NOW,
    },
  };
}

async function namesOf({ victims, who }: Json, view: ObservedState) {
  const names = [];
  for await (const { name } of whyRefused(victims, view, () => data, who)) names.push(name);
  return names;
}

test('a pause comes first, then each rule that binds the requester, then local data', async () => {
  const { view } = viewOf(
    [{ name: 'others', protect: true, requesters: { users: ['bob'] } }, counting('two', 2)],
    [pause],
  );
  const victims = [victim(nodes[0])];
  expect(await namesOf({ victims, who }, view)).toEqual(['freeze', 'two', 'shop/db']);
  expect(await namesOf({ victims }, view)).toEqual(['freeze', 'others', 'two', 'shop/db']);
  expect(await namesOf({ victims: [{ ...victims[0], needsNoDrain: true }], who }, view)).toEqual(['two', 'shop/db']);
});

test.for<[string, Json, Json, boolean]>([
  ['is drained for it', {}, {}, true],
  ['is dead', {}, { uid: 'c' }, true],
  ['is being given back', { command: { action: 'Release' } }, {}, false],
  ['has been given back', {}, { phase: 'Cancelled' }, false],
  ['has since been asked for by a denial', {}, { origin: 'Denial' }, false],
  ['has been taken over by a person', { roll: undefined }, {}, false],
  ['has been replaced', {}, { uid: 'earlier' }, false],
])('whether a roll holds a node that %s', async ([, spec, status, isHeld]) => {
  const object = status.uid === 'c' ? node('c', 'Unknown') : nodes[0];
  const name = `node-${object.metadata.name}`;
  const { view } = viewOf([]);
  view.drains.set(name, {
    spec: { roll: 'r', ...spec },
    status: { phase: 'Drained', origin: 'User', uid: 'a', ...status },
  });
  expect(await namesOf({ victims: [victim(object)] }, view)).toEqual([...(isHeld ? [name] : []), 'shop/db']);
});

test('only protect and local data hold a dead node', async () => {
  const { view } = viewOf([counting('nine', 9), { name: 'kept', protect: true }], [pause]);
  expect(await namesOf({ victims: [victim(node('c', 'Unknown'))] }, view)).toEqual(['kept', 'shop/db']);
});

test('the Nodes are read once for all rules and questions, and not at all for a first refusal that needs none', async () => {
  const question = { victims: [victim(nodes[0])], localData: vi.fn(() => data) };
  const paused = viewOf([counting('two', 2)], [pause]);
  expect(await firstRefusal(question.victims, paused.view, question.localData)).toMatchObject({ reason: 'Paused' });
  expect([paused.list.mock.calls, question.localData.mock.calls]).toEqual([[], []]);

  const { view, list } = viewOf([counting('one', 1), counting('two', 2)]);
  for (const each of nodes) expect(await namesOf({ victims: [victim(each)] }, view)).toEqual(['two', 'shop/db']);
  expect(list).toHaveBeenCalledOnce();
});

test('the gate lists the Nodes once for all rules, and stops when its request is given up', async () => {
  const signals: AbortSignal[] = [];
  const until = (signal: AbortSignal) => ({
    list: () => {
      signals.push(signal);
      return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    },
  });
  const local = { clock: systemClock, signal: new AbortController().signal, until };
  const clusters: Json = { local, client: () => local };
  const store: Json = { update: (change: Json) => change({}) };
  const request = new AbortController();
  const policy = withDefaults({ removalRules: [counting('one', 1), counting('two', 2)] });
  const batches = new ReservationBatches(store, clusters);
  const checking = batches.update(
    { policy, began: 0, signal: request.signal } as Json,
    undefined,
    async (content, list) => {
      await Promise.all([list(), list()]);
      return content;
    },
  );
  await vi.waitFor(() => expect(signals).toHaveLength(1));
  expect(signals[0].aborted).toBe(false);
  request.abort();
  await expect(checking).rejects.toThrow('aborted');
  expect(signals).toHaveLength(1);
});
