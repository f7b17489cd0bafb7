import { expect, test } from 'vitest';
import { uninstall } from './installation.js';
import { tryKubectl } from './programs.js';
import { blockedBy, expectUninstalled, useCluster } from './use-cluster.js';
import { blockDrainOf } from './workloads.js';

const [node] = useCluster().workers;

test('helm uninstall in the middle of a drain gives the node back, and leaves nothing', async () => {
  await blockDrainOf(node);
  expect(await tryKubectl('delete', 'node', node)).toMatchObject({ code: 1 });
  await blockedBy(node, 'DisruptionBudget');
  await uninstall();
  await expectUninstalled();
});
