// What a pod takes up on a node, counted as the scheduler counts it.
import { quantityToScalar } from '@kubernetes/client-node/dist/util.js';
import type { Pod } from '../../../kube/resources.js';

/** By resource name, in thousandths, so that sums are exact. */
export type Resources = Record<string, number>;

export interface HostPort {
  port: number;
  protocol: string;
  address: string;
}

export function resourcesOf(quantities: Record<string, string> = {}): Resources {
  const thousandths = (quantity: string): number => Math.round(Number(quantityToScalar(quantity)) * 1000);
  return Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, thousandths(quantity)]));
}

function combine(a: Resources, b: Resources, how: (x: number, y: number) => number): Resources {
  const combined = { ...a };
  for (const [name, amount] of Object.entries(b)) combined[name] = how(combined[name] ?? 0, amount);
  return combined;
}

const sum = (a: Resources, b: Resources): Resources => combine(a, b, (x, y) => x + y);

const isSidecar = ({ restartPolicy }: { restartPolicy?: string }): boolean => restartPolicy === 'Always';

/** The most that it needs at any moment of its start or its life, and one of the node's places for pods. */
export function requestsOf({ spec }: Pod): Resources {
  let sidecars: Resources = {};
  let whileStarting: Resources = {};
  for (const container of spec?.initContainers ?? []) {
    const withEarlierSidecars = sum(sidecars, resourcesOf(container.resources?.requests));
    whileStarting = combine(whileStarting, withEarlierSidecars, Math.max);
    if (isSidecar(container)) sidecars = withEarlierSidecars;
  }
  const whileRunning = (spec?.containers ?? [])
    .map(({ resources }) => resourcesOf(resources?.requests))
    .reduce(sum, sidecars);
  const peak = { ...combine(whileRunning, whileStarting, Math.max), ...resourcesOf(spec?.resources?.requests) };
  return { ...sum(peak, resourcesOf(spec?.overhead)), pods: 1000 };
}

export function hostPortsOf({ spec }: Pod): HostPort[] {
  return [...(spec?.initContainers?.filter(isSidecar) ?? []), ...(spec?.containers ?? [])]
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ hostPort: port, protocol = 'TCP', hostIP }) =>
      port ? { port, protocol, address: hostIP || '0.0.0.0' } : [],
    );
}

export function clash(a: HostPort, b: HostPort): boolean {
  const overlap = a.address === b.address || a.address === '0.0.0.0' || b.address === '0.0.0.0';
  return a.port === b.port && a.protocol === b.protocol && overlap;
}
