import { LRUCache } from 'lru-cache';
import { type Drain, isDrained } from '../api/drain.js';
import { digest } from '../api/names.js';
import type { Policy } from '../api/policy.js';
import type { Verdict } from '../audit/trail.js';
import type { Clock } from '../kube/clock.js';
import type { Informer } from '../kube/informer.js';
import { covers } from '../requests/record.js';
import type { Removal } from '../requests/removal.js';
import { notDrained } from './messages.js';
import { newsAmong, repeatTargets } from './request-drains.js';
import { stateOf, type VictimState } from './victims.js';

/** Bounds how long a change that no watch shows, such as a Cluster's deletion, can go unnoticed. */
const FRESH_MS = 30_000;
/** A refusal can rest on other Nodes, which no watch of the gate's shows. This only keeps a flood from the API server. */
const REFUSAL_FRESH_MS = 1000;
const LONGEST_PLAIN_KEY = 512;
const MAX_CACHED_VICTIMS = 20_000;

export interface CachedDenial {
  verdict: Verdict;
  /** The victims on whose Drains to record that the request has come again. */
  repeatOn: VictimState[];
}

interface Entry {
  policy: Policy;
  /** On the monotonic clock. */
  expiresAt: number;
  /** Whether what the verdict rests on is still the same, as far as the watches can tell. */
  unchanged: ((() => boolean) | undefined)[];
  answer: () => CachedDenial | undefined;
}

type Basis = Pick<Entry, 'policy' | 'unchanged'>;

/** The same for the same request on the same version of an object. */
export function fingerprint(removal: Removal, rulesOnly: boolean): string {
  const { operation, group, resource, namespace, name, uid, user, oldObject, object, options } = removal;
  const version = oldObject?.metadata.resourceVersion;
  const key = JSON.stringify([operation, group, resource, namespace, name, uid, user, version, object?.spec, options]);
  return `${rulesOnly} ${key.length > LONGEST_PLAIN_KEY ? digest(key) : key}`;
}

/** Whether a live review would do no more than deny the request again. `lastNotReady` has each Drain's not-Ready message at the last one. */
function isOnlyRepeat(
  states: readonly VictimState[],
  drains: (Drain | undefined)[],
  lastNotReady: (string | undefined)[],
): boolean {
  const isNewsFor = newsAmong(states);
  const isUnchanged = (state: VictimState, index: number): boolean => {
    const [{ request, blocker, notReady }, drain] = [state.victim, drains[index]];
    const { phase, lastRequest, goneTime, error, nodeNotReady } = drain?.status ?? {};
    // A failed drain may be retried only an hour later, so the requests until then can wait for the next batch.
    const awaitsRetry = phase === 'Failed' && !goneTime && covers(lastRequest, request);
    // What the gate could not read, the coordinator may have read since.
    const hasBeenRead = blocker !== undefined && error === undefined;
    const showsReadiness = phase === 'Queued' || phase === 'Draining' || phase === 'Failed';
    // By their own clocks, the gate and the coordinator can differ on whether the node counts as dead yet.
    const differsAsBefore = notReady && nodeNotReady && nodeNotReady.message === lastNotReady[index];
    const hasReadinessChanged = showsReadiness && nodeNotReady?.message !== notReady?.message && !differsAsBefore;
    return (awaitsRetry || !isNewsFor(state, drain)) && !hasBeenRead && !hasReadinessChanged;
  };
  return states.every(isUnchanged) && !drains.every(isDrained);
}

/** Answers a repeated request without a read. It can only deny: whatever might pass goes back to live reads. */
export class DenialCache {
  private readonly entries = new LRUCache<string, Entry>({ maxSize: MAX_CACHED_VICTIMS });

  constructor(
    private readonly drains: Informer<Drain>,
    private readonly clock: Clock,
  ) {}

  get(key: string, policy: Policy): CachedDenial | undefined {
    const entry = this.entries.get(key);
    if (entry?.policy !== policy || this.clock.monotonic() >= entry.expiresAt) return undefined;
    return entry.unchanged.some((test) => test?.() === false) ? undefined : entry.answer();
  }

  /** For a refusal by a rule, a pause or local data. */
  setRefusal(key: string, basis: Basis, verdict: Verdict): void {
    const expiresAt = this.clock.monotonic() + REFUSAL_FRESH_MS;
    this.entries.set(key, { ...basis, expiresAt, answer: () => ({ verdict, repeatOn: [] }) }, { size: 1 });
  }

  /** The answer follows the Drains of these victims, and is worded again only when one of those has changed. */
  setNotDrained(key: string, basis: Basis, all: readonly VictimState[], changesTimeout?: boolean): void {
    // The Nodes and Machines that were read are most of a victim's size.
    const victims = all.map(({ name, victim: { target, request, blocker, notReady } }) => ({
      name,
      victim: { target, request, blocker, notReady },
    }));
    const lastNotReady = all.map(({ drain }) => drain?.status?.nodeNotReady?.message);
    let last: { drains: (Drain | undefined)[]; answer: CachedDenial } | undefined;
    const answer = (): CachedDenial | undefined => {
      const drains = victims.map(({ name }) => this.drains.get(name));
      if (!last?.drains.every((drain, index) => drain === drains[index])) {
        const states = victims.map(({ name, victim }) => stateOf(victim, this.drains, name));
        if (!isOnlyRepeat(states, drains, lastNotReady)) return undefined;
        last = { drains, answer: { verdict: notDrained(states, { changesTimeout }), repeatOn: repeatTargets(states) } };
      }
      return last.answer;
    };
    this.entries.set(key, { ...basis, expiresAt: this.clock.monotonic() + FRESH_MS, answer }, { size: all.length + 1 });
  }
}
