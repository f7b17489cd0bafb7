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

interface ScaleDown {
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
  const live = inOrder(machines, (machine) => {
    if (provider.isPinned(machine)) {
      return [isOurs(machine) ? (hasAnnotation(machine, PROOF_ANNOTATION) ? 1 : 2) : 0, 0, 0, 0];
    }
    const set = setsByUid.get(controllerOf(machine)?.uid ?? '');
    return [3, revisionOf(set), ...rankInSet(provider, machine, order ?? orderOf(set?.spec))];
  });
  return live.slice(0, Math.max(0, live.length - replicas)).map(({ machine }) => machine);
}

/** The Machines that a MachineSet's controller would delete now. Where it may choose among equals, all of those. */
export function surplusOf(provider: Provider, { spec }: Owner, machines: readonly Machine[]): Machine[] {
  const live = inOrder(machines, (machine) => rankInSet(provider, machine, orderOf(spec)));
  const surplus = live.length - (spec?.replicas ?? live.length);
  const last = live[surplus - 1];
  if (!last) return [];
  const mayBeChosen = ({ rank }: Ranked, index: number): boolean =>
    index < surplus || (!provider.breaksTiesByName && compareRanks(rank, last.rank) === 0);
  return live.filter(mayBeChosen).map(({ machine }) => machine);
}

interface Ranked {
  machine: Machine;
  rank: number[];
}

function compareRanks(a: readonly number[], b: readonly number[]): number {
  return a.reduce((first, value, index) => first || value - (b[index] ?? 0), 0);
}

/** The Machines that are not terminating, by rank and then by name. */
function inOrder(machines: readonly Machine[], rankOf: (machine: Machine) => number[]): Ranked[] {
  return machines
    .filter((machine) => !isTerminating(machine))
    .map((machine) => ({ machine, rank: rankOf(machine) }))
    .sort((a, b) => compareRanks(a.rank, b.rank) || compareText(a.machine.metadata.name, b.machine.metadata.name));
}

function rankInSet(provider: Provider, machine: Machine, order: Order = 'Random'): number[] {
  const urgency = provider.urgency(machine, order);
  const direction = { Oldest: 1, Newest: -1, Random: 0 }[order] ?? 0;
  return [urgency, urgency === HEALTHY ? direction * instant(machine.metadata.creationTimestamp) : 0];
}

/** Higher for a newer MachineSet. A rollback makes an old one the newest, which only its annotation shows. */
export function revisionOf(set: Owner | undefined): number {
  const revision = Number(set?.metadata.annotations?.['machinedeployment.clusters.x-k8s.io/revision']);
  return revision || instant(set?.metadata.creationTimestamp);
}
