// Which proof annotation an object should carry, given its Drain.
import { type Drain, isDrained } from '../api/drain.js';
import { PROOF_ANNOTATION } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { formatProof, hasForeignProof, hasOwnProof } from '../api/proof.js';
import type { AnnotatedObject } from '../drainers/drainer.js';
import { excludeChange, type MachineAnnotations, type Machines, pinChange } from '../providers/machines.js';
import type { Machine } from '../providers/provider.js';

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
