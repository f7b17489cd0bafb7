// What the coordinator knows of one Drain's surroundings when it decides.
import type { Blocker } from '../api/blocker.js';
import type { DrainPause } from '../api/pause.js';
import type { Policy } from '../api/policy.js';
import type { CauseReason } from '../api/request.js';
import type { TargetState } from '../drainers/drainer.js';
import type { Machine } from '../providers/provider.js';
import type { ScaleDownState } from '../requests/scale-downs.js';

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
  /** What could not be read, or what this pass failed to do. */
  error?: Blocker;
  /** The `error` is of something that this pass tried to do. */
  actionFailed?: boolean;
  /** No cache was used. */
  live: boolean;
}

export interface Observed extends ClusterState {
  policy: Policy;
  scaleDown?: ScaleDownState;
}
