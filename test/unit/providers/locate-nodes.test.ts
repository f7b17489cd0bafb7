import { expect, test } from 'vitest';
import { blocked, BlockedError } from '../../../src/api/blocker.js';
import { systemClock } from '../../../src/kube/clock.js';
import { clusterApi } from '../../../src/providers/cluster-api/provider.js';
import { locateNodes } from '../../../src/providers/locate-nodes.js';

const machine = {
  metadata: { namespace: 'pool', name: 'm' },
  spec: { clusterName: 'hosted', providerID: 'k3s://a' },
  status: { nodeRef: { name: 'a' } },
};
const node = (uid, providerID = 'k3s://a') => ({ metadata: { name: 'a', uid }, spec: { providerID } });
const here = { kind: 'Node', name: 'a' };
const there = { ...here, cluster: { namespace: 'pool', name: 'hosted' } };

/** A cluster whose reads give these answers in turn, and then keep to the last. A string is a failure. */
function cluster(...answers) {
  const client = { clock: systemClock, signal: new AbortController().signal, until: () => client };
  client.getMany = async () => {
    const answer = answers.length > 1 ? answers.shift() : answers[0];
    if (typeof answer === 'string') throw new BlockedError(blocked({ kind: 'Cluster', name: 'c' }, answer, answer));
    return new Map(answer ? [['a', answer]] : []);
  };
  return client;
}

async function locate(local, remote) {
  const [located] = await locateNodes({ local, client: () => remote }, clusterApi, [machine]);
  return located;
}

test.each([
  ['the kubeconfig leads back to it', node('1'), node('1'), 'found', here],
  ['the kubeconfig leads to another Node of that name and provider ID', node('1'), node('2'), 'found', there],
  ['there is no Secret and the provider IDs match', node('1'), 'SecretMissing', 'found', here],
  ['there is no Secret and they differ', node('1', 'k3s://b'), 'SecretMissing', 'unknown', there],
  ['the other cluster is unreachable and they differ', node('1', 'k3s://b'), 'Unreachable', 'unknown', there],
])('a local Node has the name, and %s', async (_case, local, remote, type, target) => {
  expect(await locate(cluster(local), cluster(remote))).toEqual(expect.objectContaining({ type, target }));
});

test('a look-alike is neither drained nor given a second Drain while the kubeconfig fails', async () => {
  await expect(locate(cluster(node('1')), cluster('Unreachable'))).rejects.toThrow("may be this cluster's own");
});

test('a Node that registers again between the two reads is still one Node', async () => {
  expect((await locate(cluster(node('2')), cluster(node('1'), node('2')))).target).toEqual(here);
});
