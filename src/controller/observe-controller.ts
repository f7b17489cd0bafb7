// What a Machine's controller wants now: whether it would still delete the Machine, and whether it has been paused.
import { blockerFor } from '../api/blocker.js';
import { type Drain, isActive } from '../api/drain.js';
import { providerOf } from '../providers/registry.js';
import { isPending, requestOf } from '../requests/record.js';
import type { ClusterState } from './observed.js';
import type { ControllerDeps } from './deps.js';
import { isLeaving, newCommand } from './reasons.js';

type Deps = Pick<ControllerDeps, 'causes' | 'pauses'>;

/** An attempt is under way or may begin. An undo must not depend on these reads. */
function mayDrain(drain: Drain): boolean {
  const { status = {} } = drain;
  if (isActive(drain)) return true;
  const mayBeRetried = status.phase === 'Failed' && requestOf(status)?.cause !== undefined;
  return !status.held && (!status.phase || isPending(status) || newCommand(drain) === 'Start' || mayBeRetried);
}

async function readCause(drain: Drain, state: ClusterState, { causes }: Deps): Promise<ClusterState['cause']> {
  const { machine, target, live } = state;
  const recorded = drain.status?.lastRequest?.cause;
  if (!recorded) return undefined;
  if (!machine) return 'None';
  const stillNotReady = recorded.reason === 'NodeNotReady' && target?.notReady;
  return (await causes.of(machine.object, live)) ?? (stillNotReady ? 'NodeNotReady' : 'None');
}

function readPause({ spec }: Drain, { machine, live }: ClusterState, { pauses }: Deps): Promise<string | undefined> {
  const apiVersion = machine?.object.apiVersion;
  const ofMachine = machine && providerOf(apiVersion ?? '').clusterOf(machine.object);
  return pauses.describe(spec.target.cluster ?? ofMachine, live, apiVersion);
}

/** Adds to what `observe` found. It never throws. */
export async function observeController(drain: Drain, state: ClusterState, deps: Deps): Promise<ClusterState> {
  if (!state.target || !mayDrain(drain) || isLeaving(state)) return state;
  try {
    const [cause, paused] = await Promise.all([readCause(drain, state, deps), readPause(drain, state, deps)]);
    return { ...state, cause, paused };
  } catch (error) {
    return { ...state, error: blockerFor(error, drain.spec.target) };
  }
}
