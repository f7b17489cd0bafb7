import type { Drain } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { hasOwnProof } from '../api/proof.js';
import type { Target } from '../api/target.js';
import { retryConflicts } from '../kube/client.js';
import { hasUndoAnnotation, rejectLateWrites } from '../kube/late-writes.js';
import { DRAINS } from '../kube/resources.js';
import { isBeingRemoved, pinChange } from '../providers/machines.js';
import { machinesOf } from '../providers/provider.js';
import { machineOf } from '../requests/record.js';
import type { ControllerDeps } from './deps.js';
import { isLeaving } from './reasons.js';
import type { DrainScope } from './scope.js';

/**
 * Removes the pin, the proofs and whatever the drainer changed. It can be repeated. Returns false, having changed
 * nothing, while the Machine is being removed.
 */
export async function undoDrain(
  drain: Drain,
  deps: Pick<ControllerDeps, 'client' | 'machines' | 'drainers'>,
): Promise<boolean> {
  const { client, machines, drainers } = deps;
  const { metadata, spec, status = {} } = drain;
  const machineStays = await retryConflicts(async () => {
    const machine = await machines.read(status.held ? status.machine : machineOf(status));
    if (!machine) return true;
    if (isBeingRemoved(machine)) return false;
    const proof = hasOwnProof(machine, metadata.name) ? null : undefined;
    const changed = await machines.annotate(machine, { proof, pin: pinChange(machine, false) });
    if (!changed && (status.held || hasUndoAnnotation(machine)))
      await rejectLateWrites(client, machinesOf(machine.apiVersion ?? ''), machine);
    return true;
  });
  if (machineStays) await drainers[spec.target.kind].undo(drain);
  return machineStays;
}

/** A Drain whose finalizer was stripped, or a write that landed after its undo, leaves changes that no Drain records. */
export async function undoOrphanedChanges(target: Target, { client, drainers }: ControllerDeps): Promise<void> {
  const drainer = drainers[target.kind];
  if (!drainer.subscribe) return;
  const standIn = { metadata: { name: drainName(target) }, spec: { target } } as Drain;
  // A target that cannot be read now is announced by its watch when it can.
  const state = await drainer.observe(standIn).catch(() => undefined);
  if (state?.hasOwnChanges && !state.leaving && !(await client.get(DRAINS, standIn.metadata)))
    await drainer.undo(standIn);
}

/** Takes back draingate's changes, if it has made any. Returns how long to wait, or nothing if the reconciliation may go on. */
export async function undoIfNeeded(scope: DrainScope): Promise<number | undefined> {
  if (!needsUndo(scope)) return undefined;
  const delayMs = scope.status.goneTime ? 0 : scope.drainer.undoDelayMs - scope.msSince('proofWithdrawn');
  if (delayMs > 0) return delayMs;
  // Storing the status withdraws the proof, which must come before the target is given back.
  await scope.save();
  // Nothing is undone if the Machine turns out to be terminating.
  if (!(await undoDrain(scope.drain, scope.deps))) return undefined;
  scope.update({ held: undefined, backend: undefined, surgedPods: undefined, notices: undefined });
  return 0;
}

export function needsUndo({ status, observed }: DrainScope): boolean {
  const { target, machine, error, clusterGone } = observed;
  const hasChanges = Boolean(status.held || target?.hasOwnChanges || machine?.hasOwnChanges);
  return hasChanges && !error && !clusterGone && !isLeaving(observed);
}
