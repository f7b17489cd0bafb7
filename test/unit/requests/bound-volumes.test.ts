import { expect, test } from 'vitest';
import { BoundVolumes, summarizeVolume } from '../../../src/rules/bound-volumes.js';
import type { Json } from '../../sandbox/client.js';

const HOST = 'kubernetes.io/hostname';
const node: Json = { metadata: { name: 'a.example.com', labels: { [HOST]: 'a', zone: 'east' } } };
const among = (key: string, ...values: string[]) => ({ key, operator: 'In', values });
const term = (...matchExpressions: Json[]) => ({ matchExpressions });
const local = { local: { path: '/mnt' } };

function isOnlyThere(nodeSelectorTerms: Json[], spec: Json = {}, more: Json = {}): boolean {
  const claimRef = { namespace: 'shop', name: 'data' };
  const volume = {
    metadata: { name: 'pv' },
    spec: { claimRef, nodeAffinity: { required: { nodeSelectorTerms } }, ...spec },
    status: { phase: 'Bound' },
    ...more,
  };
  return new BoundVolumes([summarizeVolume(volume)]).onlyOn(node).length === 1;
}

test.each<[string, Json[], Json?]>([
  ['its hostname', [term(among(HOST, 'a'))]],
  ['its name, under a key that it has no label for', [term(among('openebs.io/nodename', 'a.example.com'))]],
  ['its name as a field', [{ matchFields: [among('metadata.name', 'a.example.com')] }]],
  ['its zone and its hostname together', [term(among('zone', 'east'), among(HOST, 'a'))]],
  ['either its name or its hostname', [term(among(HOST, 'a')), term(among('node', 'a.example.com'))]],
  ['its zone, for a local disk', [term(among('zone', 'east'))], local],
])('a volume is only on the node if it names %s', (_, terms, spec) => {
  expect(isOnlyThere(terms, spec)).toBe(true);
});

test.each<[string, Json[], Json?]>([
  ['its zone', [term(among('zone', 'east'))]],
  ['two nodes in one term', [term(among(HOST, 'a', 'b'))]],
  ['two nodes in two terms', [term(among(HOST, 'a')), term(among(HOST, 'b'))]],
  ['every node but this one', [term({ key: HOST, operator: 'NotIn', values: ['a'] })]],
  ['another node, for a local disk', [term(among(HOST, 'b'))], local],
  ['nothing', []],
])('a volume is not only on the node if it names %s', (_, terms, spec) => {
  expect(isOnlyThere(terms, spec)).toBe(false);
});

test.each(['Available', 'Released', 'Failed'])('a volume that is %s does not count', (phase) => {
  expect(isOnlyThere([term(among(HOST, 'a'))], local, { status: { phase } })).toBe(false);
});

test('only the value "true" makes a volume disposable', () => {
  const annotated = (value: string) => ({
    metadata: { name: 'pv', annotations: { 'draingate.io/disposable': value } },
  });
  const results = ['true', 'false', ''].map((value) => isOnlyThere([term(among(HOST, 'a'))], local, annotated(value)));
  expect(results).toEqual([false, true, true]);
});
