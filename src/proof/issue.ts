// A proof is issued in two parts: the annotations here, and then the Drain's status. An annotation without that status
// is worthless, and whoever sees the phase Drained can rely on the annotations.
import type { Blocker } from '../api/blocker.js';
import type { Drain, DrainStatus, Outcome } from '../api/drain.js';
import { formatProof } from '../api/proof.js';
import { timestamp } from '../api/time.js';
import type { Drainer, TargetState } from '../drainers/drainer.js';
import { retryConflicts } from '../kube/client.js';
import type { Clock } from '../kube/clock.js';
import type { Machines } from '../providers/machines.js';
import { uidsOf, writeAnnotations } from './annotations.js';

export interface IssueDeps {
  drainer: Drainer;
  machines: Machines;
  clock: Clock;
}

/** What the Drain's status must say for the annotations to count. */
export type IssuedProof = Pick<
  DrainStatus,
  'finishTime' | 'proofUids' | 'excusedPods' | 'podsAtCordon' | 'landedPods'
> & {
  outcome: Outcome;
};

export type IssueResult = { proof: IssuedProof; blockers?: undefined } | { proof?: undefined; blockers: Blocker[] };

/** Annotates the target and its Machine if the outcome's live condition holds, and otherwise says why it does not. */
export function issueProof(deps: IssueDeps, drain: Drain, outcome: Outcome, pinned: boolean): Promise<IssueResult> {
  const { drainer, machines, clock } = deps;
  return retryConflicts(async () => {
    const finishTime = timestamp(clock.now());
    const [{ blockers, uid, annotated, evidence }, machine] = await Promise.all([
      drainer.verify(drain, outcome),
      machines.read(drain.status?.machine),
    ]);
    if (blockers.length > 0) return { blockers };
    if (uid !== drain.status?.uid) throw new Error('the target has been replaced');
    const proof = { outcome, finishTime, proofUids: uidsOf({ annotated, machine }), ...evidence };
    const drained: Drain = { ...drain, status: { ...drain.status, ...proof, phase: 'Drained' } };
    await writeAnnotations(machines, drained, { annotated, machine }, pinned);
    return { proof };
  });
}

/**
 * For a target that the gate has just found empty: cordons and annotates it in one write, and then checks that it is
 * still empty. If it is not, the caller must undo that write.
 */
export async function cordonAndIssueProof(
  { drainer, clock }: IssueDeps,
  drain: Drain,
  { uid, cordonWithProof }: TargetState,
): Promise<IssueResult> {
  const [outcome, finishTime] = ['Complete' as const, timestamp(clock.now())];
  const annotated = await cordonWithProof?.(
    formatProof({ uid, drain: drain.metadata.name, outcome, time: finishTime }),
  );
  const { blockers, evidence } = await drainer.verify(drain, outcome, annotated?.object);
  if (blockers.length > 0) return { blockers };
  return { proof: { outcome, finishTime, proofUids: uidsOf({ annotated }), ...evidence } };
}
