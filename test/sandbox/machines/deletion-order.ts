import type { Json } from '../client.js';
import { openShift, type Order, type Provider } from './providers.js';

export const updatingInPlace = 'in-place-updates.internal.cluster.x-k8s.io/update-in-progress';
export const olderOpenShiftPin = 'machine.openshift.io/cluster-api-delete-machine';

type Class = (machine: Json) => unknown;

const clusterApiClasses = (provider: Provider): Class[] => [
  ({ metadata }) => metadata.deletionTimestamp,
  ({ metadata }) => metadata.annotations?.[provider.pin] !== undefined,
  ({ metadata }) => metadata.annotations?.[updatingInPlace] !== undefined,
  ({ status }) =>
    !status?.nodeRef ||
    status.conditions?.some(
      (condition: Json) =>
        ['NodeHealthy', 'HealthCheckSucceeded'].includes(condition.type) && condition.status === 'False',
    ),
];

const openShiftClasses = (order: Order): Class[] => [
  ({ metadata }) => metadata.deletionTimestamp,
  ({ metadata: { annotations }, status }) =>
    annotations?.[openShift.pin] || annotations?.[olderOpenShiftPin] || status?.errorReason,
  ({ status }) => order === 'Random' && !status?.nodeRef,
];

/** The order in which a MachineSet controller deletes. It shares nothing with the product, whose guess it checks. */
export function inDeletionOrder(machines: Json[], provider: Provider, order: Order = 'Random'): Json[] {
  const classes = [...(provider === openShift ? openShiftClasses(order) : clusterApiClasses(provider)), () => true];
  const classOf = (machine: Json) => classes.findIndex((belongs) => belongs(machine));
  // Age decides among ordinary Machines only. Cluster API then goes by name, and OpenShift by the order of its cache.
  const direction = { Random: 0, Oldest: 1, Newest: -1 }[order];
  const byAge = (machine: Json) =>
    classOf(machine) === classes.length - 1 ? direction * Date.parse(machine.metadata.creationTimestamp) : 0;
  const byName = (a: Json, b: Json) => (provider === openShift ? 0 : a.metadata.name < b.metadata.name ? -1 : 1);
  return machines.toSorted((a, b) => classOf(a) - classOf(b) || byAge(a) - byAge(b) || byName(a, b));
}
