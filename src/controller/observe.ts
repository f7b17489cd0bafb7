// Reads what is true now of a Drain's target, its Machine and whatever holds them.
import { type Blocker, blockerFor } from '../api/blocker.js';
import { type Drain, isActive } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { type DrainPause, pauseOf } from '../api/pause.js';
import type { Policy } from '../api/policy.js';
import { hasOwnProof } from '../api/proof.js';
import type { CauseReason } from '../api/request.js';
import type { TargetState } from '../drainers/drainer.js';
import { groupOf, hasOurPin, isClusterGone } from '../providers/machines.js';
import type { Machine } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import { isPending, machineOf, requestOf } from '../requests/record.js';
import type { ScaleDownState } from '../requests/scale-downs.js';
import type { ControllerDeps } from './deps.js';
import { isLeaving, newCommand } from './reasons.js';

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
  hasOwnChanges: boolean;
}

/** What one read of the cluster showed. */
export interface ClusterState {
  /** Missing if the target is gone. With an `error`, a missing target or Machine says nothing. */
  target?: TargetState;
  machine?: MachineState;
  /** The UID of the Machine that was looked for. */
  machineUid?: string;
  /** Read for a request that had a cause: why the Machine's controller wants it deleted now, or 'None'. */
  cause?: CauseReason | 'None';
  /** Says so if the Cluster of the target or its Machine is paused. */
  clusterPaused?: string;
  /** The DrainPause that holds the target. */
  pause?: DrainPause;
  /** When any DrainPause next begins or ends. */
  pausesChangeAt?: number;
  /** The target's cluster has been deleted, so nothing there can or need be undone. */
  clusterGone?: boolean;
  /** What could not be read, or what this reconciliation failed to do. */
  error?: Blocker;
  /** The `error` is of something that this reconciliation tried to do. */
  actionFailed?: boolean;
  /** No cache was used. */
  live: boolean;
}

export interface Observed extends ClusterState {
  policy: Policy;
  scaleDown?: ScaleDownState;
}

type Deps = Pick<ControllerDeps, 'client' | 'drainers' | 'machines' | 'drainsOfMachine'>;

/** A Drain that is only history, or is wrongly named, needs no look at the cluster. */
function needsNoReads(drain: Drain): boolean {
  const { metadata, spec, status = {} } = drain;
  if (metadata.name !== drainName(spec.target)) return true;
  return status.goneTime !== undefined && !status.held && !isPending(status) && !newCommand(drain);
}

async function observeMachine(drain: Drain, live: boolean, deps: Deps): Promise<MachineState | undefined> {
  const { machines, drainsOfMachine } = deps;
  const ref = machineOf(drain.status ?? {});
  const object = await (live ? machines.read(ref) : machines.get(ref));
  if (!ref || !object) return undefined;
  const { name } = drain.metadata;
  const provider = providerOf(ref.apiVersion);
  const isUsedByAnother = drainsOfMachine(ref.uid).some((other) => other.metadata.name !== name && isActive(other));
  return {
    object,
    timeout: await machines.drainTimeout(object, live),
    needsPin: !provider.breaksTiesByName,
    excluded: provider.passOf(object)?.message,
    group: groupOf(ref.apiVersion, object),
    hasOwnChanges: !isUsedByAnother && (hasOwnProof(object, name) || hasOurPin(object)),
  };
}

/** Reads what is true now of a Drain's target and its Machine. Unless `live`, caches may answer. It never throws. */
export async function observe(drain: Drain, live: boolean, deps: Deps): Promise<ClusterState> {
  const base = { live, machineUid: machineOf(drain.status ?? {})?.uid };
  if (needsNoReads(drain)) return base;
  const subject = drain.spec.target;
  const [target, machine] = await Promise.allSettled([
    deps.drainers[subject.kind].observe(drain, live),
    observeMachine(drain, live, deps),
  ]);
  // Half of the picture would mislead: the Machine's timeout wins over the settings of the node's pool.
  if (machine.status === 'rejected') return { ...base, error: blockerFor(machine.reason, subject) };
  if (target.status === 'fulfilled') return { ...base, target: target.value, machine: machine.value };

  const error = blockerFor(target.reason, subject);
  const clusterGone = !machine.value && (await isClusterGone(deps.client, drain, error).catch(() => false));
  return clusterGone ? { ...base, clusterGone } : { ...base, machine: machine.value, error };
}

/** An attempt is under way or may begin. An undo must not depend on what is read only for those. */
function mayDrain(drain: Drain): boolean {
  const { status = {} } = drain;
  if (isActive(drain)) return true;
  const mayBeRetried = status.phase === 'Failed' && requestOf(status)?.cause !== undefined;
  return !status.held && (!status.phase || isPending(status) || newCommand(drain) === 'Start' || mayBeRetried);
}

/** What the Machine's controller wants now: whether it would still delete the Machine, and whether it has been paused. */
async function observeController(
  { spec, status }: Drain,
  { machine, target, live }: ClusterState,
  { causes, pauses }: ControllerDeps,
): Promise<Pick<ClusterState, 'cause' | 'clusterPaused'>> {
  const recorded = status?.lastRequest?.cause;
  const apiVersion = machine?.object.apiVersion;
  const cluster = spec.target.cluster ?? (machine && providerOf(apiVersion ?? '').clusterOf(machine.object));
  const [cause, clusterPaused] = await Promise.all([
    recorded && machine && causes.of(machine.object, live),
    pauses.describe(cluster, live, apiVersion),
  ]);
  const isStillNotReady = machine && recorded?.reason === 'NodeNotReady' && target?.notReady;
  return { clusterPaused, cause: recorded && (cause ?? (isStillNotReady ? 'NodeNotReady' : 'None')) };
}

/** `observe`, with what the Machine's controller wants and any DrainPause. It never throws. */
export async function observeAll(drain: Drain, live: boolean, deps: ControllerDeps): Promise<ClusterState> {
  const state = await observe(drain, live, deps);
  const labels = state.target ? state.target.labels : 'Unknown';
  state.pausesChangeAt = deps.drainPauses.changesAt();
  state.pause = pauseOf(deps.drainPauses.inForce(), labels);
  try {
    // A deadline cannot be taken back, so a running drain does not rely on the cache to say that there is no pause.
    if (live && !state.pause && isActive(drain) && drain.status?.phase === 'Draining')
      state.pause = pauseOf(await deps.drainPauses.readInForce(), labels);
    const needsController = state.target && mayDrain(drain) && !isLeaving(state);
    return needsController ? { ...state, ...(await observeController(drain, state, deps)) } : state;
  } catch (error) {
    return { ...state, error: state.error ?? blockerFor(error, drain.spec.target) };
  }
}
