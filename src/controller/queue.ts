import { isDeepStrictEqual } from 'node:util';
import { type Drain, type DrainStatus, isActive } from '../api/drain.js';
import { getOrInsert } from '../api/map.js';
import { instant } from '../api/time.js';
import type { Drainers, Limits, QueueRef } from '../drainers/drainer.js';
import type { Clock } from '../kube/clock.js';
import { orderQueue, type QueueEntry, type QueuePosition } from './queue-order.js';

/** Changes that come together lead to one computation. Many Drains wait longer, so that its share of the CPU stays small. */
const MIN_INTERVAL_MS = 10;
const INTERVAL_MS_PER_ENTRY = 0.1;

/** An attempt that has ended keeps its slot until its node is uncordoned. An undo that keeps failing gives it up after this. */
const UNDO_KEEPS_SLOT_MS = 5 * 60_000;

const NO_LIMITS: Limits = { cluster: Infinity };

interface Entry {
  /** As stored, or with the status that its worker is about to write over that version. */
  drain: Drain;
  limits?: (() => Limits) | 'NotWaiting';
  /**
   * Its start is being written. That write is guarded by the stored version, so the slot is kept for exactly as long
   * as the cache shows that version, even if the reply is lost.
   */
  starting?: boolean;
  position?: QueuePosition;
  /** Set while its worker waits for the next computation. */
  answer?: (position: QueuePosition) => void;
}

/** A target that is being removed is never given back. */
function awaitsUndo({ phase, held, leavingTime, goneTime }: DrainStatus): boolean {
  return (phase === 'Failed' || phase === 'Cancelled') && held === true && !leavingTime && !goneTime;
}

function isInQueue(drain: Drain): boolean {
  const { status = {} } = drain;
  return isActive(drain) || awaitsUndo(status) || (status.abandonedSequence !== undefined && !status.goneTime);
}

/** All that the order depends on. */
function orderInputs({ status = {} }: Drain): unknown {
  const { phase, uid, origin, cause, pool, sequence, abandonedSequence, leavingTime, held } = status;
  const { group, scaleDown, afterSequence, waveSequence } = status.lastRequest ?? {};
  const request = [group, scaleDown?.id, afterSequence, waveSequence];
  return JSON.stringify([phase, uid, origin, cause, pool, sequence, abandonedSequence, leavingTime, held, request]);
}

function asStarted(status: DrainStatus): DrainStatus {
  return { ...status, phase: 'Draining', sequence: { started: Infinity } };
}

function answer(entry: Entry, position: QueuePosition): void {
  if (entry.answer && position === 'Start') entry.starting = true;
  entry.answer?.(position);
  entry.answer = undefined;
}

/** Keeps every queue's order current. Slots are handed out in one synchronous step, so no two Drains take the last. */
export class Queues {
  private readonly entries = new Map<string, Entry>();
  private computedAt = -Infinity;
  /** Set while a change awaits its computation. */
  private cancelTimer?: () => void;
  /** Set while an undo keeps a slot, for the moment at which it gives that up. */
  private cancelUndoTimer?: () => void;

  constructor(
    private readonly drainers: Drainers,
    private readonly clock: Clock,
    /** Called for a Drain whose position has changed. */
    private readonly wake: (name: string) => void,
  ) {}

  /** Takes in a change to a stored Drain, or its deletion. */
  update(name: string, stored: Drain | undefined): void {
    if (stored && isInQueue(stored)) return void this.put(stored);
    const entry = this.entries.get(name);
    if (!entry) return;
    answer(entry, 'Undecided');
    this.entries.delete(name);
    this.recompute();
  }

  /** For a Drain that lacks only a slot, at the version that the cache shows. With `Start`, the slot is reserved. */
  position(draft: Drain, limits: () => Limits = () => NO_LIMITS): Promise<QueuePosition> {
    const entry = this.put(draft);
    const isUpToDate = typeof entry.limits === 'function' && !this.cancelTimer;
    entry.limits = limits;
    if (isUpToDate && entry.position && entry.position !== 'Start') return Promise.resolve(entry.position);
    this.recompute();
    return new Promise((resolve) => (entry.answer = resolve));
  }

  /** The Drain does not wait for a slot, so others may go first. */
  stepAside(name: string): void {
    const entry = this.entries.get(name);
    if (!entry || entry.limits === 'NotWaiting') return;
    const wasAwaited = entry.limits === undefined || entry.drain.status?.phase === 'Queued';
    entry.limits = 'NotWaiting';
    entry.position = undefined;
    if (wasAwaited) this.recompute();
  }

  /** Has the order computed again soon, as after a change to the limits. */
  recompute(): void {
    const intervalMs = Math.max(MIN_INTERVAL_MS, this.entries.size * INTERVAL_MS_PER_ENTRY);
    this.cancelTimer ??= this.clock.after(this.computedAt + intervalMs - this.clock.monotonic(), () => this.compute());
  }

  stop(): void {
    for (const name of [...this.entries.keys()]) this.update(name, undefined);
    this.cancelTimer?.();
    this.cancelUndoTimer?.();
  }

  private put(drain: Drain): Entry {
    const known = this.entries.get(drain.metadata.name);
    if (!known || known.starting || orderInputs(known.drain) !== orderInputs(drain)) this.recompute();
    const entry = known ?? { drain };
    // The worker decided on another version, so its write would fail.
    if (entry.drain.metadata.resourceVersion !== drain.metadata.resourceVersion) answer(entry, 'Undecided');
    if (entry.drain.status?.attempt !== drain.status?.attempt) entry.limits = entry.position = undefined;
    this.entries.set(drain.metadata.name, Object.assign(entry, { drain, starting: false }));
    return entry;
  }

  private compute(): void {
    this.cancelTimer = undefined;
    this.computedAt = this.clock.monotonic();
    const now = this.clock.now();
    let nextReleaseAt = Infinity;
    const queues = new Map<string, QueueRef & { entries: QueueEntry[] }>();
    for (const [name, { drain, limits, starting }] of this.entries) {
      const { status = {} } = drain;
      const ref = this.drainers[drain.spec.target.kind].queueOf(drain);
      const queue = getOrInsert(queues, ref.key, () => ({ ...ref, entries: [] }));
      const releaseAt = awaitsUndo(status) ? instant(status.finishTime) + UNDO_KEEPS_SLOT_MS : 0;
      if (releaseAt > now) nextReleaseAt = Math.min(nextReleaseAt, releaseAt);
      const isWaiting = typeof limits === 'function' && status.phase === 'Queued' && !starting;
      queue.entries.push({
        name,
        status: starting ? asStarted(status) : status,
        limits: isWaiting ? limits() : limits && 'NotWaiting',
        isBeingUndone: releaseAt > now,
      });
    }
    this.cancelUndoTimer?.();
    if (nextReleaseAt < Infinity) this.cancelUndoTimer = this.clock.after(nextReleaseAt - now, () => this.recompute());
    for (const { entries, oneRequestAtATime } of queues.values())
      for (const [name, position] of orderQueue(entries, oneRequestAtATime)) this.tell(name, position);
  }

  private tell(name: string, position: QueuePosition): void {
    const entry = this.entries.get(name) as Entry;
    // It keeps its last position until the Drain ahead of it has been reconciled.
    if (position === 'Undecided' && !entry.answer) return;
    const hasChanged = position === 'Start' || !isDeepStrictEqual(position, entry.position);
    entry.position = position;
    if (entry.answer) answer(entry, position);
    else if (hasChanged) this.wake(name);
  }
}
