import type { Drain } from '../api/drain.js';
import { PIN_VALUE, PROOF_ANNOTATION } from '../api/names.js';
import { isTerminating, type KubeObject } from '../api/object.js';
import { formatProof, readProof } from '../api/proof.js';
import type { MachineRef } from '../api/request.js';
import type { Holder } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import { patchVictim } from '../kube/patch-victim.js';
import { type Machine, machinesOf } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';

/** Nothing if that very Machine is gone. Its version may have been retired since the request. */
export async function readMachine(client: KubeClient, ref: MachineRef | undefined): Promise<Machine | undefined> {
  if (!ref) return undefined;
  let machine = await client.get(machinesOf(ref.apiVersion), ref);
  const served = machine ? undefined : await client.preferredVersion(providerOf(ref.apiVersion).group);
  if (served && served !== ref.apiVersion) machine = await client.get(machinesOf(served), ref);
  return machine?.metadata.uid === ref.uid ? { apiVersion: ref.apiVersion, ...machine } : undefined;
}

/** The proof annotation that an object should get: text to set, null to remove, or nothing to change. */
function proofChange({ metadata, status = {} }: Drain, object: KubeObject): string | null | undefined {
  const { phase, outcome, finishTime, goneTime } = status;
  if (phase !== 'Drained' || goneTime || !outcome || !finishTime) {
    return readProof(object)?.drain === metadata.name ? null : undefined;
  }
  const proof = formatProof({ uid: object.metadata.uid, drain: metadata.name, outcome, time: finishTime });
  return object.metadata.annotations?.[PROOF_ANNOTATION] === proof ? undefined : proof;
}

export function needsProof(drain: Drain, object: KubeObject | undefined): boolean {
  return object !== undefined && typeof proofChange(drain, object) === 'string';
}

/** Makes the proof on a Node or pod agree with the Drain. */
export async function markHolder(drain: Drain, holder: Holder | undefined): Promise<void> {
  const proof = holder && proofChange(drain, holder.object);
  if (proof !== undefined) await holder?.stamp(proof);
}

function hasOurPin({ apiVersion = '', metadata }: Machine): boolean {
  return metadata.annotations?.[providerOf(apiVersion).pinAnnotation] === PIN_VALUE;
}

/** Makes the proof and the pin on a Machine agree with the Drain. Other people's pins are never touched. */
export async function markMachine(
  client: KubeClient,
  drain: Drain,
  machine: Machine | undefined,
  pinned: boolean,
): Promise<void> {
  if (!machine) return;
  const { apiVersion = '' } = machine;
  const provider = providerOf(apiVersion);
  const removable = hasOurPin(machine) && !isTerminating(machine);
  const pin = pinned ? (provider.isPinned(machine) ? undefined : PIN_VALUE) : removable ? null : undefined;
  const proof = proofChange(drain, machine);
  if (pin === undefined && proof === undefined) return;
  const annotations = { [provider.pinAnnotation]: pin, [PROOF_ANNOTATION]: proof };
  await patchVictim(client, 'Machine', machinesOf(apiVersion), machine, { metadata: { annotations } });
}
