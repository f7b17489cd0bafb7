import { expect, test } from 'vitest';
import { withDefaults } from '../../../src/api/settings.js';
import { NodeCounts } from '../../../src/rules/limits.js';
import { byRule } from '../../../src/rules/why-refused.js';
import type { Json } from '../../sandbox/index.js';

const NOW = Date.parse('2030-01-01T12:00:00Z');
const node = (name: string, status = 'True'): Json => ({
  metadata: { name, uid: name, labels: { 'topology.kubernetes.io/zone': name[0] } },
  status: { conditions: [{ type: 'Ready', status }] },
});
const nodes = [
  node('a1'),
  node('a2'),
  node('b1'),
  node('b2', 'False'),
  { ...node('b3'), spec: { taints: [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }] } },
];

const OUT_OF_SERVICE = { taints: [{ key: 'node.kubernetes.io/out-of-service', effect: 'NoExecute' }] };

async function refusal(rule: Json, names: string[], reservations: Json[] = [], isDead = false) {
  const victims = nodes
    .filter(({ metadata }) => names.includes(metadata.name))
    .map((each) => (isDead ? { ...node(each.metadata.name, 'Unknown'), spec: OUT_OF_SERVICE } : each))
    .map((object): Json => ({ target: { kind: 'Node', name: object.metadata.name }, object }));
  const state = {
    policy: withDefaults(),
    pauses: [],
    drains: new Map(),
    counts: new NodeCounts(reservations, async () => nodes),
    now: NOW,
  };
  return (await byRule({ name: 'r', ...rule }, victims, state))?.message.replace(/^.*?: /, '');
}

test('a minimum counts the Ready nodes that are not reserved or disrupted, and does not hold a node that is not Ready', async () => {
  expect(await refusal({ minNodes: 2 }, ['a1'])).toBeUndefined();
  expect(await refusal({ minNodes: 2 }, ['a1'], [{ uid: 'b1' }])).toMatch(
    /^2 Ready nodes must stay, and 1 would.*once 1 more is Ready/,
  );
  expect(await refusal({ minNodes: 2 }, ['a1', 'a2'])).toMatch(/and 1 would/);
  expect(await refusal({ minNodes: 9 }, ['b2'])).toBeUndefined();
});

test('a minimum for each zone holds only the nodes of a zone that is short', async () => {
  expect(await refusal({ minNodesPerZone: 1 }, ['a1'])).toBeUndefined();
  expect(await refusal({ minNodesPerZone: 1 }, ['a1', 'b1'])).toMatch(/^1 Ready node must stay in zone b, and 0 would/);
});

test('a rate says when it would allow, or that it never would', async () => {
  const rule = { maxRemovals: { count: 2, per: '1h' } };
  const gone = (minute: string) => ({ uid: minute, rules: ['r'], goneTime: `2030-01-01T11:${minute}:00Z` });
  expect(await refusal(rule, ['a1'], [gone('30'), { uid: 'of another rule', rules: ['s'] }])).toBeUndefined();
  expect(await refusal(rule, ['a1'], [gone('30'), gone('10')])).toContain('from 2030-01-01T12:10:00Z');
  expect(await refusal(rule, ['a1', 'a2'], [gone('30'), gone('10')])).toContain('from 2030-01-01T12:30:00Z');
  expect(await refusal(rule, ['a1', 'a2'], [{ uid: 'x', rules: ['r'] }])).toContain('1h after the removals under way');
  expect(await refusal(rule, ['a1', 'a2', 'b1'])).toContain('Remove fewer at a time');
});

test('only protect holds a node that is dead or reserved', async () => {
  const closed = { windows: [{ schedule: '0 22 * * *', duration: '1h' }] };
  expect(await refusal(closed, ['a1'])).toContain('2030-01-01T22:00:00');
  for (const rule of [closed, { minNodes: 9 }]) expect(await refusal(rule, ['a1'], [], true)).toBeUndefined();
  expect(await refusal({ protect: true }, ['a1'], [], true)).toContain('protected');
});

test('merged removals count as many as they stand for', async () => {
  const merged = { uid: 'x', rules: ['r'], count: 3, goneTime: '2030-01-01T11:30:00Z' };
  expect(await refusal({ maxRemovals: { count: 3, per: '1h' } }, ['a1'], [merged])).toMatch(
    /3 have gone.*from 2030-01-01T12:30:00Z/,
  );
});

test('the bound on removals under way is named', async () => {
  const underWay = Array.from({ length: 2000 }, (_, index) => ({ uid: String(index) }));
  expect(await refusal({ minNodes: 1 }, ['a1'], underWay)).toMatch(
    /^at most 2000 removals can be under way.*It allows this once/,
  );
  expect(await refusal({ minNodes: 1 }, ['a1'], underWay.slice(1))).toBeUndefined();
});
