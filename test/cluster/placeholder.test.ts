import { expect, test } from 'vitest';
import type { Json } from '../sandbox/index.js';
import { NAMESPACE } from './installation.js';
import { hostnameOf } from './local-volume.js';
import { create, kubectl, list, waitFor } from './programs.js';
import { blockedBy, drainOf, useCluster } from './use-cluster.js';
import { IDLE, newNamespace, podsOf, readyPods, running, startOn, workload } from './workloads.js';

const [node, spare] = useCluster().workers;

const placeholders = () =>
  list('pods', '--namespace', NAMESPACE, '--selector=app.kubernetes.io/name=draingate-placeholder');
const isUnschedulable = ({ status }: Json) => status.conditions?.some(({ reason }: Json) => reason === 'Unschedulable');

test('a StatefulSet of one with no room waits behind a Pending placeholder, and moves once a node comes', async () => {
  const namespace = await newNamespace();
  const values = [await hostnameOf(node), await hostnameOf(spare)];
  const nodeSelectorTerms = [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const [pod] = await startOn(node, workload('StatefulSet', namespace, 'single', { ...running(IDLE), affinity }));
  await kubectl('cordon', spare);
  const target = { kind: 'Node', name: node };
  await create({ apiVersion: 'draingate.io/v1', kind: 'Drain', metadata: { name: `node-${node}` }, spec: { target } });

  const pending = await waitFor('an unschedulable placeholder', async () =>
    (await placeholders()).find(isUnschedulable),
  );
  await blockedBy(node, 'NoRoom');
  expect(await placeholders()).toMatchObject([
    { metadata: { uid: pending.metadata.uid }, status: { phase: 'Pending' } },
  ]);
  const [{ metadata }] = await podsOf(namespace);
  expect([metadata.uid, metadata.deletionTimestamp]).toEqual([pod.metadata.uid, undefined]);

  await kubectl('uncordon', spare);
  await expect.poll(() => drainOf(node)).toMatchObject({ status: { phase: 'Drained', outcome: 'Complete' } });
  expect(await readyPods(namespace, 1)).toMatchObject([{ spec: { nodeName: spare } }]);
  await expect.poll(placeholders).toEqual([]);
});
