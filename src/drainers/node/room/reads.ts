import type { V1PodAffinityTerm } from '@kubernetes/client-node';
import { isTerminating, type Labels } from '../../../api/object.js';
import { type LabelSelector, selectorText } from '../../../api/selector.js';
import type { Reader, Scope } from '../../../kube/client.js';
import { type Node, type Pod, PODS, type Volume } from '../../../kube/resources.js';
import { isFinished, onNode } from '../pods.js';
import { volumeOf } from '../volumes.js';
import { type HostPort, hostPortsOf, requestsOf, type Resources } from './requests.js';

/** As much of a pod as decides what else fits beside it. */
export interface Occupant {
  namespace: string;
  node?: string;
  labels?: Labels;
  priority: number;
  requests: Resources;
  hostPorts: HostPort[];
  antiAffinity: V1PodAffinityTerm[];
}

export function occupantOf(pod: Pod): Occupant {
  const { metadata, spec } = pod;
  return {
    namespace: metadata.namespace ?? '',
    node: spec?.nodeName,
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

/** What has been found out about each node for pods of one shape, in the order of the nodes. */
export interface Findings {
  /** Why it could not take one even if it were empty, or null if it could. */
  unsuited: (string | null | undefined)[];
  /** What it is short of, with the pods that it has now. */
  short: (string | undefined)[];
  /** How many nodes at the start of the list are all unsuited or short, and how many of those for each cause. */
  ruledOut: { nodes: number; causes: Map<string, number> };
}

/** What the room check reads of a cluster. Each thing is read once, when it is first needed. */
export class RoomReads {
  private readonly lists = new Map<string, Promise<Occupant[]>>();
  private readonly volumes = new Map<string, Promise<Volume | undefined>>();
  private readonly findings = new Map<string, Findings>();
  readonly nodesByName: ReadonlyMap<string, Node>;
  readonly indexByName: ReadonlyMap<string, number>;

  constructor(
    private readonly client: Reader,
    readonly nodes: readonly Node[],
  ) {
    this.nodesByName = new Map(nodes.map((node) => [node.metadata.name, node]));
    this.indexByName = new Map(nodes.map((node, index) => [node.metadata.name, index]));
  }

  /** A plan of a full cluster would otherwise hold every pod against every node. */
  findingsFor(shape: string): Findings {
    const findings = this.findings.get(shape) ?? {
      unsuited: [],
      short: [],
      ruledOut: { nodes: 0, causes: new Map<string, number>() },
    };
    this.findings.set(shape, findings);
    return findings;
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
    const reads = claims.map((claim) => {
      const read = this.volumes.get(`${namespace}/${claim}`) ?? volumeOf(this.client, namespace, claim);
      this.volumes.set(`${namespace}/${claim}`, read);
      return read;
    });
    return (await Promise.all(reads)).flatMap((volume) => volume ?? []);
  }

  /** A pod that is terminating is about to make room. */
  private list(scope: Scope, live = true): Promise<Occupant[]> {
    const read = async (): Promise<Occupant[]> => {
      const trim = (pod: Pod): Occupant[] => (isFinished(pod) || isTerminating(pod) ? [] : [occupantOf(pod)]);
      if (!live) return (await this.client.listRecent(PODS, scope)).flatMap(trim);
      return (await this.client.list(PODS, scope, trim)).items.flat();
    };
    const key = JSON.stringify(scope);
    const occupants = this.lists.get(key) ?? read();
    this.lists.set(key, occupants);
    return occupants;
  }
}
