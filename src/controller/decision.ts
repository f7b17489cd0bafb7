// What goes into the reconciler, and what comes out of it.
import type { Blocker } from '../api/blocker.js';
import type { DrainStatus, Outcome } from '../api/drain.js';
import type { DrainPause } from '../api/pause.js';
import type { Policy } from '../api/policy.js';
import type { CauseReason } from '../api/request.js';
import type { Findings, TargetState, Terms, Verification } from '../drainers/drainer.js';
import type { IssueResult } from '../proof/issue.js';
import type { Machine } from '../providers/provider.js';
import type { ScaleDownState } from '../requests/scale-downs.js';
import type { QueuePosition } from './queue-order.js';

export interface MachineState {
  object: Machine;
  /** Its own drain timeout, or its NodePool's. */
  timeout?: string;
  /** Its set chooses among equal Machines by chance, unless one is pinned. */
  needsPin: boolean;
  /** Why it must not be drained, if it says so. */
  excluded?: string;
  /** Its owner. */
  group?: string;
  /** It carries this Drain's proof or a pin of draingate's, and no other Drain is using it. */
  marked: boolean;
}

/** What one look at the cluster showed. */
export interface ClusterState {
  /** Missing if the target is gone. With an `error`, a missing target or Machine says nothing. */
  target?: TargetState;
  machine?: MachineState;
  /** The UID of the Machine that was looked for. */
  machineUid?: string;
  /** Read for a request that had a cause: why the Machine's controller wants it deleted now, or 'None'. */
  cause?: CauseReason | 'None';
  /** Says so if the Cluster of the target or its Machine is paused. */
  paused?: string;
  /** The DrainPause that holds the target. */
  pause?: DrainPause;
  /** The target's cluster has been deleted, so nothing there can or need be undone. */
  clusterGone?: boolean;
  /** What could not be read, or what the last action failed with. */
  error?: Blocker;
  /** The `error` is that of an action. */
  actionFailed?: boolean;
  /** No cache was used. */
  live: boolean;
}

/** The steps that take time, and so run in the background. */
export type Step = 'Cordon' | 'Evict' | 'WaitForVolumes';

export interface StepsState {
  done: readonly Step[];
  progress?: Pick<DrainStatus, 'message' | 'blockers' | 'moreBlockers'>;
  findings: Findings;
  /** How long ago `StopSteps` stopped them. */
  stoppedForMs?: number;
}

/** What the actions of this pass have returned so far. */
export interface Results {
  position?: QueuePosition;
  isEmpty?: boolean;
  blockersCleared?: boolean;
  /** The refusal that the target's removal would meet for its local data, or false. */
  localData?: string | false;
  verification?: Verification;
  annotated?: boolean;
  woken?: boolean;
  prepared?: boolean;
  proofs?: Partial<Record<Outcome, IssueResult>>;
  /** False if the Machine turned out to be terminating, so that nothing was undone. */
  undone?: boolean;
  /** The Drain was deleted, or its finalizer removed. */
  deleted?: boolean;
}

export interface Observed extends ClusterState {
  policy: Policy;
  scaleDown?: ScaleDownState;
  /** The sequence number for whatever happens now. */
  sequence: number;
  drainer: { pollMs: number; undoDelayMs: number; isWatched: boolean };
  steps: StepsState;
  /** By this process's monotonic clock. Infinity for what it has never seen happen. */
  msSince: { emptyCheck: number; blockerCheck: number; proofCheck: number; proofWithdrawn: number };
  results: Results;
}

export type Action =
  /** Reads. They change nothing. */
  | { type: 'ReadLive' | 'AskQueue' | 'CheckBlockers' | 'CheckLocalData' }
  /** With `mayFail`, a read that fails shows a target that is not empty, and is no error of the pass. */
  | { type: 'CheckEmpty'; mayFail?: boolean }
  | { type: 'Verify'; outcome: Outcome; live: boolean; mayFail?: boolean }
  /** Makes the annotations on the target and its Machine agree with the Drain. */
  | { type: 'Annotate'; pinned: boolean }
  /** Writes to the Machine, which makes its set's controller ask again whatever its back-off. */
  | { type: 'WakeController' }
  /** Keeps a step running, and ends the pass. */
  | { type: 'RunStep'; step: Step; terms: Terms }
  | { type: 'StopSteps' }
  | { type: 'PrepareProof'; outcome: Outcome }
  | { type: 'WriteProof'; outcome: Outcome; pinned: boolean }
  | { type: 'CordonAndWriteProof' }
  | { type: 'Undo' | 'AddFinalizer' | 'RemoveFinalizer' | 'DeleteDrain' };

/** With an action, the reconciler is called again with its result. With `requeueAfterMs`, the pass is over. */
export interface Decision {
  status: DrainStatus;
  action?: Action;
  /** The next pass comes after this long, or as soon as something changes. */
  requeueAfterMs?: number;
}
