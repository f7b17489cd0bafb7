import { PROOF_ANNOTATION } from '../api/names.js';
import { controllerOf, isTerminating } from '../api/object.js';
import { compareText } from '../api/text.js';
import { instant } from '../api/time.js';
import {
  hasAnnotation,
  HEALTHY,
  type Machine,
  type Order,
  type Owner,
  type OwnerSpec,
  type Provider,
} from './provider.js';

export function orderOf(spec: OwnerSpec | undefined): Order | undefined {
  return spec?.deletion?.order ?? spec?.deletePolicy ?? spec?.strategy?.rollingUpdate?.deletePolicy;
}

export interface ScaleDown {
  provider: Provider;
  machines: readonly Machine[];
  /** The MachineSets of those Machines. */
  sets: readonly Owner[];
  replicas: number;
  /** The scaled owner's own order, which wins over a MachineSet's. */
  order?: Order;
  /** Whether a Machine's pin is draingate's. */
  isOurs: (machine: Machine) => boolean;
}

/**
 * The Machines that would go. They are counted from those that are live, not from the old replica count, so a proof
 * that one scale-down has spent cannot cover the next. In a rollout the older MachineSets empty first.
 */
export function chooseVictims({ provider, machines, sets, replicas, order, isOurs }: ScaleDown): Machine[] {
  const setsByUid = new Map(sets.map((set) => [set.metadata.uid, set]));
  const rank = (machine: Machine): number[] => {
    if (provider.isPinned(machine)) {
      return [isOurs(machine) ? (hasAnnotation(machine, PROOF_ANNOTATION) ? 1 : 2) : 0, 0, 0, 0];
    }
    const set = setsByUid.get(controllerOf(machine)?.uid ?? '');
    const urgency = provider.urgency(machine);
    const direction = { Oldest: 1, Newest: -1, Random: 0 }[order ?? orderOf(set?.spec) ?? 'Random'] ?? 0;
    const age = urgency === HEALTHY ? direction * instant(machine.metadata.creationTimestamp) : 0;
    return [3, generationOf(set), urgency, age];
  };
  const live = machines.filter((machine) => !isTerminating(machine));
  return live
    .map((machine) => ({ machine, rank: rank(machine) }))
    .sort(
      (a, b) =>
        a.rank.reduce((first, value, index) => first || value - (b.rank[index] ?? 0), 0) ||
        compareText(a.machine.metadata.name, b.machine.metadata.name),
    )
    .slice(0, Math.max(0, live.length - replicas))
    .map(({ machine }) => machine);
}

/** A rollback makes an old MachineSet the newest, which only its revision shows. */
function generationOf(set: Owner | undefined): number {
  const revision = Number(set?.metadata.annotations?.['machinedeployment.clusters.x-k8s.io/revision']);
  return revision || instant(set?.metadata.creationTimestamp);
}
