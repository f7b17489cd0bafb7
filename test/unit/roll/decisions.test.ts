import { describe, expect, test } from 'vitest';
import { convertRoll } from '../../../src/api/conversions.js';
import { jobFrom } from '../../../src/roll/job-template.js';
import { failureOf } from '../../../src/roll/job.js';
import { historyOf, triggerOf } from '../../../src/roll/plan-triggers.js';
import { remainingMs } from '../../../src/roll/progress.js';
import { nodePodsNotBack } from '../../../src/roll/recovery.js';
import type { Json } from '../../sandbox/index.js';

describe('a failed Job', () => {
  const job = (reason = 'BackoffLimitExceeded'): Json => ({
    status: { conditions: [{ type: 'Failed', status: 'True', reason }] },
  });
  const pod = (terminated: Json, status?: Json): Json => ({
    status: { containerStatuses: [{ state: { terminated } }], ...status },
  });
  const disrupted = { reason: 'Terminated', conditions: [{ type: 'DisruptionTarget', status: 'True' }] };

  test.for<[string, Json]>([
    ['was found dead after a power cycle', pod({ exitCode: 255, reason: 'Unknown' })],
    ['was killed as the machine went down', pod({ exitCode: 137, reason: 'Error' })],
    ['gave up in a graceful node shutdown', pod({ exitCode: 1, reason: 'Error' }, disrupted)],
    ['has lost its pod', undefined],
  ])('may have been cut short by a reboot if it %s', ([, found]) => {
    expect(failureOf(job(), found)).toEqual({ failure: expect.any(String), wasCutShort: true });
  });

  test.for<[string, Json, Json]>([
    ['exited with 255', job(), pod({ exitCode: 255, reason: 'Error' })],
    ['ran out of memory', job(), pod({ exitCode: 137, reason: 'OOMKilled' })],
    ['ran past its activeDeadlineSeconds', job('DeadlineExceeded'), undefined],
    ['failed (OutOfcpu: no room)', job(), { status: { reason: 'OutOfcpu', message: 'no room' } }],
    ['failed (Evicted)', job(), pod({ exitCode: 137 }, { ...disrupted, reason: 'Evicted' })],
  ])('has not been if it %s', ([failure, failed, found]) => {
    const end = failureOf(failed, found);
    expect([end.failure, end.wasCutShort]).toEqual([failure, undefined]);
  });
});

test("a Job's pod tolerates the cordon, and each container gets its node", () => {
  const container = { name: 'a', env: [{ name: 'TARGET', value: '$(NODE)' }] };
  const spec = { containers: [container], initContainers: [container], tolerations: [{ key: 'own' }] };
  const job: Json = jobFrom({ spec: { jobTemplate: { spec: { template: { spec } } } } } as Json, 'n1', {});
  const { containers, initContainers, tolerations } = job.spec.template.spec;
  const env = [{ name: 'NODE', value: 'n1' }, ...container.env];
  expect([containers[0].env, initContainers[0].env]).toEqual([env, env]);
  expect(tolerations).toEqual(
    expect.arrayContaining([{ key: 'node.kubernetes.io/unschedulable', operator: 'Exists' }, { key: 'own' }]),
  );
});

test('a static pod that has no mirror pod is awaited, and a DaemonSet that has left the node is not', () => {
  const nodePods = ['static pod kube-system/etcd-a', 'DaemonSet kube-system/agent'];
  expect(nodePodsNotBack([], { name: 'a', step: 'AwaitingNode', nodePods }, false)).toEqual([nodePods[0]]);
});

test('the estimate counts waves and delays', () => {
  expect(remainingMs({ nodes: [], parallel: 2, delay: '1m' }, 5, 120)).toBe(3 * 180_000);
});

describe('a plan', () => {
  const at = (time: string) => Date.parse(`2030-01-05T${time}:00Z`);
  const node = (name: string, zone: string, conditions: Json[] = []): Json => ({
    metadata: { name, labels: { 'topology.kubernetes.io/zone': zone } },
    status: { conditions },
  });
  const plan = (spec: Json): Json => ({ metadata: { creationTimestamp: '2029-01-01T00:00:00Z' }, spec });
  const saturdays = plan({ schedule: '0 2 * * 6', byZone: true });
  const nodes = [node('a', 'east'), node('b', 'west'), node('c', 'east')];

  test.for([
    ['01:59', false],
    ['02:00', true],
    ['02:59', true],
    ['03:01', false],
  ] as const)('for two at night is due at %s: %s', ([time, isDue]) => {
    const names = triggerOf(saturdays, {}, nodes, at(time))?.nodes.map(({ name }) => name);
    expect(names).toEqual(isDue ? ['a', 'c', 'b'] : undefined);
  });

  test('whose status has missed its last Roll makes no second one', () => {
    const stuck = [node('a', 'east', [{ type: 'Stuck', status: 'True', lastTransitionTime: '2030-01-01T00:00:00Z' }])];
    for (const each of [saturdays, plan({ nodeCondition: { type: 'Stuck' } })]) {
      const { nodes, ...cause } = triggerOf(each, {}, stuck, at('02:00'))!;
      const history = historyOf(each, [{ spec: { nodes, plan: cause } } as Json], stuck);
      expect(triggerOf(each, history, stuck, at('02:10'))).toBeUndefined();
    }
  });
});

test("a Roll of 0.2 has stopped, and waits for its DaemonSets as the node's own pods", () => {
  const [agent, web] = [
    { kind: 'DaemonSet', namespace: 'ops', name: 'agent' },
    { kind: 'ReplicaSet', namespace: 'shop', name: 'web' },
  ];
  const nodes = [
    { name: 'a', step: 'AwaitingNode', workloads: [agent, web] },
    { name: 'b', step: 'Waiting' },
  ];
  expect(convertRoll({ metadata: {}, spec: { nodes } } as Json).status).toMatchObject({
    phase: 'Stopped',
    nodes: [{ name: 'a', step: 'AwaitingNode', nodePods: ['DaemonSet ops/agent'], workloads: [web] }],
  });
});
