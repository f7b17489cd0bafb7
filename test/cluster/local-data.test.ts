import { expect, test } from 'vitest';
import { claimLocalVolume, hostnameOf } from './local-volume.js';
import { create, draingate, kubectl, tryKubectl } from './programs.js';
import { drainOf, expectNodesAsFound, useCluster } from './use-cluster.js';
import { IDLE, newNamespace, readyPods, running, workload } from './workloads.js';

const [node] = useCluster().workers;

async function expectRefusal(claim: string): Promise<void> {
  const { code, stderr } = await tryKubectl('delete', 'node', node);
  expect(code).toBe(1);
  expect(stderr).toContain(claim);
  expect(await drainOf(node)).toBeUndefined();
  await expectNodesAsFound();
  await expect.poll(() => draingate('audit', '--object', `node/${node}`, '-o', 'json')).toContain('"LocalData"');
}

test('a node with the only copy of a database can be rolled, and cannot be deleted', async () => {
  const namespace = await newNamespace();
  await claimLocalVolume(node, namespace, 'data');
  const database = {
    ...running(`echo started >> /data/journal; ${IDLE}`, {
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
    }),
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
  };
  await create(workload('StatefulSet', namespace, 'db', database));
  const [first] = await readyPods(namespace, 1);

  await expectRefusal(`${namespace}/data`);
  expect((await readyPods(namespace, 1))[0].metadata.uid).toBe(first.metadata.uid);

  await draingate(
    'roll',
    '--selector',
    `kubernetes.io/hostname=${await hostnameOf(node)}`,
    '--no-reboot',
    '--',
    'true',
  );
  expect((await readyPods(namespace, 1))[0].metadata.uid).not.toBe(first.metadata.uid);
  const journal = () => kubectl('exec', 'db-0', '--namespace', namespace, '--', 'cat', '/data/journal');
  await expect.poll(journal).toBe('started\nstarted\n');
  await expectNodesAsFound();

  await kubectl('delete', 'drains', '--all');
  await kubectl('scale', 'statefulset/db', '--namespace', namespace, '--replicas=0');
  await readyPods(namespace, 0);
  await expectRefusal(`${namespace}/data`);
});
