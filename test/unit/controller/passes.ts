import { DEFAULT_POLICY } from '../../../src/api/settings.js';
import { reconcile } from '../../../src/controller/reconcile.js';
import { machineOf } from '../../../src/requests/record.js';
import type { Json } from '../../sandbox/client.js';

export const NOW = Date.parse('2026-01-01T12:00:00Z');
export const at = (minutes: number) => new Date(NOW + minutes * 60_000).toISOString();
export const later = (minutes: number) => ({ now: NOW + minutes * 60_000 });

export const error = { kind: 'Node', name: 'a', reason: 'Unreachable', message: 'no route' };
export const pod = (name: string, reason: string) => ({ kind: 'Pod', name, uid: `uid-${name}`, reason, message: '' });
export const terminating = { deletionTimestamp: at(0) };
export const cancel = { command: { action: 'Cancel', id: '1' } };
export const start = { command: { action: 'Start', id: '1' } };
export const machineRef = { apiVersion: 'cluster.x-k8s.io/v1beta2', namespace: 'fleet', name: 'm', uid: 'uid-m' };
export const machine = (state: Json = {}, metadata: Json = {}) => ({
  object: { apiVersion: machineRef.apiVersion, metadata: { ...machineRef, ...metadata } },
  ...state,
});

/** A pending request. By default it came after everything that the statuses below record. */
export const request = (more: Json = {}) => ({
  lastRequest: { serial: 2, uid: 'uid-1', time: at(0), afterSequence: 30, ...more },
});
export const queued = {
  ...{ phase: 'Queued', attempt: 1, origin: 'Denial', uid: 'uid-1', queueTime: at(-20) },
  sequence: { attempt: 1, queued: 10 },
};
export const draining = {
  ...{ ...queued, phase: 'Draining', held: true, startTime: at(-10), deadline: at(50), policyTimeout: '1h' },
  sequence: { ...queued.sequence, started: 20 },
};
export const drained = {
  ...{ ...draining, phase: 'Drained', outcome: 'Complete', finishTime: at(-6), proofUids: ['uid-1'] },
  sequence: { ...draining.sequence, finished: 30 },
};
export const failed = { ...drained, phase: 'Failed', held: undefined, outcome: undefined, failures: 1 };
export const cancelled = { ...failed, phase: 'Cancelled', failures: undefined };

const FULL = { reason: 'MaxUnavailable', message: 'full' };

/**
 * One pass as a worker makes it, in a cluster where every action succeeds, the queue is full and the node is busy.
 * `replies` overrides what actions return. `target: null` is a node that is gone.
 */
export function pass(status: Json, options: Json = {}): { status: Json; actions: string[]; waitMs: number } {
  const { spec, metadata, settings, now = NOW, target = {}, steps, msSince, replies, ...more } = options;
  const policy = { ...DEFAULT_POLICY, ...settings };
  const finalizers = ['draingate.io/undo'];
  const drain = {
    metadata: { name: 'node-a', creationTimestamp: at(-20), finalizers, ...metadata },
    spec: { target: { kind: 'Node', name: 'a' }, origin: 'Denial', ...spec },
  };
  const machineUid = () => machineOf(status)?.uid;
  const observed = {
    ...{ policy, sequence: 100, live: false, machineUid: machineUid(), results: {} as Json },
    target: target && !more.error ? { uid: 'uid-1', settings: policy, leaving: false, ...target } : undefined,
    drainer: { pollMs: 15_000, undoDelayMs: 0, isWatched: true },
    steps: { done: [], findings: {}, ...steps },
    msSince: { emptyCheck: 0, blockerCheck: Infinity, proofCheck: 0, proofWithdrawn: Infinity, ...msSince },
    ...more,
  };
  const actions: string[] = [];
  for (let calls = 0; calls < 20; calls++) {
    const decision: Json = reconcile({ ...drain, status }, observed, now);
    const { type, step, outcome } = decision.action ?? {};
    status = JSON.parse(JSON.stringify(decision.status));
    if (type && type !== 'ReadLive') actions.push(step ?? [type, outcome].join(' ').trim());
    if (decision.requeueAfterMs !== undefined) return { status, actions, waitMs: decision.requeueAfterMs };

    const issued = { proof: { outcome: outcome ?? 'Complete', finishTime: new Date(now).toISOString() } };
    const proofs = { ...observed.results.proofs, [outcome ?? 'Complete']: replies?.issued ?? issued };
    const result = {
      AskQueue: { position: replies?.position ?? FULL },
      CheckEmpty: { isEmpty: replies?.isEmpty ?? false },
      CheckBlockers: { blockersCleared: replies?.blockersCleared ?? false },
      CheckLocalData: { localData: replies?.localData ?? false },
      Verify: { verification: { uid: 'uid-1', blockers: replies?.blockers ?? [] } },
      Annotate: { annotated: true },
      PrepareProof: { prepared: true },
      WriteProof: { proofs },
      CordonAndWriteProof: { proofs },
      Undo: { undone: true },
      RemoveFinalizer: { deleted: true },
      DeleteDrain: { deleted: true },
    }[type];
    Object.assign(observed.results, result);
    if (type === 'ReadLive') Object.assign(observed, { live: true, machineUid: machineUid() });
    if (type === 'StopSteps') observed.steps.stoppedForMs = 0;
    if (type === 'AddFinalizer') drain.metadata.finalizers = finalizers;
  }
  throw new Error(`the pass does not end: ${actions}`);
}
