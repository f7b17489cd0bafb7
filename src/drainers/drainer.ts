import type { Blocker } from '../api/blocker.js';
import type { Drain, DrainStatus, Outcome, RemovedPod } from '../api/drain.js';
import type { NotReady } from '../api/not-ready.js';
import type { KubeObject, Labels } from '../api/object.js';
import type { DrainRequest } from '../api/request.js';
import type { Settings } from '../api/settings.js';
import type { Target } from '../api/target.js';
import type { ClusterNodes } from './node/nodes.js';

/** The object that carries a target's proof: its Node, or the member's pod. */
export interface AnnotatedObject {
  object: KubeObject;
  /** It is in another cluster, where an installation of that cluster's own may annotate it too. */
  shared?: boolean;
  /** Sets the proof annotation, or removes it with null. Fails with 409 if the object has changed. */
  setProof(proof: string | null): Promise<unknown>;
}

/** How many nodes of a cluster, and of one pool in it, may be draining or drained at once. */
export interface Limits {
  cluster: number;
  pool?: number;
  /** Under countUnavailable: how much of each limit other nodes use up without a drain. */
  used?: { cluster: number; pool: number };
}

/** What was observed of a target that exists. */
export interface TargetState {
  /** The Node's UID, or that of the member's StatefulSet: the data outlives the pod. */
  uid: string;
  /** A Node's labels. */
  labels?: Labels;
  /** The policy as it applies to this target. */
  settings: Settings;
  /** Its removal is under way, so nothing may be undone. */
  leaving: boolean;
  /** It carries changes of draingate's. */
  hasOwnChanges: boolean;
  /** Somebody else has taken the drain back, as by an uncordon. The text says how. */
  revoked?: string;
  /** It may have been removed and made again since the latest request. For a target whose UID does not show that. */
  isNewerThanRequest?: boolean;
  /** Missing while a member has no pod. */
  annotated?: AnnotatedObject;
  /** It takes no new work, whoever arranged that. */
  cordoned?: boolean;
  /** When it counts as dead, if it stays as it is. */
  deadAt?: number;
  /** Set if its Ready condition is not True. */
  notReady?: NotReady;
  /** It counts as dead as soon as all its pods have been evicted, since nothing will confirm that they have stopped. */
  deadOnceEvicted?: boolean;
  /**
   * Set once its remover cannot turn back: when that must have it, drained or not, or Infinity. It is the drain's
   * deadline, and ends its wait in the queue.
   */
  handOverAt?: number;
  /** It has volumes to wait for. */
  hasVolumes?: boolean;
  /** How long its Machine waits for those. */
  volumeTimeout?: string;
  /** The limits of its queue, as they are at the time of the call. */
  limits?: () => Limits;
  /** Cordons it and sets the proof annotation in one write. Offered only where a watch would find a write left over. */
  cordonWithProof?: (proof: string) => Promise<AnnotatedObject>;
}

export interface TargetListener {
  /** A target has changed, with or without a Drain. `hasOwnChanges` says that it carries changes of draingate's. */
  changed(target: Target, hasOwnChanges: boolean): void;
  limitsChanged(): void;
}

export interface Progress {
  /** Such as "3 pods left". The same state gives the same text. */
  message: string;
  blockers: Blocker[];
}

/** What a drainer finds out in the course of a drain. After a restart it can find it out again. */
export type StepResults = Pick<
  DrainStatus,
  'podsAtCordon' | 'landedPods' | 'retryPods' | 'warnings' | 'moreWarnings' | 'removedPods' | 'moreRemovedPods'
>;

/** One step of a drain. After a restart, another task takes over from what the cluster holds. */
export interface DrainTask {
  /** The Drain as last seen, with the deadline that is now in force. */
  drain(): Drain;
  /** The Drains of the other victims of the same request. */
  siblings(): Drain[];
  /** Resolves when the other nodes that the same scale-down or command has yet to drain are tainted. */
  taintOthers(): Promise<void>;
  report(progress: Progress): void;
  /** Has the Drain's next status include this. */
  note(results: StepResults): void;
  /** Stores something on the Drain before the change that it announces is made. Rejects if the attempt is over. */
  record(change: Pick<DrainStatus, 'backend' | 'surgedPods' | 'notices'>): Promise<void>;
  /** Aborts at the deadline, on a cancellation, and when this replica stops coordinating. */
  signal: AbortSignal;
}

export interface Verification {
  /** Empty when the live condition of the outcome holds. */
  blockers: Blocker[];
  /** The target's UID, from the same read; missing if the target is gone. */
  uid?: string;
  annotated?: AnnotatedObject;
  /** What a new proof must record for its later checks, and a message if the outcome's own would not be true. */
  evidence?: Pick<DrainStatus, 'excusedPods' | 'podsAtCordon' | 'landedPods' | 'message'>;
}

/** Drains with the same key wait for each other. */
export interface QueueRef {
  key: string;
  /** The victims of one request start together and exclude all others. Without it, `Limits` decide. */
  oneRequestAtATime?: boolean;
}

/** How one kind of target is emptied. Any method may throw, and a BlockedError explains itself on the Drain. */
export interface Drainer {
  /** How often the proof is checked, and a target that no watch covers is read. */
  readonly pollMs: number;
  /** How long an undo waits after the proof has been withdrawn, for a removal that was allowed just before. */
  readonly undoDelayMs: number;
  /** Missing if the targets are not watched. */
  subscribe?(listener: TargetListener): void;
  queueOf(drain: Drain): QueueRef;
  /** Nothing if the target is gone. Unreachable is not absent: that throws. Unless `live`, a cache may answer. */
  observe(drain: Drain, live?: boolean): Promise<TargetState | undefined>;
  /** Whether the target has nothing left to move. `known` is the target's object, if the caller has just read it. */
  isEmpty(target: Target, known?: KubeObject): Promise<boolean>;

  /** The steps of a drain, as far as the target has them. Each resolves when it is done, and rejects when its task is aborted. */
  cordon?(task: DrainTask): Promise<void>;
  evict(task: DrainTask): Promise<void>;
  waitForVolumes?(task: DrainTask): Promise<void>;

  /** Prepares the target for a proof without those steps. For Forced, this deletes the pods, and tells of each. */
  prepareProof?(drain: Drain, outcome: Outcome, deleted: (pod: RemovedPod) => void): Promise<void>;
  /**
   * The live condition of an outcome: for the proof of a Drain that is Drained, and otherwise for a new proof.
   * `request` is one that would use the proof, and that the Drain may not know yet.
   */
  verify(drain: Drain, outcome: Outcome, known?: KubeObject, request?: DrainRequest): Promise<Verification>;
  /** Whether reads alone show that what a failed attempt ended on has gone. */
  blockersCleared(drain: Drain): Promise<boolean>;
  /** Removes every change of draingate's, the proof included, and no one else's. It can be repeated. */
  undo(drain: Drain): Promise<void>;
}

export type Drainers = Record<Target['kind'], Drainer> & { Node: { nodes: ClusterNodes } };
