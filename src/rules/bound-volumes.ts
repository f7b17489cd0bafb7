// Which PersistentVolumes exist on one node only.
import type { V1NodeSelectorRequirement, V1NodeSelectorTerm } from '@kubernetes/client-node';
import { getOrInsert } from '../api/map.js';
import { DISPOSABLE_ANNOTATION } from '../api/names.js';
import type { KubeObject, Metadata } from '../api/object.js';
import type { Ref } from '../kube/client.js';
import type { Node, Volume } from '../kube/resources.js';
import { HOSTNAME_LABEL, meets } from '../scheduling/node-constraints.js';

/** As much of a PersistentVolume as the check reads. A replica may hold tens of thousands of these. */
export interface VolumeSummary extends KubeObject {
  /** Missing unless it is Bound, has a node affinity and is not itself marked disposable. */
  binding?: Binding;
}

interface Binding {
  claim: Required<Ref>;
  storageClass?: string;
  /** A `Location` as JSON, which is smaller than the objects, and the same for volumes in the same place. */
  location: string;
}

interface Location {
  isLocalDisk: boolean;
  terms: V1NodeSelectorTerm[];
}

export type BoundVolume = Binding & { name: string };

export function isDisposable({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[DISPOSABLE_ANNOTATION] === 'true';
}

export function summarizeVolume(volume: Volume): VolumeSummary {
  const { spec, status } = volume;
  const metadata = { name: volume.metadata.name, resourceVersion: volume.metadata.resourceVersion } as Metadata;
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms;
  const { namespace, name } = spec?.claimRef ?? {};
  if (status?.phase !== 'Bound' || !terms?.length || !namespace || !name || isDisposable(volume)) return { metadata };
  const location = JSON.stringify({ isLocalDisk: spec?.local !== undefined, terms } satisfies Location);
  return { metadata, binding: { claim: { namespace, name }, storageClass: spec?.storageClassName, location } };
}

/** The key is not looked at: each CSI driver has its own, and a node that registers again lacks that label for a while. */
function allowsOnly({ metadata }: Node, { operator, values = [] }: V1NodeSelectorRequirement): boolean {
  const isThisNode = (value: string): boolean => value === metadata.name || value === metadata.labels?.[HOSTNAME_LABEL];
  return operator === 'In' && values.length > 0 && values.every(isThisNode);
}

function isOnlyOn(node: Node, { isLocalDisk, terms }: Location): boolean {
  const namesNode = ({ matchExpressions = [], matchFields = [] }: V1NodeSelectorTerm): boolean =>
    [...matchExpressions, ...matchFields].some((requirement) => allowsOnly(node, requirement));
  // A local disk whose affinity fits several nodes is on one of them, and nothing says which.
  return terms.every(namesNode) || (isLocalDisk && meets(node, { terms, source: 'its volume' }));
}

/** The Bound volumes of one cluster at one moment. */
export class BoundVolumes {
  private readonly byLocation = new Map<string, { location: Location; volumes: VolumeSummary[] }>();

  constructor(volumes: Iterable<VolumeSummary>) {
    for (const volume of volumes) {
      const key = volume.binding?.location;
      if (key === undefined) continue;
      const group = getOrInsert(this.byLocation, key, () => ({ location: JSON.parse(key) as Location, volumes: [] }));
      group.volumes.push(volume);
    }
  }

  get isEmpty(): boolean {
    return this.byLocation.size === 0;
  }

  onlyOn(node: Node): BoundVolume[] {
    return [...this.byLocation.values()]
      .filter(({ location }) => isOnlyOn(node, location))
      .flatMap(({ volumes }) => volumes)
      .flatMap(({ metadata: { name }, binding }) => (binding ? { name, ...binding } : []));
  }
}
