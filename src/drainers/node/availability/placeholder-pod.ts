// A placeholder pod asks an autoscaler for the node that another pod needs, while that pod is still serving.
// The chart's admission policy (placeholders.yaml) lets the service account create pods of this shape only.
import type { V1NodeSelectorTerm } from '@kubernetes/client-node';
import type { Drain } from '../../../api/drain.js';
import {
  API_VERSION,
  PLACEHOLDER_DRAIN_ANNOTATION,
  PLACEHOLDER_LABEL,
  PLACEHOLDER_NODE_ANNOTATION,
} from '../../../api/names.js';
import type { OwnerReference } from '../../../api/object.js';
import type { Deployment, Pod } from '../../../kube/resources.js';
import { toleratesCordon } from '../../../kube/pods.js';
import { HOSTNAME_LABEL } from '../../../scheduling/node-constraints.js';
import type { Resources } from '../../../scheduling/requests.js';
import type { NoRoom } from '../../../scheduling/room.js';

/** The name of its PriorityClass, and the value of its `app.kubernetes.io/name`. */
export const PLACEHOLDER_NAME = 'draingate-placeholder';
/** The resources that need no limit. Every other must have one that equals its request. */
const OVERCOMMITTED = ['cpu', 'memory', 'ephemeral-storage'];

export interface PlaceholderRequest {
  pod: Pod;
  needs: NoRoom['needs'];
  drain: Drain;
}

/** The garbage collector deletes a placeholder with its owner, even if no server is running. That must be in the same cluster. */
function ownerFor({ metadata, spec: { target }, status }: Drain): OwnerReference {
  return target.cluster
    ? { apiVersion: 'v1', kind: 'Node', name: target.name, uid: status?.uid ?? '' }
    : { apiVersion: API_VERSION, kind: 'Drain', name: metadata.name, uid: metadata.uid };
}

export function placeholderNameOf({ metadata }: Pod): string {
  return `placeholder-${metadata.uid}`;
}

function resourcesFor(needed: Resources): object {
  const requests = Object.entries(needed)
    .filter(([name, amount]) => name !== 'pods' && amount > 0)
    .map(([name, amount]) => [name, name === 'cpu' ? `${amount}m` : String(Math.ceil(amount / 1000))] as const);
  const limits = requests.filter(([name]) => !OVERCOMMITTED.includes(name));
  return { requests: Object.fromEntries(requests), limits: Object.fromEntries(limits) };
}

/** A node must meet one term of each list, and an affinity is a single list. So every combination becomes a term. */
function combineTerms(lists: readonly V1NodeSelectorTerm[][]): V1NodeSelectorTerm[] {
  const join = <T>(a: T[] = [], b: T[] = []): T[] | undefined => (a.length + b.length > 0 ? [...a, ...b] : undefined);
  return lists.reduce((combined, terms) =>
    combined.flatMap((a) =>
      terms.map((b) => ({
        matchExpressions: join(a.matchExpressions, b.matchExpressions),
        matchFields: join(a.matchFields, b.matchFields),
      })),
    ),
  );
}

/** Karpenter ignores a pod that names nodes, so only those are named that nothing else keeps the placeholder off. */
function affinityFor({ pod, needs }: PlaceholderRequest): object {
  const { nodeAffinity, podAntiAffinity } = pod.spec?.affinity ?? {};
  const avoided = [...needs.avoids, ...(toleratesCordon(pod) ? [pod.spec?.nodeName ?? ''] : [])];
  const matchFields = avoided.map((name) => ({ key: 'metadata.name', operator: 'NotIn', values: [name] }));
  const lists = [
    nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
    ...needs.volumes.map(({ spec }) => spec?.nodeAffinity?.required?.nodeSelectorTerms),
    avoided.length > 0 ? [{ matchFields }] : undefined,
  ].filter((terms) => terms !== undefined);
  const apart = (podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [])
    .filter(({ topologyKey }) => topologyKey === HOSTNAME_LABEL)
    .map(({ topologyKey, labelSelector, namespaceSelector, namespaces }) => ({
      ...{ topologyKey, labelSelector, namespaceSelector },
      namespaces: namespaces?.length || namespaceSelector ? namespaces : [pod.metadata.namespace],
    }));
  const required = (value: object): object => ({ requiredDuringSchedulingIgnoredDuringExecution: value });
  return {
    nodeAffinity: lists.length > 0 ? required({ nodeSelectorTerms: combineTerms(lists) }) : undefined,
    podAntiAffinity: apart.length > 0 ? required(apart) : undefined,
  };
}

/** `installation` is draingate's own Deployment, whose image every cluster policy already allows. */
export function placeholderPod(request: PlaceholderRequest, installation: Deployment): object {
  const { pod, needs, drain } = request;
  const { containers, imagePullSecrets, securityContext } = installation.spec?.template.spec ?? {};
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: placeholderNameOf(pod),
      labels: { 'app.kubernetes.io/name': PLACEHOLDER_NAME, [PLACEHOLDER_LABEL]: pod.metadata.uid },
      annotations: {
        [PLACEHOLDER_DRAIN_ANNOTATION]: drain.metadata.name,
        [PLACEHOLDER_NODE_ANNOTATION]: pod.spec?.nodeName,
      },
      ownerReferences: [ownerFor(drain)],
    },
    spec: {
      ...{ imagePullSecrets, securityContext },
      priorityClassName: PLACEHOLDER_NAME,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 0,
      nodeSelector: pod.spec?.nodeSelector,
      tolerations: pod.spec?.tolerations,
      affinity: affinityFor(request),
      containers: [
        {
          name: 'placeholder',
          image: containers?.[0]?.image,
          command: ['sleep', 'infinity'],
          resources: resourcesFor(needs.requests),
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ['ALL'] },
          },
        },
      ],
    },
  };
}
