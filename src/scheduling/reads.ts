import type { V1PodAffinityTerm } from '@kubernetes/client-node';
import { PLACEHOLDER_LABEL } from '../api/names.js';
import { controllerOf, isTerminating, type Labels, type OwnerReference } from '../api/object.js';
import { type LabelSelector, selectorText } from '../api/selector.js';
import type { Reader, Scope } from '../kube/client.js';
import { zoneOf } from '../kube/nodes.js';
import { isFinished, isServing, onNode, volumeOf } from '../kube/pods.js';
import { type Budget, BUDGETS, type Node, type Pod, PODS, type Volume } from '../kube/resources.js';
import { readWorkload } from '../workloads/read.js';
import type { Workload, WorkloadRef } from '../workloads/workload.js';
import { type HostPort, hostPortsOf, requestsOf, type Resources } from './requests.js';

/** Another pod's anti-affinity is found only by reading every node of its zone, so that is done in small zones only. */
const LARGEST_ZONE_READ = 10;

/** As much of a pod as decides what else fits beside it. */
export interface Occupant {
  uid: string;
  name: string;
  namespace: string;
  node?: string;
  labels?: Labels;
  priority: number;
  requests: Resources;
  hostPorts: HostPort[];
  antiAffinity: V1PodAffinityTerm[];
  /** These three say whether the scheduler would preempt it, and what that would harm. */
  owner?: OwnerReference;
  serving: boolean;
  startTime?: string;
}

export function occupantOf(pod: Pod): Occupant {
  const { metadata, spec } = pod;
  return {
    uid: metadata.uid,
    name: metadata.name,
    namespace: metadata.namespace ?? '',
    node: spec?.nodeName,
    labels: metadata.labels,
    owner: controllerOf(pod),
    serving: isServing(pod),
    startTime: pod.status?.startTime,
    priority: spec?.priority ?? 0,
    requests: requestsOf(pod),
    hostPorts: hostPortsOf(pod),
    antiAffinity: spec?.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
  };
}

/** The namespaces in which a term looks, or 'All'. Nothing if it selects them by label, which is not worked out. */
export function namespacesOf(term: V1PodAffinityTerm, own: string): string[] | 'All' | undefined {
  if (!term.namespaceSelector) return term.namespaces?.length ? term.namespaces : [own];
  return selectorText(term.namespaceSelector as LabelSelector) === '' ? 'All' : undefined;
}

/** What the room check reads of a cluster. Each thing is read once, when it is first needed. */
export class RoomReads {
  private readonly results = new Map<string, unknown>();
  readonly nodesByName: ReadonlyMap<string, Node>;
  readonly indexByName: ReadonlyMap<string, number>;

  constructor(
    private readonly client: Reader,
    readonly nodes: readonly Node[],
  ) {
    this.nodesByName = new Map(nodes.map((node) => [node.metadata.name, node]));
    this.indexByName = new Map(nodes.map((node, index) => [node.metadata.name, index]));
  }

  /** A live list can cost the API server a scan of every pod. Its cache may lag by a moment, and is indexed by node. */
  occupantsOf(node: string, live = true): Promise<Occupant[]> {
    return this.list(onNode(node), live);
  }

  /** The pods that a term of an affinity selects. Nothing if that cannot be told. */
  async selectedBy(term: V1PodAffinityTerm, ownNamespace: string): Promise<Occupant[] | undefined> {
    const namespaces = namespacesOf(term, ownNamespace);
    if (!term.labelSelector) return [];
    if (!namespaces) return undefined;
    const labelSelector = term.labelSelector as LabelSelector;
    const scopes =
      namespaces === 'All' ? [{ labelSelector }] : namespaces.map((namespace) => ({ namespace, labelSelector }));
    return (await Promise.all(scopes.map((scope) => this.list(scope)))).flat();
  }

  /** An ephemeral volume is made anew for a replacement, so it ties the pod to nothing. */
  async volumesOf({ metadata: { namespace }, spec }: Pod): Promise<Volume[]> {
    const claims = spec?.volumes?.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []) ?? [];
    const reads = claims.map((claim) =>
      this.once(`claim ${namespace}/${claim}`, () => volumeOf(this.client, namespace, claim)),
    );
    return (await Promise.all(reads)).flatMap((volume) => volume ?? []);
  }

  /** The pods of the node's zone that keep others away. */
  repellersNear(node: Node): Promise<Occupant[]> | undefined {
    const zone = zoneOf(node);
    if (zone === undefined) return undefined;
    return this.once(`zone ${zone}`, async () => {
      const inZone = this.nodes.filter((other) => zoneOf(other) === zone);
      if (inZone.length > LARGEST_ZONE_READ) return [];
      const occupants = await Promise.all(inZone.map(({ metadata }) => this.occupantsOf(metadata.name)));
      return occupants.flat().filter(({ antiAffinity }) => antiAffinity.length > 0);
    });
  }

  budgetsIn(namespace: string): Promise<Budget[]> {
    return this.once(`budgets ${namespace}`, async () => (await this.client.list(BUDGETS, { namespace })).items);
  }

  workload(ref: WorkloadRef): Promise<Workload> {
    return this.once(`workload ${ref.key}`, () => readWorkload(this.client, ref));
  }

  /** For whatever is worked out from the cluster as it is at this moment. */
  once<T>(key: string, compute: () => T): T {
    if (!this.results.has(key)) this.results.set(key, compute());
    return this.results.get(key) as T;
  }

  /** A pod that is terminating is about to make room, and a placeholder gives way to the pod that it stands for. */
  private list(scope: Scope, live = true): Promise<Occupant[]> {
    const takesRoom = (pod: Pod): boolean =>
      !isFinished(pod) && !isTerminating(pod) && pod.metadata.labels?.[PLACEHOLDER_LABEL] === undefined;
    const trim = (pod: Pod): Occupant[] => (takesRoom(pod) ? [occupantOf(pod)] : []);
    return this.once(JSON.stringify(scope), async () => {
      if (!live) return (await this.client.listRecent(PODS, scope)).flatMap(trim);
      return (await this.client.list(PODS, scope, trim)).items.flat();
    });
  }
}
