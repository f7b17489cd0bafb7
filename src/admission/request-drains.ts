import pLimit from 'p-limit';
import { type Drain, isActive } from '../api/drain.js';
import { instant, timestamp } from '../api/time.js';
import type { Drainers } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import { Notifier, orElse } from '../kube/clock.js';
import type { Informer } from '../kube/informer.js';
import { CONCURRENT_WRITES, type Requests } from '../requests/recorder.js';
import type { Standing } from './messages.js';

const WAIT_MS = 3000;
const EMPTINESS_WITHIN_MS = 1500;
const REPEAT_WITHIN_MS = 1000;

export interface FirstLookDeps {
  client: KubeClient;
  drains: Informer<Drain>;
  drainers: Drainers;
  requests: Requests;
}

export function isDrained(drain: Drain | undefined): boolean {
  return drain !== undefined && isActive(drain) && drain.status?.phase === 'Drained';
}

/** An API server repeats a review whose Node the drain has cordoned meanwhile. That one need not list the pods again. */
function wasJustBusy(drain: Drain | undefined, now: number): boolean {
  const { phase, blockers, startTime } = drain?.status ?? {};
  return phase === 'Draining' && blockers !== undefined && now - instant(startTime) < REPEAT_WITHIN_MS;
}

/** Stops at the first victim that has something to move, and takes an error or a slow answer for one. */
export function allEmpty(standings: readonly Standing[], { client, drainers }: FirstLookDeps): Promise<boolean> {
  const limit = pLimit(CONCURRENT_WRITES);
  let empty = true;
  const look = async ({ victim: { target, blocker } }: Standing): Promise<void> => {
    if (empty && (blocker ?? !(await drainers[target.kind].isEmpty(target).catch(() => false)))) empty = false;
  };
  const all = limit.map(standings, look).then(() => empty);
  return orElse(client.clock, EMPTINESS_WITHIN_MS, all, () => (empty = false));
}

/** The Drains that an earlier scale-down of these groups began, and that this one does not need. */
export function superseded(
  drains: Informer<Drain>,
  groups: readonly string[],
  standings: readonly Standing[],
): string[] {
  if (groups.length === 0) return [];
  const wanted = new Set(standings.map(({ name }) => name));
  return drains.values().flatMap((drain) => {
    const { lastRequest, leavingTime } = drain.status ?? {};
    const ofGroup = lastRequest?.scaleDown && groups.includes(lastRequest.group ?? '');
    return ofGroup && isActive(drain) && !leavingTime && !wanted.has(drain.metadata.name) ? drain.metadata.name : [];
  });
}

/**
 * Records the request on every Drain concerned, and waits a moment for the coordinator: until it has something to say,
 * or, if the victims are empty, until it has issued their proofs. Returns whether the request may pass now.
 */
export async function askAndWait(
  standings: readonly Standing[],
  withdrawn: readonly string[],
  now: number,
  deps: FirstLookDeps,
): Promise<boolean> {
  const { client, drains, requests } = deps;
  const { clock, signal } = client;
  const open = standings.filter(({ drain }) => !isDrained(drain));
  const empty = !open.some(({ drain }) => wasJustBusy(drain, now)) && (await allEmpty(open, deps));
  const until = clock.now() + WAIT_MS;
  const timing = { time: timestamp(now), waitUntil: timestamp(until), empty: empty || undefined };

  const limit = pLimit(CONCURRENT_WRITES);
  const serials = new Map<string, number>();
  const written = Promise.all([
    limit.map(withdrawn, async (name) => serials.set(name, await requests.withdraw(name))),
    limit.map(standings, async ({ name, victim }) =>
      serials.set(name, await requests.ask(name, victim.target, victim.demand, timing)),
    ),
  ]);
  // The writes for a very large scale-down go on after the answer.
  if (!(await orElse(clock, WAIT_MS, written, () => undefined))) return false;

  const hasAnswered = ([name, serial]: [string, number]): boolean => {
    const drain = drains.get(name);
    const { phase, handledRequest = 0, blockers, held } = drain?.status ?? {};
    if (!drain || handledRequest < serial) return false;
    if (withdrawn.includes(name)) return isActive(drain) || !held;
    return phase !== 'Draining' || (!empty && blockers !== undefined);
  };
  const notifier = new Notifier(clock);
  const unsubscribe = drains.subscribe(notifier.notify);
  while (![...serials].every(hasAnswered) && clock.now() < until && !signal.aborted) {
    await notifier.wait(until - clock.now(), signal);
  }
  unsubscribe();
  return empty;
}
