import type { Drain } from '../api/drain.js';
import { isTerminating } from '../api/object.js';
import type { Drainers } from '../drainers/drainer.js';
import { type KubeClient, retryConflicts } from '../kube/client.js';
import { markMachine, readMachine } from './marks.js';

/**
 * Removes the pin, the proofs and whatever the drainer changed. It can be repeated. Returns false, having changed
 * nothing, while the Machine is terminating.
 */
export async function undoDrain(drain: Drain, deps: { client: KubeClient; drainers: Drainers }): Promise<boolean> {
  const unproved: Drain = { ...drain, status: { ...drain.status, phase: 'Cancelled' } };
  const stays = await retryConflicts(async () => {
    const machine = await readMachine(deps.client, drain.status?.machine);
    if (isTerminating(machine)) return false;
    await markMachine(deps.client, unproved, machine, false);
    return true;
  });
  if (stays) await deps.drainers[drain.spec.target.kind].undo(drain);
  return stays;
}
