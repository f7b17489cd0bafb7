import { expect, test } from 'vitest';
import type { Json } from '../sandbox/index.js';
import { install, NAMESPACE, ownPods, removeInstallation, tryDelete, uninstall, upgrade } from './installation.js';
import { create, draingate, get, kubectl, list, tryKubectl, waitFor } from './programs.js';
import { blockedBy, drainOf, expectUninstalled, useCluster } from './use-cluster.js';
import { blockDrainOf } from './workloads.js';

const { image, previousImage, previousChart, workers } = useCluster({ installed: false });
const [drained, draining] = workers;

const apiVersion = 'draingate.io/v1';
/** 0.2.0 takes this selector, which no later release would. */
const nodeSelector = { matchLabels: { team: 'data science' } };
const POLICY = {
  apiVersion,
  kind: 'DrainPolicy',
  metadata: { name: 'default' },
  spec: { maxUnavailable: 2, noRoom: 'Warn', surge: false, pools: [{ name: 'science', nodeSelector, timeout: '6h' }] },
};
const PAUSE = {
  apiVersion,
  kind: 'DrainPause',
  metadata: { name: 'freeze' },
  spec: { reason: 'a freeze', from: '2100-01-01T00:00:00Z', nodeSelector },
};

async function storedState(): Promise<Json> {
  const settings = await list('drainpolicies,drainpauses');
  const drains = await list('drains');
  return {
    settings: settings.map(({ metadata: { uid }, spec }) => ({ uid, spec })),
    drains: drains.map(({ metadata: { uid }, status: { phase, attempt, deadline } }) => ({
      uid,
      phase,
      attempt,
      deadline,
    })),
    authority: (await get('secret', 'draingate-tls', '--namespace', NAMESPACE)).data['ca.crt'],
  };
}

const records = async () => (await list('auditrecords')).map(({ metadata }) => metadata.uid);

test('an upgrade from 0.2.0 keeps what is stored, honours its proof, and finishes its drain', async () => {
  await removeInstallation();
  await install(previousChart, previousImage);
  await create(POLICY, PAUSE);
  const namespace = await blockDrainOf(draining);
  await draingate('drain', drained);
  expect(await tryKubectl('delete', 'node', draining)).toMatchObject({ code: 1 });
  await blockedBy(draining, 'DisruptionBudget');
  const recorded = await waitFor('an audit record', async () => (await records())[0] && records());
  const before = await storedState();

  await upgrade();
  expect((await ownPods()).map(({ spec }) => spec.containers[0].image)).toEqual([image, image]);
  expect(await storedState()).toEqual(before);
  expect(await records()).toEqual(expect.arrayContaining(recorded));
  expect(await tryDelete(drained)).toMatchObject({ code: 0 });
  expect(await tryDelete(draining)).toMatchObject({ code: 1, stderr: expect.stringContaining('denied the request') });

  await kubectl('patch', 'drainpolicy', 'default', '--type=merge', '--patch={"spec":{"retention":"24h"}}');
  await expect.poll(async () => (await get('drainpolicy', 'default')).status.conditions[0].observedGeneration).toBe(2);
  await kubectl('delete', 'pdb', 'held', '--namespace', namespace);
  await expect.poll(() => drainOf(draining)).toMatchObject({ status: { phase: 'Drained', outcome: 'Complete' } });

  await uninstall();
  await expectUninstalled();
});
