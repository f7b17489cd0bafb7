import pLimit from 'p-limit';
import { type Blocker, blockerFor } from '../api/blocker.js';
import { type Drain, isDrained, type Outcome } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { vouchesFor } from '../api/proof.js';
import type { Drainers } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import { DRAINS } from '../kube/resources.js';
import type { Victim } from '../requests/removal.js';
import { yieldsToOtherInstallation } from './issue.js';

/** Enough for the members of one request to share their reads of a cluster. */
const CONCURRENT_CHECKS = 32;

export type ProofCheck =
  | { valid: true }
  /** `problem` says what is wrong with the proof of a Drain that is Drained. */
  | { valid: false; problem?: string; blockers?: Blocker[] };

async function checkProof(victim: Victim, drain: Drain | undefined, drainers: Drainers): Promise<ProofCheck> {
  const { outcome, uid } = drain?.status ?? {};
  if (!drain || !isDrained(drain) || uid === undefined || uid !== victim.request.uid) return { valid: false };
  const live = await drainers[victim.target.kind].verify(drain, outcome as Outcome, victim.object, victim.request);
  if (live.blockers.length > 0) return { valid: false, problem: 'its proof no longer holds', blockers: live.blockers };
  if (live.uid !== uid) return { valid: false, problem: 'it has been replaced' };

  // A member that has no pod has nothing to carry a proof. The Drain and the live read speak for it.
  const annotated = live.annotated && !yieldsToOtherInstallation(drain, live.annotated) ? live.annotated : undefined;
  const objects = [annotated?.object, victim.machine].filter((object) => object !== undefined);
  if (!objects.every((object) => vouchesFor(drain, object))) {
    return { valid: false, problem: 'it does not carry the proof that its Drain issued' };
  }
  return victim.unpinned ? { valid: false, problem: 'its Machine is not pinned yet' } : { valid: true };
}

/** Whether each victim may go now, from live reads only. An error means that it may not. */
export function checkProofs(
  victims: readonly Victim[],
  { client, drainers }: { client: KubeClient; drainers: Drainers },
): Promise<ProofCheck[]> {
  const names = victims.map(({ target }) => drainName(target));
  const reading = client.getMany(DRAINS, names);
  return pLimit(CONCURRENT_CHECKS).map(victims, async (victim) => {
    try {
      return await checkProof(victim, (await reading).get(drainName(victim.target)), drainers);
    } catch (error) {
      return { valid: false, problem: 'its proof could not be checked', blockers: [blockerFor(error, victim.target)] };
    }
  });
}
