import { LRUCache } from 'lru-cache';
import { type Drain, isDrained } from '../api/drain.js';
import { digest } from '../api/names.js';
import type { Policy } from '../api/policy.js';
import type { Verdict } from '../audit/trail.js';
import type { Clock } from '../kube/clock.js';
import type { Informer } from '../kube/informer.js';
import { covers } from '../requests/record.js';
import type { Removal } from '../requests/removal.js';
import { type DenialNotes, notDrained } from './messages.js';
import { newsAmong, repeatTargets } from './request-drains.js';
import { stateOf, type VictimState } from './victims.js';

/** Bounds how long a change that no watch shows, such as a Cluster's deletion, can go unnoticed. */
const FRESH_MS = 30_000;
const LONGEST_PLAIN_KEY = 512;
const MAX_CACHED_VICTIMS = 20_000;

export interface Denial {
  states: readonly VictimState[];
  policy: Policy;
  notes: DenialNotes;
  /** Whether the request would still have the same victims, as far as a watch can tell. */
  unchanged?: () => boolean;
  /** The same for what rules and pauses say of them. */
  rulesUnchanged: () => boolean;
}

export interface CachedDenial {
  verdict: Verdict;
  /** The victims on whose Drains to record that the request has come again. */
  repeatOn: VictimState[];
}

interface Entry extends Denial {
  /** On the monotonic clock. */
  cachedAt: number;
  /** The last answer, and the Drains that it was made from. */
  last?: { drains: (Drain | undefined)[]; answer: CachedDenial };
}

/** The same for the same request on the same version of an object. */
export function fingerprint(removal: Removal): string {
  const { operation, group, resource, namespace, name, uid, user, oldObject, object, options } = removal;
  const version = oldObject?.metadata.resourceVersion;
  const key = JSON.stringify([operation, group, resource, namespace, name, uid, user, version, object?.spec, options]);
  return key.length > LONGEST_PLAIN_KEY ? digest(key) : key;
}

/** Whether a live review would do no more than deny the request again. */
function isOnlyRepeat(states: readonly VictimState[], drains: (Drain | undefined)[]): boolean {
  const isNewsFor = newsAmong(states);
  const isUnchanged = (state: VictimState, index: number): boolean => {
    const [{ request, blocker, notReady }, drain] = [state.victim, drains[index]];
    const { phase, lastRequest, goneTime, error, nodeNotReady } = drain?.status ?? {};
    // A failed drain may be retried only an hour later, so the requests until then can wait for the next batch.
    const awaitsRetry = phase === 'Failed' && !goneTime && covers(lastRequest, request);
    // What the gate could not read, the coordinator may have read since.
    const hasBeenRead = blocker !== undefined && error === undefined;
    const showsReadiness = phase === 'Queued' || phase === 'Draining' || phase === 'Failed';
    const hasReadinessChanged = showsReadiness && nodeNotReady?.message !== notReady?.message;
    return (awaitsRetry || !isNewsFor(state, drain)) && !hasBeenRead && !hasReadinessChanged;
  };
  return states.every(isUnchanged) && !drains.every(isDrained);
}

/** Answers a repeated request without a read. It can only deny: whatever might pass goes back to live reads. */
export class DenialCache {
  private readonly entries = new LRUCache<string, Entry>({
    maxSize: MAX_CACHED_VICTIMS,
    sizeCalculation: ({ states }) => states.length + 1,
  });

  constructor(
    private readonly drains: Informer<Drain>,
    private readonly clock: Clock,
  ) {}

  set(key: string, denial: Denial): void {
    // The Nodes and Machines that were read are most of a victim's size.
    const states = denial.states.map(({ name, victim: { target, request, blocker, notReady } }) => ({
      name,
      victim: { target, request, blocker, notReady },
    }));
    this.entries.set(key, { ...denial, states, cachedAt: this.clock.monotonic() });
  }

  get(key: string, policy: Policy): CachedDenial | undefined {
    const entry = this.entries.get(key);
    if (entry?.policy !== policy) return undefined;
    if (this.clock.monotonic() - entry.cachedAt > FRESH_MS || entry.unchanged?.() === false) return undefined;
    if (!entry.rulesUnchanged()) return undefined;
    const drains = entry.states.map(({ name }) => this.drains.get(name));
    if (!entry.last?.drains.every((drain, index) => drain === drains[index])) {
      const states = entry.states.map(({ name, victim }) => stateOf(victim, this.drains, name));
      if (!isOnlyRepeat(states, drains)) return undefined;
      const verdict = notDrained(states, { changesTimeout: entry.notes.changesTimeout });
      entry.last = { drains, answer: { verdict, repeatOn: repeatTargets(states) } };
    }
    return entry.last.answer;
  }
}
