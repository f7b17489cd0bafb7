// What maxRemovals remembers of nodes that have gone, as pure functions.
import { countBy } from 'es-toolkit';
import type { Policy } from '../api/policy.js';
import type { RemovalRule } from '../api/removal-rule.js';
import { MAX_PAST_REMOVALS, type Reservation } from '../api/reservation.js';
import { compareText } from '../api/text.js';
import { instant, parseDuration, timestamp } from '../api/time.js';
import { clusterKey } from '../kube/clusters.js';

const periodFor = ({ periods }: Reservation, name: string): string | undefined =>
  periods?.find(({ rule }) => rule === name)?.per;

/**
 * Whether the removal counts against the rule. The coordinator ends it by its own clock, so `now` matters only while the
 * rule's period is shorter than it has been.
 */
export function countsAgainst({ name, maxRemovals }: RemovalRule, reservation: Reservation, now: number): boolean {
  if (!maxRemovals || !reservation.rules?.includes(name)) return false;
  const periodMs = parseDuration(maxRemovals.per);
  const isShortened = periodMs < parseDuration(periodFor(reservation, name) ?? maxRemovals.per);
  return !isShortened || !reservation.goneTime || now < instant(reservation.goneTime) + periodMs;
}

/** Once its Node has gone, a reservation stays for the longest period that each of its rules has had. */
export function afterRemoval(reservation: Reservation, { removalRules }: Policy, now: number): Reservation | undefined {
  const goneTime = reservation.goneTime ?? timestamp(now);
  const periods = (reservation.rules ?? []).flatMap((rule) => {
    const known = [periodFor(reservation, rule), removalRules.find(({ name }) => name === rule)?.maxRemovals?.per];
    const [per] = known.filter((each) => each !== undefined).sort((a, b) => parseDuration(b) - parseDuration(a));
    return per && now < instant(goneTime) + parseDuration(per) ? { rule, per } : [];
  });
  const rules = periods.map(({ rule }) => rule);
  return rules.length
    ? { ...reservation, goneTime, rules, periods, machine: undefined, idleTime: undefined }
    : undefined;
}

/**
 * Keeps a long history small. Past removals that count against the same rules are merged, the closest in time first.
 * The earlier one then counts until the later one ends, so a rule is never more lenient for it. Rules that use
 * no more than their share of the entries are left as they are.
 */
export function withPastMerged(reservations: Reservation[]): Reservation[] {
  const past = reservations.filter(({ goneTime }) => goneTime);
  if (past.length <= MAX_PAST_REMOVALS) return reservations;
  const sorted = past
    .map((reservation) => {
      const group = JSON.stringify([clusterKey(reservation.cluster), reservation.periods]);
      return { reservation, group, time: instant(reservation.goneTime) };
    })
    .sort((a, b) => compareText(a.group, b.group) || a.time - b.time);
  const sizes = countBy(sorted, ({ group }) => group);
  const share = MAX_PAST_REMOVALS / Object.keys(sizes).length;
  const gaps = sorted.flatMap(({ group, time }, index) => {
    const next = sorted[index + 1];
    return next?.group === group && (sizes[group] ?? 0) > share ? { index, ms: next.time - time } : [];
  });
  const closest = gaps.sort((a, b) => a.ms - b.ms).slice(0, past.length - MAX_PAST_REMOVALS);
  const mergedIntoNext = new Set(closest.map(({ index }) => index));

  const kept: Reservation[] = [];
  let count = 0;
  for (const [index, { reservation }] of sorted.entries()) {
    count += reservation.count ?? 1;
    if (mergedIntoNext.has(index)) continue;
    kept.push({ ...reservation, count: count > 1 ? count : undefined });
    count = 0;
  }
  return [...kept, ...reservations.filter(({ goneTime }) => !goneTime)];
}
