import { setImmediate } from 'node:timers/promises';
import { KubeClient } from '../../../../src/kube/client.js';
import type { Call, Reply } from '../../../../src/kube/transport.js';
import type { Json } from '../../../sandbox/index.js';

export const CORDONED_AT = Date.parse('2030-01-01T12:00:00.400Z');
export const secondsLater = (seconds: number) => new Date(CORDONED_AT - 400 + seconds * 1000).toISOString();
export const ownedBy = (kind: string, name = 'web-1') => [
  { apiVersion: 'apps/v1', kind, name, uid: `uid-${name}`, controller: true },
];

/** A Ready pod of ReplicaSet web-1 that was on node a long before the cordon. */
export const pod = (name: string, { spec, status, ...metadata }: Json = {}): Json => ({
  metadata: {
    name,
    namespace: 'shop',
    uid: `uid-${name}`,
    resourceVersion: '1',
    creationTimestamp: secondsLater(-3600),
    labels: { app: 'web', 'pod-template-hash': '1' },
    ownerReferences: ownedBy('ReplicaSet'),
    ...metadata,
  },
  spec: { nodeName: 'a', ...spec },
  status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }], ...status },
});

export const budget = (status: Json = {}, selector: Json = { matchLabels: { app: 'web' } }): Json => ({
  metadata: { name: 'web', namespace: 'shop', generation: 1 },
  spec: { selector },
  status: { observedGeneration: 1, disruptionsAllowed: 0, ...status },
});

export const BUDGET_REFUSAL: Reply = {
  status: 429,
  retryAfterSeconds: 10,
  body: { message: 'Cannot evict', details: { causes: [{ reason: 'DisruptionBudget', message: 'web needs 2' }] } },
};

/** A client whose calls the test answers, on a clock that the test moves. */
export function scriptedClient(answer: (call: Call, signal: AbortSignal) => Reply | Promise<Reply>) {
  const time = { now: CORDONED_AT };
  const life = new AbortController();
  const clock = { now: () => time.now, monotonic: () => time.now, after: () => () => {}, random: () => 0 };
  const transport = {
    send: async (call: Call, signal: AbortSignal) => answer(call, signal),
    watch: () => new Promise<void>(() => {}),
  };
  return { client: new KubeClient(transport, clock, life.signal), time, life };
}

/** Lets every call that has its answer run to its end. */
export const settle = () => setImmediate();
