import { setImmediate } from 'node:timers/promises';
import { convertDrain } from '../../../src/api/conversions.js';
import { DEFAULT_POLICY } from '../../../src/api/settings.js';
import { DrainScope } from '../../../src/controller/scope.js';
import { reconcileAndSave } from '../../../src/controller/reconcile.js';
import { Steps } from '../../../src/controller/steps.js';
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
  sequence: { queued: 10 },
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

/** A drainer that writes down what it is asked to do. A step never ends, unless `replies.ends` lists it. */
function recordingDrainer(actions: string[], replies: Json): Json {
  const step = (name: string) => () => (
    actions.push(name),
    replies.ends?.includes(name) ? undefined : new Promise(() => {})
  );
  const answer = (name: string, reply: Json) => async () => (actions.push(name), reply);
  return {
    ...{ pollMs: 15_000, undoDelayMs: 0, subscribe() {} },
    ...{ cordon: step('Cordon'), evict: step('Evict'), waitForVolumes: step('WaitForVolumes') },
    isEmpty: answer('CheckEmpty', replies.isEmpty ?? false),
    blockersCleared: answer('CheckBlockers', replies.blockersCleared ?? false),
    undo: answer('Undo', undefined),
    prepareProof: async (_drain, outcome) => void actions.push(`PrepareProof ${outcome}`),
    async verify({ status }, outcome) {
      actions.push(`Verify ${outcome}`);
      const annotated = {
        object: { metadata: { uid: status.uid } },
        setProof: answer(`WriteProof ${outcome}`, undefined),
      };
      return {
        uid: status.uid,
        blockers: replies.blockers ?? [],
        annotated: status.phase === 'Drained' ? undefined : annotated,
      };
    },
  };
}

/**
 * One real reconciliation, in a cluster where every call succeeds, the queue is full and the node is busy. `replies` overrides what
 * calls return, and the other options what is observed. `target: null` is a node that is gone.
 */
export async function reconcileOnce(
  status: Json,
  options: Json = {},
): Promise<{ status: Json; actions: string[]; waitMs: number }> {
  const {
    spec,
    metadata,
    settings,
    now = NOW,
    target = {},
    steps,
    msSince,
    replies = {},
    scaleDown,
    ...more
  } = options;
  const { drainer: drainerOptions, ...state } = more;
  const policy = { ...DEFAULT_POLICY, ...settings };
  const actions: string[] = [];
  const note = (action: string, reply?: Json) => (actions.push(action), reply);
  let drain: Json = convertDrain({
    metadata: { name: 'node-a', creationTimestamp: at(-20), finalizers: ['draingate.io/undo'], ...metadata },
    spec: { target: { kind: 'Node', name: 'a' }, origin: 'Denial', ...spec },
    status,
  } as Json);
  const drainer = { ...recordingDrainer(actions, replies), ...drainerOptions };
  const deps: Json = {
    client: {
      clock: { now: () => now, monotonic: () => 0, after: () => () => {} },
      signal: new AbortController().signal,
      replace: async (_resource, stored) => (drain = stored),
      patch: async (_resource, _drain, { metadata: { finalizers } }) =>
        note(finalizers.length > 0 ? 'AddFinalizer' : 'RemoveFinalizer', {
          ...drain,
          metadata: { ...drain.metadata, finalizers },
        }),
      delete: async () => note('DeleteDrain'),
    },
    drains: { get: () => drain, upsert: (stored) => stored },
    drainers: { Node: drainer },
    machines: { read: async () => undefined, annotate: async () => note('Annotate') },
    localData: { refusal: async () => note('CheckLocalData', replies.localData && { message: replies.localData }) },
    scaleDowns: { stateOf: () => scaleDown },
    ...{ policy: () => policy, nextSequence: () => 100 },
    ...{ log: { info() {} }, events: { emit() {} }, metrics: { finished: { inc() {} } } },
  };
  const { stoppedForMs, ...ofSteps } = steps ?? {};
  const elapsed = Object.entries({ emptyCheck: 0, proofCheck: 0, ...msSince });
  const context: Json = {
    deps,
    queues: { position: async () => note('AskQueue', replies.position ?? FULL), stepAside() {} },
    observe: async (draft, live) => ({
      ...{ live, machineUid: machineOf(draft.status)?.uid },
      target: target && !state.error ? { uid: 'uid-1', settings: policy, leaving: false, ...target } : undefined,
      ...state,
    }),
    wake() {},
    steps: Object.assign(new Steps(drainer, deps, () => {}), ofSteps, stoppedForMs && { stoppedAt: -stoppedForMs }),
    lastTimes: Object.fromEntries(elapsed.map(([what, ms]: Json) => [what, -ms])),
  };
  const begun = await DrainScope.begin(context, drain, false);
  const { waitMs } = await reconcileAndSave(begun);
  const last = begun.isDeleted ? begun.status : drain.status;
  await setImmediate();
  return { status: JSON.parse(JSON.stringify({ ...last, conditions: undefined })), actions, waitMs };
}
