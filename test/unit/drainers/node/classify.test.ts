import { describe, expect, test } from 'vitest';
import { withPodLists } from '../../../../src/api/conversions.js';
import { withDefaults } from '../../../../src/api/settings.js';
import { classify } from '../../../../src/drainers/node/classify.js';
import { keepsReturningOf } from '../../../../src/drainers/node/returning-pods.js';
import { boundAt } from '../../../../src/kube/pods.js';
import type { Json } from '../../../sandbox/index.js';
import { budget, CORDONED_AT, ownedBy, pod, secondsLater } from './objects.js';

function actionOn(shape: Json, policy: Json = {}, budgets: Json[] = []): Json {
  // A proof of version 0.1 lets these tests say in a pod itself when it came.
  const proof = { phase: 'Drained' as const, startTime: new Date(CORDONED_AT).toISOString() };
  const options = {
    settings: withDefaults(policy),
    status: { startTime: new Date(CORDONED_AT - 600_000).toISOString() },
    keepsReturning: keepsReturningOf(withPodLists(proof, [pod('p', shape)], boundAt)),
    budgets,
    ownNamespace: 'draingate',
  };
  return classify(pod('p', shape), options, CORDONED_AT);
}
const resultOf = (...args: Parameters<typeof actionOn>) =>
  actionOn(...args).blocker?.reason ?? actionOn(...args).action;

const bare = { ownerReferences: undefined };
const emptyDir = { spec: { volumes: [{ name: 'v', emptyDir: {} }] } };
const doNotDisrupt = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };
const undisturbed = (value: string, startedSecondsAgo: number) => ({
  annotations: { 'karpenter.sh/do-not-disrupt': value },
  status: { startTime: secondsLater(-startedSecondsAgo) },
});
const unsafe = (restartPolicy: string) => ({
  annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' },
  spec: { restartPolicy },
});
const deleted = (deletionGracePeriodSeconds: number) => ({
  ...{ deletionTimestamp: secondsLater(30), deletionGracePeriodSeconds },
  status: { phase: 'Succeeded' },
});
const rule = (action: string, more?: Json) => ({ podRules: [{ action, ...more }] });

test.for([
  ["a controller's pod", 'Evict', {}, {}],
  ['a Pending pod', 'Evict', { status: { phase: 'Pending' } }, {}],
  ['a mirror pod', 'Leave', { ...bare, annotations: { 'kubernetes.io/config.mirror': '' } }, {}],
  ['a DaemonSet pod, whatever a rule says', 'Leave', { ownerReferences: ownedBy('DaemonSet') }, rule('Evict')],
  ['a finished pod', 'Leave', { ...bare, status: { phase: 'Failed' } }, rule('Wait')],
  ['a pod labelled skip', 'Leave', { labels: { 'cluster.x-k8s.io/drain': 'skip' } }, rule('Evict')],
  ['a pod labelled wait-completed', 'Waiting', { labels: { 'cluster.x-k8s.io/drain': 'wait-completed' } }, {}],
  ['a pod labelled Skip', 'Leave', { labels: { 'cluster.x-k8s.io/drain': 'Skip' } }, {}],
  ['a pod labelled WaitCompleted', 'Waiting', { labels: { 'cluster.x-k8s.io/drain': 'WaitCompleted' } }, {}],
  ['a pod labelled WAIT-COMPLETED', 'Waiting', { labels: { 'cluster.x-k8s.io/drain': 'WAIT-COMPLETED' } }, {}],
  ['do-not-disrupt under an Evict rule', 'Waiting', doNotDisrupt, rule('Evict')],
  ['do-not-disrupt under a Skip rule', 'Leave', doNotDisrupt, rule('Skip')],
  ['a terminating pod', 'Terminating', { ...bare, deletionTimestamp: secondsLater(30) }, {}],
  ['do-not-disrupt for longer than it has run', 'Waiting', undisturbed('30m', 1799), {}],
  ['do-not-disrupt that has run out', 'Evict', undisturbed('30m', 1800), {}],
  ['do-not-disrupt on a pod that has not started', 'Waiting', { ...undisturbed('1s', 0), status: {} }, {}],
  ['do-not-disrupt: false', 'Evict', undisturbed('false', 0), {}],
  ['a pod that is not safe to evict, and can finish', 'Waiting', unsafe('OnFailure'), {}],
  ['the same under an Evict rule', 'Evict', unsafe('Never'), rule('Evict')],
  ['a server that is not safe to evict', 'Evict', unsafe('Always'), {}],
  ['an evicted pod that is Succeeded, and may be unmounting', 'Terminating', deleted(30), {}],
  ['the same once its kubelet is done, held by a finalizer', 'Leave', deleted(0), {}],
  ["a Deployment's pod, by ownerKinds", 'Waiting', {}, rule('Wait', { ownerKinds: ['deployment'] })],
  ['a pod of another kind of owner', 'Evict', {}, rule('Wait', { ownerKinds: ['Job'] })],
  ["a pod that lacks a rule's annotation", 'Evict', {}, rule('Wait', { annotations: { team: 'ml' } })],
  ['a pod within maxWait', 'Waiting', {}, rule('Wait', { maxWait: '11m' })],
  ['a bare pod past maxWait', 'Evict', bare, rule('Wait', { maxWait: '10m' })],
  ['a bare pod', 'Unmanaged', bare, {}],
  ['a pod whose owner is no controller', 'Unmanaged', { ownerReferences: [{ kind: 'DaemonSet' }] }, {}],
  ['a bare pod that the policy gives up', 'Evict', bare, { unmanagedPods: 'Evict' }],
  ['a pod that a surge released', 'Evict', { ...bare, annotations: { 'draingate.io/surge': '{}' } }, {}],
  ['an emptyDir', 'Evict', emptyDir, {}],
  ['an emptyDir that the policy protects', 'LocalData', emptyDir, { emptyDirPods: 'Block' }],
  ['a protected emptyDir under an Evict rule', 'Evict', emptyDir, { emptyDirPods: 'Block', ...rule('Evict') }],
  ["a pod outside a rule's namespaces", 'Evict', {}, rule('Skip', { namespaces: ['other'] })],
  ["a pod outside a rule's selector", 'Evict', {}, rule('Skip', { selector: { matchLabels: { app: 'db' } } })],
  ['a pod that two rules match', 'Waiting', {}, { podRules: [{ action: 'Wait' }, { action: 'Skip' }] }],
] as const)('%s: %s', ([, result, shape, policy]) => {
  expect(resultOf(shape, policy)).toBe(result);
});

test("tiers go by a rule's order, then ordinary before critical, with draingate's own last", () => {
  const critical = { spec: { priority: 2_000_000_000 } };
  const own = { namespace: 'draingate', labels: { 'app.kubernetes.io/name': 'draingate' } };
  const tiers = [
    actionOn(critical, rule('Evict', { order: -1 })),
    actionOn({ spec: { priority: 1_000_000_000 } }),
    actionOn(critical),
    actionOn({}, rule('Evict', { order: 1 })),
    actionOn(critical, rule('Evict', { order: 1000 })),
    actionOn(own, rule('Evict', { order: -1000 })),
  ].map(({ tier }) => tier);
  expect(tiers).toEqual([...new Set(tiers)].sort((a, b) => a - b));
});

describe('a pod that arrives after the cordon', () => {
  const late = (toleration: Json, more?: Json) => ({
    creationTimestamp: secondsLater(1),
    spec: { tolerations: [toleration] },
    ...more,
  });
  const all = { operator: 'Exists' };

  test.for([
    [all, 'Leave'],
    [{ key: 'node.kubernetes.io/unschedulable', operator: 'Exists', effect: 'NoSchedule' }, 'Leave'],
    [{ key: 'node.kubernetes.io/unschedulable', value: 'yes' }, 'Evict'],
    [{ operator: 'Exists', effect: 'NoExecute' }, 'Evict'],
    [{ key: 'gpu', operator: 'Exists' }, 'Evict'],
  ] as const)('tolerating %j: %s', ([toleration, result]) => {
    expect(resultOf(late(toleration))).toBe(result);
  });

  test("is evicted if it came in the cordon's own second", () => {
    expect(resultOf(late(all, { creationTimestamp: secondsLater(0) }))).toBe('Evict');
  });

  test('arrives when it is bound, not when it is created', () => {
    const status = { conditions: [{ type: 'PodScheduled', lastTransitionTime: secondsLater(1) }] };
    expect(resultOf(late(all, { creationTimestamp: secondsLater(-60), status }))).toBe('Leave');
  });

  test('blocks if it has no controller, or a budget covers it', () => {
    expect(resultOf(late(all, bare))).toBe('Unmanaged');
    expect(resultOf(late(all), {}, [budget({}, {})])).toBe('KeepsReturning');
    expect(resultOf(late(all), {}, [budget({}, null)])).toBe('Leave');
    expect(resultOf(late(all, { namespace: 'other' }), {}, [budget({}, {})])).toBe('Leave');
  });
});
