// Whether a removal would lose a node's own data. The gate, the coordinator and the commands share this decision.
import pLimit from 'p-limit';
import { onlyPrepares } from '../api/backends.js';
import { type Drain, isDrained } from '../api/drain.js';
import { BYPASS_ANNOTATION, describeTarget, DISPOSABLE_ANNOTATION, drainName } from '../api/names.js';
import { controllerOf, isTerminating, type KubeObject } from '../api/object.js';
import type { Policy } from '../api/policy.js';
import { guardOf, settingsFor } from '../api/settings.js';
import type { ClusterRef } from '../api/target.js';
import { compareText, firstFew } from '../api/text.js';
import { CONCURRENT_READS, type Reader, type Ref } from '../kube/client.js';
import { clusterKey } from '../kube/clusters.js';
import { parseMemberName } from '../kube/members.js';
import { RecentReads } from '../kube/recent-reads.js';
import {
  type Claim,
  CLAIMS,
  DRAINS,
  type Node,
  type Resource,
  STATEFUL_SETS,
  STORAGE_CLASSES,
} from '../kube/resources.js';
import type { Victim } from '../requests/removal.js';
import { type BoundVolume, isDisposable } from './bound-volumes.js';
import type { Refusal } from './why-refused.js';

const NODES_SHOWN = 3;
const MAX_REMEMBERED_OBJECTS = 1000;
/** Many volumes share a StorageClass, and it seldom changes. */
const CLASS_FRESH_MS = 2000;

const WAYS_ON =
  `To go on, delete the claim; or annotate the claim, its volume or its StorageClass ${DISPOSABLE_ANNOTATION}=true; ` +
  `or set localData: Discard in the policy; or break glass with ${BYPASS_ANNOTATION}.`;

/** One claim is enough to refuse, so the claims after it are not read. */
interface LocalData {
  victim: Victim;
  volume: BoundVolume;
  unread: BoundVolume[];
}

const claimOf = ({ claim }: BoundVolume): string => `${claim.namespace}/${claim.name}`;

/** A claim that is being deleted waits only for its pod to go. A generic ephemeral volume goes with its pod anyway. */
function keepsData(claim: Claim | undefined, volume: BoundVolume): boolean {
  if (!claim || isTerminating(claim) || isDisposable(claim)) return false;
  const isBoundToAnother = (claim.spec?.volumeName || volume.name) !== volume.name;
  const owner = controllerOf(claim);
  const isEphemeral = owner?.apiVersion === 'v1' && owner.kind === 'Pod';
  return !isBoundToAnother && !isEphemeral;
}

/** The finished Drain of the guarded member that has this claim, if there is one. */
async function memberDrainOf(client: Reader, policy: Policy, claim: Ref): Promise<Drain | undefined> {
  const { namespace } = claim;
  if (!policy.statefulSets.some((sets) => sets.namespace === namespace)) return undefined;
  // A member's claim is named TEMPLATE-SET-ORDINAL, and both names can hold dashes.
  for (const { index } of claim.name.matchAll(/-/g)) {
    const [template, name] = [claim.name.slice(0, index), claim.name.slice(index + 1)];
    const setName = parseMemberName(name)?.setName;
    if (setName === undefined) continue;
    const drain = await client.get(DRAINS, { name: drainName({ kind: 'Pod', namespace, name }) });
    if (!isDrained(drain)) continue;
    const set = await client.get(STATEFUL_SETS, { namespace, name: setName });
    const hasTemplate = set?.spec?.volumeClaimTemplates?.some(({ metadata }) => metadata?.name === template);
    if (hasTemplate && set && set.metadata.uid === drain?.status?.uid && !onlyPrepares(guardOf(policy, set)))
      return drain;
  }
  return undefined;
}

function describe({ victim, volume, unread }: LocalData): string {
  const others = unread.length > 0 ? ` Other claims with a volume there: ${firstFew(unread.map(claimOf))}.` : '';
  const subject = describeTarget(victim.target);
  return `${subject} has the only copy of claim ${claimOf(volume)} (volume ${volume.name}), which its removal would lose.${others}`;
}

/** The server and the commands differ in how they list volumes, and in whether they can reach a member. */
export abstract class LocalDataCheck {
  private readonly objects: RecentReads<KubeObject | undefined>;

  constructor(protected readonly readerOf: (cluster: ClusterRef | undefined) => Reader) {
    this.objects = new RecentReads(readerOf(undefined).clock, 0, MAX_REMEMBERED_OBJECTS);
  }

  /** The volumes that exist only on the node. A later list is more current, and is read only if no data was found yet. */
  protected abstract volumesOn(
    node: Node,
    cluster: ClusterRef | undefined,
    since: number,
    trustsWatch: boolean,
  ): AsyncIterable<BoundVolume[]>;

  /** Whether the data of a member whose Drain has finished is still off it. */
  protected abstract isStillDrained(drain: Drain): Promise<boolean>;

  /**
   * Why these victims may not be removed, if any has data of its own. It throws if that cannot be told. It sees every
   * volume that was Bound before `since`, on the monotonic clock. By default any earlier read may answer. With
   * `trustsWatch`, a watch that is in touch answers for the volumes.
   */
  async refusal(
    victims: readonly Victim[],
    policy: Policy,
    since = -Infinity,
    trustsWatch = false,
  ): Promise<Refusal | undefined> {
    const checked = await pLimit(CONCURRENT_READS).map(victims, (victim) =>
      this.dataOn(victim, policy, since, trustsWatch),
    );
    const held = checked.filter((data) => data !== undefined);
    if (!held[0]) return undefined;
    const more = held.length > NODES_SHOWN ? [`So it is with ${held.length - NODES_SHOWN} more of the nodes.`] : [];
    const message = [...held.slice(0, NODES_SHOWN).map(describe), ...more, WAYS_ON].join(' ');
    return { reason: 'LocalData', name: claimOf(held[0].volume), message, victims: held.map(({ victim }) => victim) };
  }

  private async dataOn(
    victim: Victim,
    policy: Policy,
    since: number,
    trustsWatch: boolean,
  ): Promise<LocalData | undefined> {
    // Once a Machine is being deleted, keeping its Node saves nothing.
    const { object: node, target, isLaterStep } = victim;
    if (!node || isLaterStep || settingsFor(policy, node.metadata.labels ?? {}).localData === 'Discard')
      return undefined;
    const reader = this.readerOf(target.cluster);
    const read = <T extends KubeObject>(resource: Resource<T>, ref: Ref, freshMs = 0): Promise<T | undefined> => {
      const key = `${clusterKey(target.cluster)} ${resource.plural} ${ref.namespace}/${ref.name}`;
      return this.objects.since(key, since - freshMs, () => reader.get(resource, ref)) as Promise<T | undefined>;
    };

    for await (const volumes of this.volumesOn(node, target.cluster, since, trustsWatch)) {
      const kept: BoundVolume[] = [];
      for (const volume of volumes.toSorted((a, b) => compareText(claimOf(a), claimOf(b)))) {
        const name = volume.storageClass;
        const storageClass = name && (await read(STORAGE_CLASSES, { name }, CLASS_FRESH_MS));
        if (!storageClass || !isDisposable(storageClass)) kept.push(volume);
      }
      for (const [index, volume] of kept.entries()) {
        if (!keepsData(await read(CLAIMS, volume.claim), volume)) continue;
        const drain = target.cluster ? undefined : await memberDrainOf(reader, policy, volume.claim);
        if (!drain || !(await this.isStillDrained(drain))) return { victim, volume, unread: kept.slice(index + 1) };
      }
    }
    return undefined;
  }
}
