import pLimit from 'p-limit';
import { type Blocker, blockerFor } from '../api/blocker.js';
import { type Drain, isDrained, type Outcome } from '../api/drain.js';
import { drainName } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { vouchesFor } from '../api/proof.js';
import type { Target } from '../api/target.js';
import type { Drainers } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import { DRAINS } from '../kube/resources.js';
import { yieldsToOtherInstallation } from './issue.js';

/** Enough for the members of one request to share their reads of a cluster. */
const CONCURRENT_CHECKS = 32;

/** What a request would remove, as it was read for that request. */
export interface ProofSubject {
  target: Target;
  request: { uid?: string };
  object?: KubeObject;
  /** Its Machine, which must carry the proof too. */
  machine?: KubeObject;
  /** Its owner has yet to be told to remove this Machine and not another. */
  unpinned?: boolean;
}

export type ProofCheck =
  | { valid: true }
  /** `problem` says what is wrong with the proof of a Drain that is Drained. */
  | { valid: false; problem?: string; blockers?: Blocker[] };

async function checkProof(subject: ProofSubject, drain: Drain | undefined, drainers: Drainers): Promise<ProofCheck> {
  const { outcome, uid } = drain?.status ?? {};
  if (!drain || !isDrained(drain) || uid === undefined || uid !== subject.request.uid) return { valid: false };
  const live = await drainers[subject.target.kind].verify(drain, outcome as Outcome, subject.object);
  if (live.blockers.length > 0) return { valid: false, problem: 'its proof no longer holds', blockers: live.blockers };
  if (live.uid !== uid) return { valid: false, problem: 'it has been replaced' };

  // A member that has no pod has nothing to carry a proof. The Drain and the live read speak for it.
  const annotated = live.annotated && !yieldsToOtherInstallation(drain, live.annotated) ? live.annotated : undefined;
  const objects = [annotated?.object, subject.machine].filter((object) => object !== undefined);
  if (!objects.every((object) => vouchesFor(drain, object))) {
    return { valid: false, problem: 'it does not carry the proof that its Drain issued' };
  }
  return subject.unpinned ? { valid: false, problem: 'its Machine is not pinned yet' } : { valid: true };
}

function uncheckable(error: unknown, { target }: ProofSubject): ProofCheck {
  return { valid: false, problem: 'its proof could not be checked', blockers: [blockerFor(error, target)] };
}

/** Whether each subject may go now, from live reads only. An error means that it may not. */
export async function checkProofs(
  subjects: readonly ProofSubject[],
  { client, drainers }: { client: KubeClient; drainers: Drainers },
): Promise<ProofCheck[]> {
  let drains: Map<string, Drain>;
  try {
    drains = await client.getMany(
      DRAINS,
      subjects.map(({ target }) => drainName(target)),
    );
  } catch (error) {
    return subjects.map((subject) => uncheckable(error, subject));
  }
  return pLimit(CONCURRENT_CHECKS).map(subjects, (subject) =>
    checkProof(subject, drains.get(drainName(subject.target)), drainers).catch((error: unknown) =>
      uncheckable(error, subject),
    ),
  );
}
