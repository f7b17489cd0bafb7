import { expect, test } from 'vitest';
import { deleteByForce } from '../../../../src/drainers/node/eviction.js';
import { systemClock } from '../../../../src/kube/clock.js';
import { Departures } from '../../../../src/workloads/departures.js';
import type { Json } from '../../../sandbox/index.js';

test('no other drain counts on a pod from the moment that it is deleted by force', async () => {
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: 'web', controller: true };
  const pod: Json = {
    metadata: { namespace: 'shop', name: 'web-1', uid: 'web-1', ownerReferences: [owner] },
    spec: {},
  };
  const departures = new Departures(systemClock);
  const duringCall: boolean[] = [];
  const client: Json = { delete: async () => void duringCall.push(departures.has('web-1')) };
  expect(await deleteByForce(client, pod, departures)).toBe(true);
  expect([duringCall, departures.has('web-1')]).toEqual([[true], true]);
});
