import { setMaxListeners } from 'node:events';
import pTimeout, { type Options } from 'p-timeout';
import { getOrInsert } from '../api/map.js';

/** Time and chance, passed in so that a test can own both. */
export interface Clock {
  /** The wall clock, for deadlines and windows only. Other machines may disagree with it. */
  now(): number;
  /** Milliseconds from an arbitrary start. It never jumps, and it runs on while the process is stopped. */
  monotonic(): number;
  /** Calls back once, and returns the function that cancels it. */
  after(ms: number, callback: () => void): () => void;
  random(): number;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: Date.now,
  monotonic: () => performance.now(),
  random: Math.random,
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

const abortListeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Returns the function that takes the listener off. A signal searches its listeners whenever one is added or removed, and
 * the coordinator's would have one for each Drain. So they are kept in a set, behind one listener.
 */
function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = getOrInsert(abortListeners, signal, () => {
    const all = new Set<() => void>();
    signal.addEventListener('abort', () => all.forEach((each) => each()));
    return all;
  });
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Lets one loop sleep until it is notified, its time is up or it is aborted. A notification while it is awake is kept. */
export class Notifier {
  private pending = false;
  private wake?: () => void;

  constructor(private readonly clock: Clock) {}

  readonly notify = (): void => {
    this.pending = true;
    this.wake?.();
  };

  /** Never rejects: the caller checks its signal. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (!this.pending && !signal.aborted) {
      const cancel = this.clock.after(ms, this.notify);
      const stopListening = onAbort(signal, this.notify);
      await new Promise<void>((resolve) => (this.wake = resolve));
      cancel();
      stopListening();
    }
    this.pending = false;
  }
}

/** Ends early, without an error, when the signal aborts. */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Notifier(clock).wait(ms, signal);
}

/** Runs the task after each pause of `ms`, until the signal aborts. */
export async function every(clock: Clock, ms: number, signal: AbortSignal, task: () => unknown): Promise<void> {
  for (;;) {
    await pause(clock, ms, signal);
    if (signal.aborted) return;
    await task();
  }
}

/** Repeats the task for as long as the work runs, and returns the work's result. */
export async function repeatDuring<T>(clock: Clock, ms: number, task: () => unknown, work: Promise<T>): Promise<T> {
  const ended = new AbortController();
  const [result] = await Promise.all([work.finally(() => ended.abort()), every(clock, ms, ended.signal, task)]);
  return result;
}

/** Doubles from `firstMs` with each failure, up to `maxMs`, and adds up to a quarter so that retries spread out. */
export function backoff(clock: Clock, failures: number, firstMs: number, maxMs: number): number {
  return Math.min(maxMs, firstMs * 2 ** Math.max(0, failures - 1)) * (1 + clock.random() / 4);
}

/**
 * A controller that also aborts with its parents. Abort it when done: that unhooks it. `AbortSignal.any` would
 * leave a record on a long-lived parent for every call.
 */
export function childOf(...parents: AbortSignal[]): AbortController {
  const child = new AbortController();
  setMaxListeners(0, child.signal);
  for (const parent of parents) {
    const stopListening = onAbort(parent, () => child.abort(parent.reason));
    onAbort(child.signal, stopListening);
  }
  const aborted = parents.find((parent) => parent.aborted);
  if (aborted) child.abort(aborted.reason);
  return child;
}

/** Keeps a listener in the set until the signal aborts, or for good. */
export function addUntil<T>(listeners: Set<T>, listener: T, signal?: AbortSignal): void {
  if (signal?.aborted) return;
  listeners.add(listener);
  if (signal) onAbort(signal, () => listeners.delete(listener));
}

/** Runs work under a signal that aborts with its parent, after `ms`, or when the work is done. */
export async function within<T>(
  clock: Clock,
  ms: number,
  parent: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const scope = childOf(parent);
  const cancel = clock.after(ms, () => scope.abort(new Error(`no answer within ${Math.round(ms / 1000)} s`)));
  try {
    scope.signal.throwIfAborted();
    return await work(scope.signal);
  } catch (error) {
    throw scope.signal.aborted ? scope.signal.reason : error;
  } finally {
    cancel();
    scope.abort('done');
  }
}

/** The work's result, or the fallback once `ms` have passed. The work goes on. */
export function orElse<T, U>(clock: Clock, ms: number, work: Promise<T>, fallback: () => U): Promise<T | U> {
  const customTimers = {
    setTimeout: (callback: () => void, delay: number) => clock.after(delay, callback),
    clearTimeout: (cancel?: () => void) => cancel?.(),
  } as unknown as Options<U>['customTimers'];
  return pTimeout(work, { milliseconds: Math.max(1, ms), fallback, customTimers });
}
