// A proof is issued in two parts: the annotations here, and then the Drain's status. An annotation without that status
// is worthless, and whoever sees the phase Drained can rely on the annotations.
import type { Blocker } from '../api/blocker.js';
import { type Drain, type DrainStatus, isDrained, type Outcome } from '../api/drain.js';
import { PROOF_ANNOTATION } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { formatProof, hasForeignProof, hasOwnProof } from '../api/proof.js';
import { timestamp } from '../api/time.js';
import type { AnnotatedObject, Drainer, TargetState } from '../drainers/drainer.js';
import { retryConflicts } from '../kube/client.js';
import type { Clock } from '../kube/clock.js';
import { excludeChange, type MachineAnnotations, type Machines, pinChange } from '../providers/machines.js';
import type { Machine } from '../providers/provider.js';

export interface IssueDeps {
  drainer: Drainer;
  machines: Machines;
  clock: Clock;
}

/** What the Drain's status must say for the annotations to count. */
export type IssuedProof = Pick<
  DrainStatus,
  'finishTime' | 'proofUids' | 'excusedPods' | 'podsAtCordon' | 'landedPods' | 'message'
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

/** The objects that carry a Drain's proof. */
export interface ProofObjects {
  annotated?: AnnotatedObject;
  machine?: Machine;
}

/**
 * A Node has room for one proof, and its own cluster's installation needs it to let the Node go. So an installation in
 * a management cluster leaves that proof in place, and relies on the one on the Machine.
 */
export function yieldsToOtherInstallation({ metadata }: Drain, { object, shared }: AnnotatedObject): boolean {
  return shared === true && hasForeignProof(object, metadata.name);
}

/** Text to set, null to remove the annotation, or nothing if it is right as it is. */
export function proofChange(drain: Drain, object: KubeObject): string | null | undefined {
  const { name } = drain.metadata;
  const { outcome, finishTime } = drain.status ?? {};
  if (!isDrained(drain) || !outcome || !finishTime) return hasOwnProof(object, name) ? null : undefined;
  const proof = formatProof({ uid: object.metadata.uid, drain: name, outcome, time: finishTime });
  return object.metadata.annotations?.[PROOF_ANNOTATION] === proof ? undefined : proof;
}

function targetChange(drain: Drain, annotated: AnnotatedObject | undefined): string | null | undefined {
  return annotated && !yieldsToOtherInstallation(drain, annotated) ? proofChange(drain, annotated.object) : undefined;
}

/** A proof that leaves pods behind has spent the timeout. The Machine's controller would wait for them all over again. */
function machineChanges(drain: Drain, machine: Machine, pinned: boolean): MachineAnnotations {
  const leavesPods = isDrained(drain) && drain.status?.outcome !== 'Complete';
  return {
    proof: proofChange(drain, machine),
    pin: pinChange(machine, pinned),
    exclude: excludeChange(machine, leavesPods),
  };
}

export function annotationsAreCurrent(drain: Drain, { annotated, machine }: ProofObjects, pinned: boolean): boolean {
  const onMachine = machine ? Object.values(machineChanges(drain, machine, pinned)) : [];
  return [targetChange(drain, annotated), ...onMachine].every((change) => change === undefined);
}

/** Makes the proof on the target, and draingate's annotations on its Machine, agree with the Drain. */
export async function writeAnnotations(
  machines: Machines,
  drain: Drain,
  { annotated, machine }: ProofObjects,
  pinned: boolean,
): Promise<void> {
  const proof = targetChange(drain, annotated);
  if (proof !== undefined) await annotated?.setProof(proof);
  if (!machine) return;
  await machines.annotate(machine, machineChanges(drain, machine, pinned));
}

export function uidsOf({ annotated, machine }: ProofObjects): string[] {
  return [annotated?.object, machine].flatMap((object) => object?.metadata.uid ?? []);
}
