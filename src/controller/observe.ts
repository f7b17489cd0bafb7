import { blockerFor } from '../api/blocker.js';
import { type Drain, isActive } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { hasOwnProof } from '../api/proof.js';
import { groupOf, hasOurPin } from '../providers/machines.js';
import { providerOf } from '../providers/registry.js';
import { isPending, machineOf } from '../requests/record.js';
import type { ClusterState, MachineState } from './observed.js';
import type { ControllerDeps } from './deps.js';
import { observeController } from './observe-controller.js';
import { observePause } from './pauses.js';
import { newCommand } from './reasons.js';

type Deps = Pick<ControllerDeps, 'drainers' | 'machines' | 'drainsOfMachine'>;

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
    marked: !isUsedByAnother && (hasOwnProof(object, name) || hasOurPin(object)),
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
  const clusterGone = !machine.value && (await deps.machines.isClusterGone(drain, error).catch(() => false));
  return clusterGone ? { ...base, clusterGone } : { ...base, machine: machine.value, error };
}

/** The same, with what the Machine's controller wants and any DrainPause. */
export async function observeAll(drain: Drain, live: boolean, deps: ControllerDeps): Promise<ClusterState> {
  const state = await observeController(drain, await observe(drain, live, deps), deps);
  return observePause(drain, state, deps);
}
