import { expect, test } from 'vitest';
import { cordonPatch, loadBalancerPatch, notCordoned, undoPatch } from '../../../../src/drainers/node/cordon.js';
import { deadAt } from '../../../../src/providers/dead-nodes.js';
import type { Json } from '../../../sandbox/index.js';

const LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';
const node = (spec: Json = {}, labels: Json = {}): Json => ({ metadata: { labels, annotations: {} }, spec });

/** A JSON merge patch. */
function merged(target: Json, patch: Json): Json {
  if (patch === undefined) return target;
  if (typeof patch !== 'object') return patch;
  const keys = Object.keys({ ...target, ...patch }).filter((key) => patch[key] !== null);
  return Object.fromEntries(keys.map((key) => [key, merged(target?.[key], patch[key])]));
}
const held = (before: Json, drain = 'node-a') => merged(before, cordonPatch(before, drain, true));
const TARGET = { kind: 'Node', name: 'a' } as const;
const undone = (before: Json) => merged(before, undoPatch(before, TARGET));
const uncordoned = (before: Json) => merged(before, { spec: { unschedulable: null } });

test.for([
  ['an open node', node()],
  ["somebody else's cordon", node({ unschedulable: true })],
  ["somebody else's label", node({}, { [LABEL]: '' })],
] as const)('an undo leaves %s as it was found', ([, before]) => {
  expect(held(before).spec.unschedulable).toBe(true);
  expect(held(before).metadata.labels).toHaveProperty([LABEL]);
  expect(undone(held(before))).toEqual(before);
  expect(undoPatch(before, TARGET)).toBeUndefined();
});

test.for([
  ['an open node', node()],
  ["somebody else's label", node({}, { [LABEL]: '' })],
] as const)('an undo leaves %s as it was found, when the label came after the pods', ([, before]) => {
  const cordoned = merged(before, cordonPatch(before, 'node-a', false));
  expect(cordoned.metadata.labels).toEqual(before.metadata.labels);
  const labelled = merged(cordoned, loadBalancerPatch(cordoned, 'node-a'));
  expect(labelled.metadata.labels).toHaveProperty([LABEL]);
  expect(undone(labelled)).toEqual(before);
});

test('a node that somebody uncordoned is not cordoned again', () => {
  expect(cordonPatch(uncordoned(held(node())), 'node-a')).toBeUndefined();
});

test('a label that somebody has changed since is theirs', () => {
  const relabelled = merged(held(node()), { metadata: { labels: { [LABEL]: 'mine' } } });
  expect(undone(relabelled)).toEqual(node({}, { [LABEL]: 'mine' }));
});

test("another Drain's cordon is neither taken over nor undone", () => {
  expect(cordonPatch(held(node(), 'other'), TARGET)).toBeUndefined();
  expect(undoPatch(held(node(), 'other'), TARGET)).toBeUndefined();
});

test("another Drain's mark on an open node does not stop a cordon, and leaves nothing behind", () => {
  const cordoned = held(uncordoned(held(node(), 'other')));
  expect(cordoned.spec.unschedulable).toBe(true);
  expect(undone(cordoned)).toEqual(node());
});

test('a node is dead some time after it stopped being Ready, or at once when out of service', () => {
  const since = '2030-01-01T00:00:00Z';
  const later = Date.parse(since) + 300_000;
  const reporting = (status: string) => ({
    ...node(),
    status: { conditions: [{ type: 'Ready', status, lastTransitionTime: since }] },
  });
  expect(['True', 'False', 'Unknown'].map((status) => deadAt(reporting(status), '5m'))).toEqual([
    Infinity,
    later,
    later,
  ]);
  expect(deadAt({ metadata: { creationTimestamp: since } } as Json, '5m')).toBe(later);
  expect(deadAt({ ...reporting('True'), spec: { taints: [{ key: 'node.kubernetes.io/out-of-service' }] } }, '5m')).toBe(
    0,
  );
});

test('only a node that a drain had cordoned is said to have been uncordoned', () => {
  expect(notCordoned(uncordoned(held(node()))).message).toContain('It was uncordoned');
  expect(notCordoned(node()).message).toContain('It is not cordoned');
});
