// Whether a removal would lose a node's own data. The gate, the coordinator and the commands share this decision.
import pLimit from 'p-limit';
import { BYPASS_ANNOTATION, describeTarget, DISPOSABLE_ANNOTATION } from '../api/names.js';
import { controllerOf, isTerminating } from '../api/object.js';
import type { Policy } from '../api/policy.js';
import { settingsFor } from '../api/settings.js';
import type { ClusterRef } from '../api/target.js';
import { compareText, firstFew } from '../api/text.js';
import { CONCURRENT_READS, type Ref } from '../kube/client.js';
import type { Claim, Node } from '../kube/resources.js';
import type { Victim } from '../requests/removal.js';
import { type BoundVolume, isDisposable } from './bound-volumes.js';
import type { Refusal } from './why-refused.js';

const NODES_SHOWN = 3;

const WAYS_ON =
  `To go on, delete the claim; or annotate the claim, its volume or its StorageClass ${DISPOSABLE_ANNOTATION}=true; ` +
  `or set localData: Discard in the policy; or break glass with ${BYPASS_ANNOTATION}.`;

/** What the decision reads of one cluster. */
export interface Storage {
  /** The volumes that exist only on the node. A later list is more current, and is read only if no data was found yet. */
  volumesOn(node: Node): AsyncIterable<BoundVolume[]>;
  claim(ref: Ref): Promise<Claim | undefined>;
  isDisposableClass(name: string): Promise<boolean>;
  /** Whether the claim is that of a guarded member whose data has been moved off it. */
  isOfDrainedMember(claim: Ref): Promise<boolean>;
}

/** One claim is enough to refuse, so the claims after it are not read. */
interface LocalData {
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

async function firstWithData(volumes: readonly BoundVolume[], storage: Storage): Promise<LocalData | undefined> {
  const kept: BoundVolume[] = [];
  for (const volume of volumes.toSorted((a, b) => compareText(claimOf(a), claimOf(b)))) {
    if (!volume.storageClass || !(await storage.isDisposableClass(volume.storageClass))) kept.push(volume);
  }
  for (const [index, volume] of kept.entries()) {
    const hasData = keepsData(await storage.claim(volume.claim), volume);
    if (hasData && !(await storage.isOfDrainedMember(volume.claim))) return { volume, unread: kept.slice(index + 1) };
  }
  return undefined;
}

async function localDataOn(node: Node, storage: Storage): Promise<LocalData | undefined> {
  for await (const volumes of storage.volumesOn(node)) {
    const found = await firstWithData(volumes, storage);
    if (found) return found;
  }
  return undefined;
}

function describe({ target }: Victim, { volume, unread }: LocalData): string {
  const others = unread.length > 0 ? ` Other claims with a volume there: ${firstFew(unread.map(claimOf))}.` : '';
  const subject = describeTarget(target);
  return `${subject} has the only copy of claim ${claimOf(volume)} (volume ${volume.name}), which its removal would lose.${others}`;
}

/** Why these victims may not be removed, if any has data of its own. It throws if that cannot be told. */
export async function localDataRefusal(
  victims: readonly Victim[],
  policy: Policy,
  storageOf: (cluster: ClusterRef | undefined) => Storage,
): Promise<Refusal | undefined> {
  const checked = await pLimit(CONCURRENT_READS).map(victims, async (victim) => {
    // Once a Machine is being deleted, keeping its Node saves nothing.
    const { object: node, target, isLaterStep } = victim;
    if (!node || isLaterStep || settingsFor(policy, node.metadata.labels ?? {}).localData === 'Discard') return [];
    const data = await localDataOn(node, storageOf(target.cluster));
    return data ? [{ victim, data }] : [];
  });
  const held = checked.flat();
  if (!held[0]) return undefined;
  const sentences = [
    ...held.slice(0, NODES_SHOWN).map(({ victim, data }) => describe(victim, data)),
    ...(held.length > NODES_SHOWN ? [`So it is with ${held.length - NODES_SHOWN} more of the nodes.`] : []),
    WAYS_ON,
  ];
  return {
    reason: 'LocalData',
    name: claimOf(held[0].data.volume),
    message: sentences.join(' '),
    victims: held.map(({ victim }) => victim),
  };
}
