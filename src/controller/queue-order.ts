// Which queued Drains of one queue may start, as a pure function.
import { sortBy } from 'es-toolkit';
import type { DrainStatus } from '../api/drain.js';
import { count, firstFew } from '../api/text.js';
import { instant } from '../api/time.js';
import type { Limits } from '../drainers/drainer.js';
import { requestOf } from '../requests/record.js';
import { A_NEW_REQUEST, Waves } from './waves.js';

/** Only the first few that wait for a limit are told more than that, so that a change does not rewrite the whole queue. */
const FRONT_OF_QUEUE = 5;

export interface QueueEntry {
  name: string;
  status: DrainStatus;
  /**
   * Its limits if it is Queued and lacks only a slot, otherwise 'NotWaiting', and nothing until it has been reconciled.
   */
  limits?: Limits | 'NotWaiting';
  /** Its attempt has ended, and its node has yet to be uncordoned. */
  isBeingUndone?: boolean;
}

/** `Undecided` while a Drain ahead of it has not been reconciled, since nobody may overtake that one. */
export type QueuePosition = 'Start' | 'Undecided' | { reason: string; message: string };

/** Decides for one waiting Drain. One that may start counts from then on. */
type Admit = (entry: QueueEntry, limits: Limits) => QueuePosition;

const isWaiting = ({ status }: QueueEntry): boolean => status.phase === 'Queued';
/** A terminating MachineSet may delete none of its Machines until all are drained, so its drained ones hold no slot. */
const takesSlot = ({ status }: QueueEntry): boolean =>
  status.phase === 'Draining' || (status.phase === 'Drained' && status.cause !== 'OwnerDeleted');
const namesOf = (entries: readonly QueueEntry[]): string => firstFew(entries.map(({ name }) => name).sort());
const scaleDownOf = ({ status }: QueueEntry): string | undefined => requestOf(status)?.scaleDown?.id;

function increment<K>(counts: Map<K, number>, key: K): number {
  counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts.get(key) ?? 0;
}

/** Up to `maxUnavailable` nodes at once, in the cluster and in each pool. */
function upToLimits(entries: readonly QueueEntry[]): Admit {
  const inSlots = entries.filter((entry) => takesSlot(entry) || entry.isBeingUndone);
  const takenByPool = new Map<string | undefined, number>();
  for (const { status } of inSlots) increment(takenByPool, status.pool);
  const waves = new Waves(entries.filter((entry) => isWaiting(entry) || takesSlot(entry)).map(({ status }) => status));
  const abandoned = entries
    .map(({ status }) => status)
    .filter(({ abandonedSequence }) => abandonedSequence !== undefined);
  const waitingByLimit = new Map<string, number>();

  /** The limit that leaves no slot for a request made after this sequence number. */
  function fullLimit(status: DrainStatus, limits: Limits, asked: number): 'cluster' | 'pool' | undefined {
    const earlier = waves.earlierWaves(requestOf(status)?.group, status.pool, asked);
    // The slot of an abandoned drain stays taken for whoever has not asked since. A user's drain needs no new request.
    const closed =
      status.origin === 'User' ? [] : abandoned.filter(({ abandonedSequence = 0 }) => abandonedSequence > asked);
    const { cluster: usedInCluster = 0, pool: usedInPool = 0 } = limits.used ?? {};
    if (inSlots.length - earlier.total + closed.length + usedInCluster >= limits.cluster) return 'cluster';
    const closedInPool = closed.filter(({ pool }) => pool === status.pool).length;
    const inPool = (takenByPool.get(status.pool) ?? 0) - earlier.inPool + closedInPool + usedInPool;
    return inPool >= (limits.pool ?? Infinity) ? 'pool' : undefined;
  }

  return (entry, limits) => {
    const { status } = entry;
    const full = fullLimit(status, limits, waves.askedAfter(status));
    if (!full) {
      inSlots.push(entry);
      increment(takenByPool, status.pool);
      return 'Start';
    }
    const { group } = requestOf(status) ?? {};
    const limit = full === 'cluster' ? 'maxUnavailable' : `pool ${status.pool}`;
    const isInWaves = waves.hasStarted(group);
    if (increment(waitingByLimit, `${limit} ${isInWaves ? group : ''}`) > FRONT_OF_QUEUE) {
      return {
        reason: 'MaxUnavailable',
        message: 'as many nodes as allowed are unavailable, and other drains are ahead of it',
      };
    }
    if (fullLimit(status, limits, A_NEW_REQUEST)) {
      const inTheWay = full === 'cluster' ? inSlots : inSlots.filter((other) => other.status.pool === status.pool);
      const allows = `${limit} allows ${count(limits[full] ?? 0, 'node')} at once`;
      const used = limits.used?.[full];
      const heldBy = [namesOf(inTheWay), used && `${count(used, 'node')} not Ready or cordoned by others`].filter(
        Boolean,
      );
      return { reason: 'MaxUnavailable', message: `${allows}, held by ${heldBy.join(' and ')}` };
    }
    return isInWaves
      ? { reason: 'NextWave', message: 'the last wave has finished, and the next starts when the request comes again' }
      : {
          reason: 'AwaitingRequest',
          message: 'a drain ahead of it was abandoned, so it starts when it is asked for again',
        };
  };
}

/** The victims of one request start together, and those of the next wait until they are leaving. */
function oneRequestAtATime(entries: readonly QueueEntry[]): Admit {
  const inSlots = entries.filter((entry) => takesSlot(entry) && !entry.status.leavingTime);
  const gathered = new Map<string | undefined, number>();
  for (const entry of entries) if (isWaiting(entry) || takesSlot(entry)) increment(gathered, scaleDownOf(entry));

  return (entry) => {
    const { scaleDown } = requestOf(entry.status) ?? {};
    const others = inSlots.filter((other) => !scaleDown || scaleDownOf(other) !== scaleDown.id);
    if (others.length > 0) return { reason: 'OtherMember', message: `its set is held by ${namesOf(others)}` };
    if (entry.status.origin === 'Denial' && scaleDown && (gathered.get(scaleDown.id) ?? 0) < scaleDown.victims) {
      return { reason: 'Gathering', message: 'it starts together with the other members of the request' };
    }
    inSlots.push(entry);
    return 'Start';
  };
}

function oldestFirst(entries: readonly QueueEntry[]): QueueEntry[] {
  return sortBy(entries, [
    ({ status }) => status.sequence?.queued ?? 0,
    ({ status }) => instant(status.queueTime),
    'name',
  ]);
}

/** The position of each Drain that waits only for a slot. `entries` are those whose target is still there. */
export function orderQueue(entries: readonly QueueEntry[], byRequest = false): Map<string, QueuePosition> {
  const admit = byRequest ? oneRequestAtATime(entries) : upToLimits(entries);
  const positions = new Map<string, QueuePosition>();
  // The node of a running drain may have changed pools while no coordinator was there to record it.
  let isUndecided = entries.some((entry) => takesSlot(entry) && !entry.limits);
  for (const entry of oldestFirst(entries.filter(isWaiting))) {
    const { name, limits } = entry;
    if (!limits) isUndecided = true;
    else if (limits !== 'NotWaiting') positions.set(name, isUndecided ? 'Undecided' : admit(entry, limits));
  }
  return positions;
}
