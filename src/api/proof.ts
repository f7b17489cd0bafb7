import { z } from 'zod';
import type { Drain } from './drain.js';
import { PROOF_ANNOTATION } from './names.js';
import { type KubeObject, readAnnotation } from './object.js';

const proof = z.object({
  version: z.literal(1),
  uid: z.string(),
  drain: z.string(),
  outcome: z.string(),
  time: z.string(),
});
export type Proof = z.infer<typeof proof>;

export function formatProof({ uid, drain, outcome, time }: Omit<Proof, 'version'>): string {
  return JSON.stringify({ version: 1, uid, drain, outcome, time } satisfies Proof);
}

/** With null, it removes the annotation. */
export function proofPatch(proof: string | null): { metadata: { annotations: Record<string, string | null> } } {
  return { metadata: { annotations: { [PROOF_ANNOTATION]: proof } } };
}

export function readProof(object: KubeObject): Proof | undefined {
  return readAnnotation(object, PROOF_ANNOTATION, proof);
}

/** Whether the object carries a proof in the name of this Drain, valid or not. Only such a proof is ours to remove. */
export function hasOwnProof(object: KubeObject, drainName: string): boolean {
  return readProof(object)?.drain === drainName;
}

/** Whether the object carries a proof that another installation issued for it. */
export function hasForeignProof(object: KubeObject, drainName: string): boolean {
  const carried = readProof(object);
  return carried?.uid === object.metadata.uid && carried.drain !== drainName;
}

/** Whether the object carries the very proof that the Drain's status says it was given. */
export function vouchesFor({ metadata, status = {} }: Drain, object: KubeObject): boolean {
  const carried = readProof(object);
  return (
    status.phase === 'Drained' &&
    carried?.uid === object.metadata.uid &&
    carried.drain === metadata.name &&
    carried.outcome === status.outcome &&
    carried.time === status.finishTime &&
    (status.proofUids ?? []).includes(carried.uid)
  );
}
