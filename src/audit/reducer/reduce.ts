// Turns events into records, for the cluster and for a saved log. Replicas write in no fixed order, so the result does
// not depend on the order in which the events come. Each function takes the records of one request key.
import { groupBy, omitBy, sortBy, uniqBy } from 'es-toolkit';
import { type AuditSpec, MAX_VICTIMS, type RecordedVictim } from '../../api/audit-record.js';
import { instant } from '../../api/time.js';
import { type Progress, withPods, withProgress } from './progress.js';
import { hasLapsed, MAX_REASONS, ownPassOf, type Pass, seriesOf } from './record-of.js';

const MAX_REFUSALS = 10;
/** A pool can have thousands of records, and a request can only continue one of the latest. */
const LATEST_RECORDS = 50;
/** A node goes within milliseconds of the verdict, and the two are dated by different replicas. */
const CLOCK_SKEW_MS = 10_000;

const isSameVictim = (a: RecordedVictim, b: RecordedVictim): boolean =>
  a.drain === b.drain && (a.uid ?? b.uid) === (b.uid ?? a.uid);

/** Each victim of the first record with each entry that the second has for it. */
function victimsInBoth(a: AuditSpec, b: AuditSpec): [RecordedVictim, RecordedVictim][] {
  const others = groupBy(b.victims ?? [], ({ drain }) => drain);
  return (a.victims ?? []).flatMap((one) =>
    (others[one.drain] ?? [])
      .filter((other) => isSameVictim(one, other))
      .map((other): [RecordedVictim, RecordedVictim] => [one, other]),
  );
}

/** An object is deleted once, but the API server may have that reviewed again, and by another replica. */
function areOneDelete(a: AuditSpec, b: AuditSpec): boolean {
  const followsClosely = (one: AuditSpec, other: AuditSpec): boolean =>
    one.verdict !== 'Denied' && instant(one.firstTime) <= instant(other.lastTime) + CLOCK_SKEW_MS;
  return a.action === 'Remove' && a.operation === 'DELETE' && followsClosely(a, b) && followsClosely(b, a);
}

/** Whether two records of one series are about the same attempt or, where one names none, about the same stretch of time. */
function belongTogether(known: AuditSpec, next: AuditSpec): boolean {
  const shared = victimsInBoth(known, next);
  const haveOneAttempt = shared.some(([a, b]) => a.attempt && a.attempt === b.attempt);
  if (known.key || (haveOneAttempt && !hasLapsed(known))) return true;
  const haveOtherAttempts = known.victims && next.victims && shared.every(([a, b]) => a.attempt && b.attempt);
  if (haveOtherAttempts && !haveOneAttempt) return false;
  const isRepeatedReview = next.count === 0 || areOneDelete(known, next);
  const beganInTime = (one: AuditSpec, other: AuditSpec): boolean =>
    one.firstTime <= (ownPassOf(other)?.time ?? other.endedBy?.time ?? other.endTime ?? one.firstTime);
  return isRepeatedReview || (beganInTime(next, known) && beganInTime(known, next));
}

/** Of two entries for one victim, the one that has got further. */
function furthest(a: RecordedVictim, b: RecordedVictim): RecordedVictim {
  const rankOf = ({ ending, endTime }: RecordedVictim): number =>
    ['Allowed', 'Removed'].indexOf(ending ?? '') * 4 + (endTime ? 2 : 0) + (ending ? 1 : 0);
  const [behind, ahead] = rankOf(a) < rankOf(b) ? [a, b] : [b, a];
  const { uid = behind.uid, attempt = behind.attempt, outcome = behind.outcome } = ahead;
  return { ...ahead, uid, attempt, outcome };
}

/** One entry for each attempt on each victim. */
function mergedVictims(...specs: AuditSpec[]): RecordedVictim[] | undefined {
  const all = specs.flatMap(({ victims = [] }) => victims);
  const merged: RecordedVictim[] = [];
  for (const victim of sortBy(all, ['drain', ({ uid = '~' }) => uid, ({ attempt = '~' }) => attempt])) {
    const last = merged.at(-1);
    const isSame = last && isSameVictim(last, victim) && (victim.attempt ?? last.attempt) === last.attempt;
    if (isSame) merged[merged.length - 1] = furthest(last, victim);
    else merged.push(victim);
  }
  return merged.length > 0 ? merged.slice(0, MAX_VICTIMS) : undefined;
}

function latestOf(...passes: AuditSpec['endedBy'][]): AuditSpec['endedBy'] {
  const given = passes.filter((pass) => pass !== undefined);
  return sortBy(given, [({ time = '' }) => time, 'user']).at(-1);
}

function merged(a: AuditSpec, b: AuditSpec): AuditSpec {
  const victims = mergedVictims(a, b);
  if (a.verdict !== b.verdict) {
    const [refused, allowed] = a.verdict === 'Denied' ? [a, b] : [b, a];
    const endedBy = latestOf(refused.endedBy, ownPassOf(allowed), allowed.endedBy);
    return withPods({ ...refused, victims, endedBy }, allowed.pods);
  }
  const [earlier = a, later = b] = sortBy([a, b], ['lastTime', 'message']);
  const refusals = sortBy([...(a.refusals ?? []), ...(b.refusals ?? [])], ['time', 'message']);
  const spec = {
    ...earlier,
    ...omitBy(later, (value) => value === undefined || value === ''),
    count: areOneDelete(a, b) ? Math.max(a.count, b.count) : a.count + b.count,
    firstTime: a.firstTime < b.firstTime ? a.firstTime : b.firstTime,
    reasons: [...new Set([...a.reasons, ...b.reasons])].sort().slice(0, MAX_REASONS),
    refusals:
      refusals.length > 0 ? uniqBy(refusals, ({ reasons }) => reasons.join()).slice(0, MAX_REFUSALS) : undefined,
    endedBy: latestOf(a.endedBy, b.endedBy),
    victims,
  };
  return withPods(spec, earlier.pods);
}

/** Adds the record of an event to the one that it continues, or else puts it at the end. */
export function withRecord(records: readonly AuditSpec[], next: AuditSpec, progress: Progress): AuditSpec[] {
  const series = seriesOf(next);
  const continued = records
    .slice(-LATEST_RECORDS)
    .findLast(
      (known) =>
        seriesOf(known) === series && belongTogether(withProgress(known, progress), withProgress(next, progress)),
    );
  return continued ? records.map((known) => (known === continued ? merged(known, next) : known)) : [...records, next];
}

/** Nothing unless the request that went through removes what the record is about. */
function withPass(spec: AuditSpec, pass: Pass, passed: AuditSpec): AuditSpec | undefined {
  const shared = new Set(victimsInBoth(spec, passed).map(([victim]) => victim));
  const isRefusal = spec.verdict === 'Denied';
  const namesNoVictims = !spec.victims || !passed.victims;
  const applies = namesNoVictims
    ? isRefusal && !spec.endedBy
    : shared.size > 0 && (isRefusal || pass.user !== spec.user);
  if (!applies) return undefined;
  const allow = (victim: RecordedVictim): RecordedVictim =>
    namesNoVictims || shared.has(victim)
      ? furthest(victim, { ...victim, ending: 'Allowed', endTime: undefined })
      : victim;
  return { ...spec, victims: spec.victims?.map(allow), endedBy: latestOf(spec.endedBy, pass) };
}

/** The records, each with its ending and its pods, and with whoever's request for the same removal went through. */
export function concluded(records: readonly AuditSpec[], progress: Progress): AuditSpec[] {
  const passes = sortBy(
    records.flatMap((passed) => {
      const pass = ownPassOf(passed);
      return pass ? { pass, passed } : [];
    }),
    [({ pass }) => pass.time],
  );
  return records.map((record) => {
    let spec = record;
    for (const { pass, passed } of passes) {
      if (record.action !== 'Remove' || passed === record || pass.time < record.firstTime) continue;
      const { ending, endTime } = withProgress(spec, progress);
      const skewMs = ending === 'Removed' ? CLOCK_SKEW_MS : 0;
      if (endTime && instant(pass.time) > instant(endTime) + skewMs) break;
      spec = withPass(spec, pass, passed) ?? spec;
    }
    return withProgress(spec, progress);
  });
}
