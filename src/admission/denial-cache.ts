import { LRUCache } from 'lru-cache';
import { type Drain, isActive } from '../api/drain.js';
import { digest } from '../api/names.js';
import type { Policy } from '../api/policy.js';
import type { Demand } from '../api/request.js';
import type { Verdict } from '../audit/trail.js';
import type { Informer } from '../kube/informer.js';
import type { Removal, Victim } from '../requests/removal.js';
import { covers } from '../requests/recorder.js';
import { denialText } from './messages.js';

/** Bounds how long a change that no watch shows, such as a Cluster's deletion, can go unnoticed. */
const REMEMBER_MS = 30_000;
const LONGEST_PLAIN_KEY = 512;
const MAX_REMEMBERED_VICTIMS = 20_000;

export interface Denial {
  victims: { name: string; demand: Demand; victim: Victim }[];
  policy: Policy;
  time: number;
  unchanged?: () => boolean;
  /** The last verdict, and the Drains that it was worded from. */
  worded?: { drains: (Drain | undefined)[]; verdict: Verdict };
}

/** The same for the same request on the same version of an object. */
export function fingerprint({ operation, group, resource, namespace, name, uid, user, ...rest }: Removal): string {
  const version = rest.oldObject?.metadata.resourceVersion;
  const key = JSON.stringify([
    operation,
    group,
    resource,
    namespace,
    name,
    uid,
    user,
    version,
    rest.object?.spec,
    rest.options,
  ]);
  return key.length > LONGEST_PLAIN_KEY ? digest(key) : key;
}

/** Lets a repeated denial be given from memory. It can only deny: whatever might pass goes back to live reads. */
export class RecentDenials {
  private readonly denials = new LRUCache<string, Denial>({
    maxSize: MAX_REMEMBERED_VICTIMS,
    sizeCalculation: ({ victims }) => victims.length + 1,
  });

  constructor(private readonly drains: Informer<Drain>) {}

  remember(key: string, denial: Denial): void {
    const victims = denial.victims.map(({ name, demand, victim: { target, blocker } }) => {
      return { name, demand, victim: { target, demand, blocker } };
    });
    this.denials.set(key, { ...denial, victims });
  }

  recall(key: string, policy: Policy, now: number): { denial: Denial; verdict: Verdict } | undefined {
    const denial = this.denials.get(key);
    if (!denial || denial.policy !== policy || now - denial.time > REMEMBER_MS || denial.unchanged?.() === false) {
      return undefined;
    }
    const drains = denial.victims.map(({ name }) => this.drains.get(name));
    if (!denial.worded?.drains.every((drain, index) => drain === drains[index])) {
      if (!stillStands(denial, drains)) return undefined;
      const standings = denial.victims.map(({ name, victim }, index) => ({ name, victim, drain: drains[index] }));
      const message = denialText(standings, [], false);
      const names = standings.map(({ name }) => name);
      denial.worded = { drains, verdict: { verdict: 'Denied', reason: 'NotDrained', message, drains: names } };
    }
    return { denial, verdict: denial.worded.verdict };
  }
}

function stillStands({ victims }: Denial, drains: readonly (Drain | undefined)[]): boolean {
  const statuses = drains.map((drain) => drain?.status ?? {});
  const current = victims.every(({ demand, victim }, index) => {
    const { lastRequest, goneTime, error } = statuses[index] ?? {};
    // What the gate could not read, the coordinator may have read since.
    return covers(lastRequest, demand) && !goneTime && (!victim.blocker || error !== undefined);
  });
  if (!current) return false;
  if (statuses.some(({ phase }) => phase === 'Failed')) return true;
  return drains.every((drain) => drain && isActive(drain)) && statuses.some(({ phase }) => phase !== 'Drained');
}
