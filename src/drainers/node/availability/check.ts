// Whether a pod's workload can spare it now, and has room for its replacement, as one pure function.
// The drain and `draingate plan` share it.
import { blocked, type Blocker } from '../../../api/blocker.js';
import type { Settings } from '../../../api/settings.js';
import { warned, type Warning } from '../../../api/warning.js';
import { isCordoned, readyStatusOf } from '../../../kube/nodes.js';
import type { Node, Pod } from '../../../kube/resources.js';
import { isServing, subjectOf } from '../../../kube/pods.js';
import { canFinish } from '../pod-rules.js';
import type { Constraint } from '../../../scheduling/node-constraints.js';
import type { NoRoom, Placement } from '../../../scheduling/room.js';
import { mightSurge, releaseOf } from '../../../workloads/surge.js';
import { isPlaced, isUnschedulable, type Replica, type Workload } from '../../../workloads/workload.js';

/** What is known of one pod's surroundings. */
export interface Situation {
  settings: Pick<Settings, 'surge' | 'noRoom' | 'nodeBoundPods'>;
  /** Its Machine is replaced only once it has gone, so waiting brings no room. */
  isRemediation?: boolean;
  placement: Placement;
  /** Missing for a pod that is no service. */
  workload?: Workload;
  /** The UIDs of the pods that drains have begun to move. */
  departing?: Pick<ReadonlySet<string>, 'has'>;
  nodeNamed: (name: string) => Node | undefined;
  /** How many of the workload's pods its budgets let go at once when all are healthy. */
  allowance: number;
  /** Its Deployment or its volumes have turned out to allow no second pod, or its surge has been given up. */
  cannotSurge?: boolean;
  /** For a pod that a surge has released: how many pods the workload had available before, itself included. */
  availableBeforeSurge?: number;
  /** It has waited for a replacement for as long as the settings allow. */
  hasWaitedEnough?: boolean;
}

/** The `warning` says what an eviction would harm, also if a deadline overrules the `blocker`. */
export type AvailabilityResult = { warning?: Warning } & (
  | { action: 'Evict' }
  /** Its replacement must be available first. */
  | { action: 'Surge'; blocker: Blocker }
  /** With `needs`, nothing is Pending that would bring a node, so a placeholder pod has to ask for one. */
  | { action: 'Wait'; blocker: Blocker; needs?: NoRoom['needs'] }
);

const ROOM_REMEDY = 'Add a node that it fits on, or set noRoom: Warn.';
const LAST_READY = 'it is the last ready pod of its workload';

const noOtherNode = (shortage: string): string => `No other node can take it (${shortage})`;

export function noRoomBlocker(pod: Pod, shortage: string, why?: string): Blocker {
  return blocked(subjectOf(pod), 'NoRoom', `${noOtherNode(shortage)}${why ? `, and ${why}` : ''}. ${ROOM_REMEDY}`);
}

function nodeBoundLoss({ volume, source }: Constraint): string {
  return volume
    ? `Its volume ${volume.metadata.name} is on this node: the pod stays Pending, and the data is lost if the node is removed.`
    : `Only this node matches ${source}, so it stays Pending.`;
}

export function placementWarning(pod: Pod, placement: Placement): Warning | undefined {
  if (placement.type === 'Fits') return undefined;
  if (placement.type === 'NodeBound') return warned(subjectOf(pod), 'NodeBound', nodeBoundLoss(placement.constraint));
  const loss = `${noOtherNode(placement.shortage)}, so its replacement stays Pending until there is room.`;
  return warned(subjectOf(pod), 'NoRoom', loss);
}

/** A pod that runs to completion, such as a step of a workflow, has no uptime to lose. */
function downtimeWarning(pod: Pod): Warning | undefined {
  const message =
    'No other pod of its workload is available and it is not surged, so the workload is down until its replacement is Ready. Run a second replica.';
  return canFinish(pod) ? undefined : warned(subjectOf(pod), 'Downtime', message);
}

/** What keeps the workload from having another pod available, and what to do if that lasts. */
function describeWait({ failure }: Workload, siblings: readonly Replica[]): string {
  if (failure) return `No new pod can be created: ${failure.replace(/\.$/, '')}. Lift that, or set noRoom: Warn.`;
  const waiting = siblings.filter(({ available, terminating }) => !available && !terminating);
  const stuck = waiting.find(isUnschedulable);
  if (stuck) return `Pod ${stuck.name} has no node (${stuck.unschedulable?.replace(/\.$/, '')}). ${ROOM_REMEDY}`;
  const [first] = waiting;
  if (!first) return 'A new pod is about to start.';
  if (!first.node)
    return `Pod ${first.name} has yet to be scheduled. If that lasts, find out why, or set noRoom: Warn.`;
  if (first.serving) return `Pod ${first.name} must stay Ready for its minReadySeconds.`;
  return `Pod ${first.name} is not Ready yet. If that lasts, find out why, or set noRoom: Warn.`;
}

/** One pod among the others of its workload. */
class Siblings {
  constructor(
    private readonly pod: Pod,
    private readonly workload: Workload,
    private readonly situation: Situation,
  ) {}

  private readonly stays = ({ uid }: Replica): boolean =>
    uid !== this.pod.metadata.uid && !this.situation.departing?.has(uid);

  /** The node controller takes a while to set the pods of a lost node to not Ready. */
  private readonly isUp = (replica: Replica): boolean => {
    const node = replica.available && this.stays(replica) ? this.situation.nodeNamed(replica.node ?? '') : undefined;
    return node !== undefined && readyStatusOf(node) === 'True';
  };

  /** Those that no drain has begun to move. */
  get staying(): Replica[] {
    return this.workload.replicas.filter(this.stays);
  }

  get hasAvailable(): boolean {
    return this.workload.replicas.some(this.isUp);
  }

  get available(): number {
    return this.workload.replicas.filter(this.isUp).length;
  }

  /** One on a cordoned node does not count: somebody may be evicting it at this moment. */
  get hasAvailableOnOpenNode(): boolean {
    const isOnOpenNode = ({ node = '' }: Replica): boolean =>
      node !== this.pod.spec?.nodeName && !isCordoned(this.situation.nodeNamed(node) as Node);
    return this.workload.replicas.some((replica) => this.isUp(replica) && isOnOpenNode(replica));
  }

  get servingOnSameNode(): number {
    return this.staying.filter(({ node, serving }) => serving && node === this.pod.spec?.nodeName).length;
  }
}

/** A sibling that the scheduler cannot place takes any new room first, and shows what the room check cannot see. */
function shortageOf({ placement, settings }: Situation, workload: Workload): string | undefined {
  if (placement.type === 'NoRoom') return placement.shortage;
  const isSiblingStuck =
    placement.type === 'Fits' && settings.noRoom === 'Pace' && workload.replicas.some(isUnschedulable);
  return isSiblingStuck ? 'the scheduler has found none for another pod of its workload' : undefined;
}

/** Under Pace one pod of a workload may wait for room, and only while all the others are ready. */
function whyPaced(pod: Pod, { wanted }: Workload, siblings: Siblings): string | undefined {
  const { staying } = siblings;
  if (staying.filter(isPlaced).length + 1 < wanted) return 'its workload may have only one pod waiting for room';
  const isOneUnready = isServing(pod) && staying.filter(({ serving }) => serving).length + 1 < wanted;
  return isOneUnready ? 'another pod of its workload is not Ready' : undefined;
}

function shouldSurge(pod: Pod, situation: Situation, siblings: Siblings, lacksRoom: boolean): boolean {
  const { settings, placement, allowance, cannotSurge, isRemediation } = situation;
  const canStartBeside = placement.type === 'NoRoom' || (placement.type === 'Fits' && !placement.needsOldPodGone);
  if (cannotSurge || !canStartBeside || !mightSurge(pod)) return false;
  // Whatever `surge` says, this is the only way in which Pace can move the last pod.
  if (lacksRoom && settings.noRoom === 'Pace' && !siblings.hasAvailable) return true;
  if (!settings.surge) return false;
  if (allowance <= 0) return true;
  if ((lacksRoom && isRemediation) || siblings.hasAvailableOnOpenNode) return false;
  // Its budget may itself keep one of this node's replicas serving until another is.
  return siblings.servingOnSameNode < allowance;
}

/** Whether waiting can give the workload another available pod. */
function isAnotherComing({ settings, placement }: Situation, { wanted, replicas }: Workload): boolean {
  if (wanted < 2 || (placement.type === 'NodeBound' && placement.withSiblings)) return false;
  return settings.noRoom === 'Pace' || replicas.filter(isUnschedulable).length < wanted - 1;
}

function checkService(
  pod: Pod,
  situation: Situation,
  workload: Workload,
  ofRoom: Warning | undefined,
): AvailabilityResult {
  const { settings, placement, availableBeforeSurge = Infinity } = situation;
  const siblings = new Siblings(pod, workload, situation);
  const isLast = isServing(pod) && !siblings.hasAvailable;
  const warning = ofRoom ?? (isLast ? downtimeWarning(pod) : undefined);
  const surging = (): Blocker => {
    const first = isLast ? `It is the last ready pod of its workload, so its` : 'Its';
    const message = `${first} replacement must be Ready first. ${describeWait(workload, siblings.staying)}`;
    return blocked(subjectOf(pod), 'Surging', message);
  };

  if (releaseOf(pod)) {
    const isReplaced = siblings.available >= Math.min(workload.wanted, availableBeforeSurge);
    return isReplaced ? { action: 'Evict' } : { action: 'Surge', blocker: surging(), warning };
  }
  const shortage = shortageOf(situation, workload);
  const isPaced = shortage !== undefined && settings.noRoom === 'Pace';
  const paced = isPaced ? whyPaced(pod, workload, siblings) : undefined;
  if (isPaced && paced) return { action: 'Wait', blocker: noRoomBlocker(pod, shortage, paced), warning };
  if (shouldSurge(pod, situation, siblings, shortage !== undefined))
    return { action: 'Surge', blocker: surging(), warning };
  if (!isLast) return { action: 'Evict', warning };

  if (isAnotherComing(situation, workload) && !situation.hasWaitedEnough) {
    const message = `It is the last available pod of its workload. ${describeWait(workload, siblings.staying)}`;
    return { action: 'Wait', blocker: blocked(subjectOf(pod), 'LastAvailable', message), warning };
  }
  if (!isPaced) return { action: 'Evict', warning };
  const needs = placement.type === 'NoRoom' ? placement.needs : undefined;
  return { action: 'Wait', blocker: noRoomBlocker(pod, shortage, LAST_READY), warning, needs };
}

export function checkAvailability(pod: Pod, situation: Situation): AvailabilityResult {
  const { placement, workload, settings, nodeNamed } = situation;
  const warning = placementWarning(pod, placement);
  if (placement.type === 'NodeBound' && settings.nodeBoundPods === 'Block') {
    const message = `${nodeBoundLoss(placement.constraint)} Move it and delete the pod, or set nodeBoundPods: Evict.`;
    return { action: 'Wait', blocker: blocked(subjectOf(pod), 'NodeBound', message), warning };
  }
  // The pods of a lost node get no traffic once they are set to not Ready, so keeping them protects nothing.
  const node = nodeNamed(pod.spec?.nodeName ?? '');
  const isLost = node !== undefined && readyStatusOf(node) !== 'True' && !isServing(pod);
  const isServed = workload !== undefined && workload.wanted > 0 && !isLost;
  return isServed ? checkService(pod, situation, workload, warning) : { action: 'Evict', warning };
}
