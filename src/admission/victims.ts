import { awaitedAttempt } from '../api/audit-record.js';
import { type Drain, isDrained } from '../api/drain.js';
import { digest, drainName } from '../api/names.js';
import type { Policy } from '../api/policy.js';
import type { Informer } from '../kube/informer.js';
import type { ProofCheck } from '../proof/check.js';
import type { Resolution, Victim } from '../requests/removal.js';
import { isEnforced } from '../rules/why-refused.js';

/** One victim of a request, with all that is known about it. */
export interface VictimState {
  /** The name of its Drain. */
  name: string;
  victim: Victim;
  /** From the cache. Missing unless it is about this very victim, and not an earlier one of the same name. */
  drain?: Drain;
  check?: ProofCheck;
  /** The attempt that the request waits for. Missing while there is no Drain. */
  attempt?: string;
}

/** What a request would remove. Victims in a pool that is only audited stand apart. */
export type Victims = Omit<Extract<Resolution, { type: 'victims' }>, 'victims'> & {
  enforced: VictimState[];
  audited: VictimState[];
};

export function stateOf(victim: Victim, drains: Informer<Drain>, name = drainName(victim.target)): VictimState {
  const drain = drains.get(name);
  const { uid, goneTime } = drain?.status ?? {};
  const isAboutVictim = !goneTime && (victim.request.uid ?? uid) === uid;
  return {
    name,
    victim,
    drain: isAboutVictim ? drain : undefined,
    attempt: drain && awaitedAttempt(drain, isAboutVictim),
  };
}

/** By its live check where there was one, and otherwise by its Drain. */
export function isDone({ drain, check }: VictimState): boolean {
  return check ? check.valid : isDrained(drain);
}

export function victimsOf(
  { victims, ...resolution }: Extract<Resolution, { type: 'victims' }>,
  policy: Policy,
  drains: Informer<Drain>,
): Victims {
  const enforced = victims.filter((victim) => isEnforced(victim, policy));
  const audited = victims.filter((victim) => !isEnforced(victim, policy));
  const names = enforced.map(({ target }) => drainName(target)).sort();
  const scaleDown = resolution.groups && { id: digest(names.join()), victims: names.length };
  return {
    ...resolution,
    surplus: enforced.length === 0 && audited.length > 0 ? [] : resolution.surplus,
    enforced: enforced.map((victim) => stateOf({ ...victim, request: { ...victim.request, scaleDown } }, drains)),
    audited: audited.map((victim) => stateOf({ ...victim, unpinned: false }, drains)),
  };
}
