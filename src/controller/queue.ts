import { isDeepStrictEqual } from 'node:util';
import { type Drain, type DrainStatus, isActive } from '../api/drain.js';
import { instant } from '../api/time.js';
import type { Drainers, Limits } from '../drainers/drainer.js';
import type { Clock } from '../kube/clock.js';
import { orderQueue, type QueueEntry, type QueuePosition } from './queue-order.js';

/** Changes that come together lead to one computation. A long queue waits longer, so that its share of the CPU stays small. */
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

interface Queue {
  key: string;
  byRequest: boolean;
  entries: Map<string, Entry>;
  computedAt: number;
  /** Set while a change awaits its computation. */
  cancelTimer?: () => void;
  /** Set while an undo keeps a slot, for the moment at which it gives that up. */
  cancelUndoTimer?: () => void;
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
  const { phase, origin, cause, pool, sequence, abandonedSequence, leavingTime, held } = status;
  const { group, scaleDown, afterSequence, waveSequence } = status.lastRequest ?? {};
  const request = [group, scaleDown?.id, afterSequence, waveSequence];
  return JSON.stringify([phase, origin, cause, pool, sequence, abandonedSequence, leavingTime, held, request]);
}

function asStarted(status: DrainStatus): DrainStatus {
  return { ...status, phase: 'Draining', sequence: { started: Infinity } };
}

/** Keeps every queue's order current. Slots are handed out in one synchronous step, so no two Drains take the last. */
export class Queues {
  private readonly queues = new Map<string, Queue>();
  private readonly queueOfDrain = new Map<string, Queue>();

  constructor(
    private readonly drainers: Drainers,
    private readonly clock: Clock,
    /** Called for a Drain whose position has changed. */
    private readonly wake: (name: string) => void,
  ) {}

  /** Takes in a change to a stored Drain, or its deletion. */
  update(name: string, stored: Drain | undefined): void {
    if (stored && isInQueue(stored)) return void this.put(stored);
    this.remove(name);
  }

  /** For a Drain that lacks only a slot, at the version that the cache shows. With `Start`, the slot is reserved. */
  position(draft: Drain, limits: () => Limits = () => NO_LIMITS): Promise<QueuePosition> {
    const { queue, entry } = this.put(draft);
    const wasCandidate = typeof entry.limits === 'function';
    entry.limits = limits;
    if (wasCandidate && !queue.cancelTimer && entry.position && entry.position !== 'Start') {
      return Promise.resolve(entry.position);
    }
    this.schedule(queue);
    return new Promise((resolve) => (entry.answer = resolve));
  }

  /** The Drain does not wait for a slot, so others may go first. */
  stepAside(name: string): void {
    const queue = this.queueOfDrain.get(name);
    const entry = queue?.entries.get(name);
    if (!queue || !entry || entry.limits === 'NotWaiting') return;
    const wasAwaited = entry.limits === undefined || entry.drain.status?.phase === 'Queued';
    entry.limits = 'NotWaiting';
    entry.position = undefined;
    if (wasAwaited) this.schedule(queue);
  }

  limitsChanged(): void {
    for (const queue of this.queues.values()) this.schedule(queue);
  }

  stop(): void {
    for (const name of [...this.queueOfDrain.keys()]) this.remove(name);
  }

  private put(drain: Drain): { queue: Queue; entry: Entry } {
    const { name } = drain.metadata;
    const { key, oneRequestAtATime = false } = this.drainers[drain.spec.target.kind].queueOf(drain);
    if (this.queueOfDrain.get(name)?.key !== key) this.remove(name);
    const queue = this.queues.get(key) ?? {
      key,
      byRequest: oneRequestAtATime,
      entries: new Map<string, Entry>(),
      computedAt: -Infinity,
    };
    this.queues.set(key, queue);
    this.queueOfDrain.set(name, queue);

    const known = queue.entries.get(name);
    if (!known || known.starting || orderInputs(known.drain) !== orderInputs(drain)) this.schedule(queue);
    const entry = known ?? { drain };
    // The worker decided on another version, so its write would fail.
    if (entry.drain.metadata.resourceVersion !== drain.metadata.resourceVersion) this.answer(entry, 'Undecided');
    if (entry.drain.status?.attempt !== drain.status?.attempt) entry.limits = entry.position = undefined;
    entry.drain = drain;
    entry.starting = false;
    queue.entries.set(name, entry);
    return { queue, entry };
  }

  private remove(name: string): void {
    const queue = this.queueOfDrain.get(name);
    const entry = queue?.entries.get(name);
    if (!queue || !entry) return;
    this.answer(entry, 'Undecided');
    this.queueOfDrain.delete(name);
    queue.entries.delete(name);
    if (queue.entries.size > 0) return this.schedule(queue);
    queue.cancelTimer?.();
    queue.cancelUndoTimer?.();
    this.queues.delete(queue.key);
  }

  private schedule(queue: Queue): void {
    const intervalMs = Math.max(MIN_INTERVAL_MS, queue.entries.size * INTERVAL_MS_PER_ENTRY);
    const delayMs = queue.computedAt + intervalMs - this.clock.monotonic();
    queue.cancelTimer ??= this.clock.after(delayMs, () => this.compute(queue));
  }

  private compute(queue: Queue): void {
    queue.cancelTimer = undefined;
    queue.computedAt = this.clock.monotonic();
    const now = this.clock.now();
    let nextReleaseAt = Infinity;
    const entries = [...queue.entries].map(([name, { drain, limits, starting }]): QueueEntry => {
      const { status = {} } = drain;
      if (starting) return { name, status: asStarted(status), limits: 'NotWaiting' };
      const releaseAt = awaitsUndo(status) ? instant(status.finishTime) + UNDO_KEEPS_SLOT_MS : 0;
      if (releaseAt > now) {
        nextReleaseAt = Math.min(nextReleaseAt, releaseAt);
        return { name, status, isBeingUndone: true };
      }
      return {
        name,
        status,
        limits: typeof limits === 'function' && status.phase === 'Queued' ? limits() : limits && 'NotWaiting',
      };
    });
    queue.cancelUndoTimer?.();
    if (nextReleaseAt < Infinity)
      queue.cancelUndoTimer = this.clock.after(nextReleaseAt - now, () => this.schedule(queue));
    for (const [name, position] of orderQueue(entries, queue.byRequest)) {
      const entry = queue.entries.get(name) as Entry;
      // It keeps its last position until the Drain ahead of it has been reconciled.
      if (position === 'Undecided' && !entry.answer) continue;
      const isNews = position === 'Start' || !isDeepStrictEqual(position, entry.position);
      entry.position = position;
      if (entry.answer) this.answer(entry, position);
      else if (isNews) this.wake(name);
    }
  }

  private answer(entry: Entry, position: QueuePosition): void {
    if (entry.answer && position === 'Start') entry.starting = true;
    entry.answer?.(position);
    entry.answer = undefined;
  }
}
