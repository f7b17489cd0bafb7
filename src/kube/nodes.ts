import type { Node } from './resources.js';

export function zoneOf({ metadata }: Node): string | undefined {
  return metadata.labels?.['topology.kubernetes.io/zone'];
}

export function readyStatusOf({ status }: Node): string | undefined {
  return status?.conditions?.find(({ type }) => type === 'Ready')?.status;
}

export function isCordoned(node: Node): boolean {
  return node.spec?.unschedulable === true;
}

/** Drops what no decision reads, above all the list of images. */
export function trimNode({ metadata, spec, status }: Node): Node {
  const { name, uid, resourceVersion, creationTimestamp, deletionTimestamp, labels, ownerReferences } = metadata;
  const ours = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith('draingate.io/'));
  return {
    metadata: {
      ...{ name, uid, resourceVersion, creationTimestamp, deletionTimestamp, labels, ownerReferences },
      annotations: Object.fromEntries(ours),
    },
    spec: { unschedulable: spec?.unschedulable, taints: spec?.taints, providerID: spec?.providerID },
    status: {
      conditions: status?.conditions?.filter(({ type, status }) => type === 'Ready' || status === 'True'),
      volumesAttached: status?.volumesAttached,
      allocatable: status?.allocatable,
    },
  };
}
