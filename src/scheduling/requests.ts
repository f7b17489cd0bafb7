// What a pod takes up on a node, counted as the scheduler counts it.
import { memoized } from '../api/map.js';
import { thousandthsOf } from '../api/quantity.js';
import { type Container, isResizeInfeasible } from '../kube/pods.js';
import type { Node, Pod } from '../kube/resources.js';

/** By resource name, in thousandths, so that sums are exact. */
export type Resources = Record<string, number>;

export interface HostPort {
  port: number;
  protocol: string;
  address: string;
}

export function resourcesOf(quantities: Record<string, string> = {}): Resources {
  return Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, thousandthsOf(quantity)]));
}

function combine(a: Resources, b: Resources, how: (x: number, y: number) => number): Resources {
  const combined = { ...a };
  for (const [name, amount] of Object.entries(b)) combined[name] = how(combined[name] ?? 0, amount);
  return combined;
}

const sum = (a: Resources, b: Resources): Resources => combine(a, b, (x, y) => x + y);

const isSidecar = ({ restartPolicy }: { restartPolicy?: string }): boolean => restartPolicy === 'Always';

/** During a resize the larger of the old and the new request counts, and the old one if the new one can never be met. */
function containerRequestsOf(pod: Pod, { name, resources }: Container): Resources {
  const wanted = resourcesOf(resources?.requests);
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const running = [...containerStatuses, ...initContainerStatuses].find((each) => each.name === name)?.resources;
  if (!running) return wanted;
  return isResizeInfeasible(pod)
    ? resourcesOf(running.requests)
    : combine(wanted, resourcesOf(running.requests), Math.max);
}

/** The most that it needs at any moment of its start or its life, and one of the pods that a node allows. */
export const requestsOf = memoized((pod: Pod): Readonly<Resources> => {
  const { spec } = pod;
  let sidecars: Resources = {};
  let whileStarting: Resources = {};
  for (const container of spec?.initContainers ?? []) {
    const withEarlierSidecars = sum(sidecars, containerRequestsOf(pod, container));
    whileStarting = combine(whileStarting, withEarlierSidecars, Math.max);
    if (isSidecar(container)) sidecars = withEarlierSidecars;
  }
  const whileRunning = (spec?.containers ?? [])
    .map((container) => containerRequestsOf(pod, container))
    .reduce(sum, sidecars);
  const peak = { ...combine(whileRunning, whileStarting, Math.max), ...resourcesOf(spec?.resources?.requests) };
  return { ...sum(peak, resourcesOf(spec?.overhead)), pods: 1000 };
});

/** What the pod's own node does not advertise is managed by a scheduler extender or by DRA, and no node will. */
export function advertisedBy(node: Node | undefined, requests: Resources): Resources {
  const allocatable = node?.status?.allocatable;
  if (!allocatable) return requests;
  return Object.fromEntries(Object.entries(requests).filter(([name]) => Object.hasOwn(allocatable, name)));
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
