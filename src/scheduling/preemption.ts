// Which pods the scheduler would preempt for a replacement, and whether that takes something down.
import { compareText } from '../api/text.js';
import type { Budget } from '../kube/resources.js';
import { budgetsOf, roomIn } from '../kube/pods.js';
import { HASH_LABEL } from '../workloads/surge.js';
import { isService, refTo } from '../workloads/workload.js';
import type { Occupant, RoomReads } from './reads.js';

/** One node on which a pod fits once others have been preempted. */
export interface Preemption {
  node: string;
  preempts: Occupant[];
  /** The pods that a budget does not let go, each with that budget. */
  violations: Map<Occupant, Budget>;
}

/** The scheduler spares the highest priority first, and then the pod that has run longest. */
function byImportance(a: Occupant, b: Occupant): number {
  return b.priority - a.priority || compareText(a.startTime ?? '~', b.startTime ?? '~');
}

async function violationsAmong(reads: RoomReads, pods: readonly Occupant[]): Promise<Map<Occupant, Budget>> {
  const violations = new Map<Occupant, Budget>();
  const spent = new Map<Budget, number>();
  for (const pod of pods) {
    for (const budget of budgetsOf({ metadata: pod }, await reads.budgetsIn(pod.namespace))) {
      spent.set(budget, (spent.get(budget) ?? 0) + 1);
      if ((spent.get(budget) ?? 0) > roomIn(budget)) violations.set(pod, budget);
    }
  }
  return violations;
}

/** The scheduler takes all preemptible pods away, and puts back each that leaves room: first those that a budget protects. */
export async function preemptionOn(
  reads: RoomReads,
  node: string,
  preemptible: readonly Occupant[],
  fitsWithout: (gone: ReadonlySet<string>) => boolean,
): Promise<Preemption> {
  const sorted = preemptible.toSorted(byImportance);
  const guarded = await violationsAmong(reads, sorted);
  const gone = new Set(sorted.map(({ uid }) => uid));
  for (const { uid } of [...guarded.keys(), ...sorted.filter((pod) => !guarded.has(pod))]) {
    gone.delete(uid);
    if (!fitsWithout(gone)) gone.add(uid);
  }
  const preempts = sorted.filter(({ uid }) => gone.has(uid));
  return { node, preempts, violations: new Map([...guarded].filter(([{ uid }]) => gone.has(uid))) };
}

/** The scheduler's choice comes first: fewest violations, lowest priorities, fewest pods, and then the newest. */
export function byPreference(a: Preemption, b: Preemption): number {
  const [topOfA, topOfB] = [a.preempts[0], b.preempts[0]] as [Occupant, Occupant];
  const total = ({ preempts }: Preemption): number =>
    preempts.reduce((sum, { priority }) => sum + priority + 2 ** 31, 0);
  return (
    a.violations.size - b.violations.size ||
    topOfA.priority - topOfB.priority ||
    total(a) - total(b) ||
    byImportance(topOfB, topOfA)
  );
}

/** Names a pod that must not be preempted. `earlier` are the UIDs of the pods that other replacements preempt. */
export async function whoIsHarmed(
  reads: RoomReads,
  { preempts, violations }: Preemption,
  earlier: ReadonlySet<string>,
): Promise<string | undefined> {
  const isGone = (uid: string): boolean => earlier.has(uid) || preempts.some((pod) => pod.uid === uid);
  for (const pod of preempts.filter(({ serving, owner, priority }) => serving && isService(owner?.kind, priority))) {
    const { namespace, name, owner, labels } = pod;
    const budget = violations.get(pod);
    if (budget) return `pod ${namespace}/${name}, which budget ${budget.metadata.name} protects`;
    if (!owner) return `pod ${namespace}/${name}, which no controller would bring back`;
    if (owner.kind === 'DaemonSet') continue;
    const { replicas } = await reads.workload(refTo(namespace, owner, labels?.[HASH_LABEL]));
    if (replicas.every(({ uid, serving }) => !serving || isGone(uid)))
      return `pod ${namespace}/${name}, the last ready pod of its workload`;
  }
  return undefined;
}
