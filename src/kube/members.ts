import type { Subject } from '../api/blocker.js';
import { PROOF_ANNOTATION } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import type { Target } from '../api/target.js';
import type { KubeClient } from './client.js';
import { type Pod, PODS, STATEFUL_SETS, type StatefulSet } from './resources.js';

/** What Kubernetes knows of a member. Its data is on a volume, so it can exist without its pod. */
export interface Member {
  namespace: string;
  name: string;
  set?: StatefulSet;
  pod?: Pod;
}

/** From `start` up to, but not including, `end`. */
export interface Ordinals {
  start: number;
  end: number;
}

export function ordinalsOf({ spec }: StatefulSet): Ordinals {
  const start = spec?.ordinals?.start ?? 0;
  return { start, end: start + (spec?.replicas ?? 1) };
}

export function parseMemberName(name: string): { setName: string; ordinal: number } | undefined {
  const [, setName, ordinal] = /^(.+)-(0|[1-9][0-9]*)$/.exec(name) ?? [];
  return setName === undefined ? undefined : { setName, ordinal: Number(ordinal) };
}

/** Whether its StatefulSet still wants it. */
export function isWanted({ name, set }: Member): boolean {
  const ordinal = parseMemberName(name)?.ordinal;
  if (!set || isTerminating(set) || ordinal === undefined) return false;
  const { start, end } = ordinalsOf(set);
  return ordinal >= start && ordinal < end;
}

export function hasProof(pod: Pod | undefined): boolean {
  return pod?.metadata.annotations?.[PROOF_ANNOTATION] !== undefined;
}

export function subjectOf({ namespace, name }: Member): Subject {
  return { kind: 'Pod', namespace, name };
}

export async function readMember(client: KubeClient, { namespace = '', name }: Target): Promise<Member> {
  const setName = parseMemberName(name)?.setName;
  if (setName === undefined) return { namespace, name };
  const [set, pod] = await Promise.all([
    client.get(STATEFUL_SETS, { namespace, name: setName }),
    client.get(PODS, { namespace, name }),
  ]);
  return { namespace, name, set, pod };
}
