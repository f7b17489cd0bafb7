// What goes into an AuditRecord, as pure functions.
import { type AuditSpec, MAX_RECORDED_PODS, MAX_VICTIMS, type RecordedVictim } from '../../api/audit-record.js';
import { type Drain, isDrained } from '../../api/drain.js';
import { drainName } from '../../api/names.js';
import type { RequestTime } from '../../api/request.js';
import type { Target } from '../../api/target.js';
import { compareText, plain } from '../../api/text.js';
import { timestamp } from '../../api/time.js';
import type { Override, Requester, Verdict } from '../trail.js';

const MAX_REFUSALS = 10;
const MAX_REASONS = 32;

function victimOf(target: Target): RecordedVictim {
  return { kind: target.kind, namespace: target.namespace, name: target.name, drain: drainName(target) };
}

function firstOf(
  { user, operation, kind, namespace, name, uid }: Omit<Requester, 'dryRun'>,
  { time, afterSequence }: RequestTime,
): Omit<AuditSpec, 'action' | 'verdict' | 'reasons' | 'message'> {
  const object = {
    kind,
    namespace: namespace && plain(namespace, 63),
    name: plain(name, 253),
    uid: uid && plain(uid, 64),
  };
  return {
    user: plain(user, 256),
    operation: plain(operation, 16),
    object,
    count: 1,
    firstTime: timestamp(time),
    lastTime: timestamp(time),
    afterSequence,
  };
}

export function ofVerdict(
  requester: Requester,
  { verdict, reason, givenReason, ...more }: Verdict,
  at: RequestTime,
): AuditSpec {
  const time = timestamp(at.time);
  const [reasons, message] = [[...(more.obstacles ?? []), reason].slice(-MAX_REASONS), plain(more.message)];
  const victims = more.victims?.length ? more.victims.slice(0, MAX_VICTIMS).map(victimOf) : undefined;
  const common = { ...firstOf(requester, at), action: 'Remove', verdict, reasons, message, givenReason };
  if (verdict === 'Denied') return { ...common, victims, refusals: [{ time, reasons, message }] };
  return {
    ...common,
    victims: victims?.map((victim) => ({ ...victim, ending: 'Removed' })),
    ending: 'Removed',
    endTime: time,
  };
}

/** A drain that a user starts stays open until it has ended, so that it gets its outcome and its pods. */
export function ofOverride(override: Override, at: RequestTime): AuditSpec {
  const { action, message, givenReason, victim } = override;
  const end = action === 'Drain' || action === 'Force' ? {} : { ending: 'Done', endTime: timestamp(at.time) };
  const victims = victim && [victimOf(victim)];
  return {
    ...firstOf(override, at),
    action,
    verdict: 'Observed',
    reasons: [action],
    message,
    givenReason,
    victims,
    ...end,
  };
}

/** In the order of first sight. Of two with one key, the later adds to the earlier. */
function union<T>(keyOf: (item: T) => string, most: number, ...lists: (readonly T[] | undefined)[]): T[] | undefined {
  const items = new Map<string, T>();
  for (const item of lists.flatMap((list) => list ?? []))
    items.set(keyOf(item), { ...items.get(keyOf(item)), ...item });
  return items.size > 0 ? [...items.values()].slice(0, most) : undefined;
}

function withVictimsAndPods(spec: AuditSpec, added: Pick<AuditSpec, 'victims' | 'pods' | 'morePods'>): AuditSpec {
  const all = union(({ drain, namespace, name }) => `${drain} ${namespace}/${name}`, Infinity, spec.pods, added.pods);
  const deletedFirst = all?.sort((a, b) => compareText(a.action, b.action));
  const unlisted = Math.max(0, (all?.length ?? 0) - MAX_RECORDED_PODS) + (added.morePods ?? 0);
  return {
    ...spec,
    victims: union(({ drain }) => drain, MAX_VICTIMS, spec.victims, added.victims),
    pods: deletedFirst?.slice(0, MAX_RECORDED_PODS),
    morePods: Math.max(spec.morePods ?? 0, unlisted) || undefined,
  };
}

/** The same request has come again. */
export function merged(earlier: AuditSpec, later: AuditSpec): AuditSpec {
  const isNew = ({ reasons }: { reasons: string[] }): boolean =>
    !earlier.refusals?.some((each) => each.reasons.join() === reasons.join());
  const [first, last] = [[earlier.firstTime, later.firstTime].sort(), [earlier.lastTime, later.lastTime].sort()];
  return {
    ...withVictimsAndPods(earlier, later),
    count: earlier.count + later.count,
    firstTime: first[0] as string,
    lastTime: last[1] as string,
    reasons: [...new Set([...earlier.reasons, ...later.reasons])].slice(0, MAX_REASONS),
    message: later.message,
    refusals: earlier.refusals && [...earlier.refusals, ...(later.refusals ?? []).filter(isNew)].slice(0, MAX_REFUSALS),
  };
}

/** Whether a request that went through is the end of these refusals. A scale-down of other victims is not. */
export function ends(allowed: AuditSpec, { victims }: AuditSpec): boolean {
  const gone = new Set(allowed.victims?.map(({ drain }) => drain));
  return !victims || gone.size === 0 || victims.some(({ drain }) => gone.has(drain));
}

export function endedBy(refused: AuditSpec, allowed: AuditSpec): AuditSpec {
  const { user, reasons, givenReason, ending, endTime } = allowed;
  const victims = allowed.victims ?? refused.victims?.map((victim) => ({ ...victim, ending }));
  return {
    ...withVictimsAndPods(refused, { ...allowed, victims }),
    ending,
    endTime,
    endedBy: { user, reason: reasons.at(-1) ?? '', givenReason },
  };
}

/** Whether the Drain's attempt has ended, and is one that the record is about and not an earlier one. */
export function concerns(drain: Drain, { afterSequence = 0 }: AuditSpec): boolean {
  return isDrained(drain) || (drain.status?.sequence?.finished ?? 0) > afterSequence;
}

/** Adds the outcomes and the pods of these Drains' attempts. It can be repeated. */
export function withAttempts(spec: AuditSpec, drains: readonly Drain[]): AuditSpec {
  const known = new Map(spec.victims?.map((victim) => [victim.drain, victim]));
  const own = drains.filter((drain) => known.has(drain.metadata.name) && concerns(drain, spec));
  return withVictimsAndPods(spec, {
    victims: own.map(({ metadata: { name }, status: { phase, outcome, goneTime } = {} }) => {
      const victim = known.get(name) as RecordedVictim;
      return { ...victim, outcome, ending: goneTime || victim.ending === 'Removed' ? 'Removed' : phase };
    }),
    pods: own.flatMap(
      ({ metadata, status }) => status?.removedPods?.map((pod) => ({ ...pod, drain: metadata.name })) ?? [],
    ),
    morePods: Math.max(0, ...own.map(({ status }) => status?.moreRemovedPods ?? 0)),
  });
}
