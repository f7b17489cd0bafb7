import { type Blocker, blockerFor } from '../api/blocker.js';
import type { Drain, Outcome } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { vouchesFor } from '../api/proof.js';
import type { Drainers } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import { DRAINS } from '../kube/resources.js';
import type { Victim } from '../requests/removal.js';

export type Check =
  | { valid: true }
  /** `fault` says what is wrong with the proof of a Drain that is Drained. */
  | { valid: false; fault?: string; blockers?: Blocker[] };

async function check(victim: Victim, drain: Drain, drainers: Drainers): Promise<Check> {
  const { phase, outcome, finishTime, uid, goneTime } = drain.status ?? {};
  if (phase !== 'Drained' || !finishTime || goneTime || uid === undefined || uid !== victim.demand.uid) {
    return { valid: false };
  }
  const live = await drainers[victim.target.kind].verify(drain, outcome as Outcome, finishTime);
  if (live.blockers.length > 0) return { valid: false, fault: 'its proof no longer holds', blockers: live.blockers };
  if (live.uid !== uid) return { valid: false, fault: 'it has been replaced' };
  // A member that has no pod has nothing to carry a proof; the Drain and the live read speak for it.
  const carriers = [live.holder?.object, victim.machine].filter((carrier) => carrier !== undefined);
  if (!carriers.every((carrier) => vouchesFor(drain, carrier))) {
    return { valid: false, fault: 'it does not carry the proof that its Drain issued' };
  }
  return victim.unpinned ? { valid: false, fault: 'its Machine is not pinned yet' } : { valid: true };
}

/** Whether a victim may go now, from live reads only. An error means that it may not. */
export async function checkProof(victim: Victim, deps: { client: KubeClient; drainers: Drainers }): Promise<Check> {
  try {
    const drain = await deps.client.get(DRAINS, { name: drainName(victim.target) });
    return drain ? await check(victim, drain, deps.drainers) : { valid: false };
  } catch (error) {
    return { valid: false, fault: 'its proof could not be checked', blockers: [blockerFor(error, victim.target)] };
  }
}
