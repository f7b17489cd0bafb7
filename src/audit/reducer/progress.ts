// What became of attempts and victims, and how that ends the records which name them.
import { minBy, sortBy, uniqBy } from 'es-toolkit';
import { attemptId, type AuditSpec, type RecordedPod, type RecordedVictim } from '../../api/audit-record.js';
import type { Drain } from '../../api/drain.js';
import { getOrInsert } from '../../api/map.js';
import { instant } from '../../api/time.js';
import type { AuditEvent, NewEvent, ProgressEvent } from '../audit-events.js';
import { awaitsDrain, hasLapsed, lastActiveOf, ownPassOf, seriesOf } from './record-of.js';

const MAX_PODS = 2000;
/** A record is one object, so the other attempts of a large scale-down list their pods in records of their own. */
const VICTIMS_WITH_PODS = 10;
const FINAL_STATES = ['Failed', 'Cancelled', 'Restarted', 'Removed'];

type Change = Omit<ProgressEvent, 'id' | 'progress'>;

const isFinal = ({ state = '' }: Change): boolean => FINAL_STATES.includes(state);

/** The events that begin no record. Adding one twice changes nothing. */
export class Progress {
  private readonly byDrain = new Map<string, Change[]>();
  private readonly lapses = new Map<string, string>();

  add(event: AuditEvent): void {
    if ('progress' in event) this.addChange(event);
    if ('lapse' in event) this.lapses.set(`${event.series} ${event.lastActive}`, event.eventTime);
    if ('podRemoval' in event) {
      const { drain, attempt, eventTime, namespace, name, action } = event;
      this.addChange({ drain, attempt, eventTime, pods: [{ namespace, name, action }] });
    }
  }

  addChange(change: Change): void {
    getOrInsert(this.byDrain, change.drain, () => []).push(change);
  }

  get isEmpty(): boolean {
    return this.byDrain.size === 0;
  }

  of(drain: string): readonly Change[] {
    return this.byDrain.get(drain) ?? [];
  }

  lapseTimeOf(spec: AuditSpec): string | undefined {
    return this.lapses.size > 0 ? this.lapses.get(`${seriesOf(spec)} ${lastActiveOf(spec)}`) : undefined;
  }

  /** Drops what happened before this time, unless it is of an attempt that `isUnderWay`. */
  forget(time: string, isUnderWay: (drain: string, attempt?: string) => boolean): void {
    for (const [drain, changes] of this.byDrain) {
      const kept = changes.filter(({ eventTime, attempt }) => eventTime >= time || isUnderWay(drain, attempt));
      if (kept.length > 0) this.byDrain.set(drain, kept);
      else this.byDrain.delete(drain);
    }
    for (const [key, lapseTime] of this.lapses) if (lapseTime < time) this.lapses.delete(key);
  }
}

/** The state of a Drain's latest attempt. One that failed or was cancelled has no part in a later removal. */
export function progressOf(drain: Drain): NewEvent<ProgressEvent> {
  const { phase, outcome, reason, goneTime } = drain.status ?? {};
  const isRemoved = goneTime !== undefined && (phase === 'Drained' || reason === 'TargetGone');
  const state = isRemoved ? 'Removed' : phase;
  return { progress: 1, drain: drain.metadata.name, attempt: attemptId(drain), state, outcome };
}

/** For a request that was answered before its Drain existed: the first attempt that had not ended by then. */
function firstAttemptSince(time: string, changes: readonly Change[]): string | undefined {
  const ended = new Set(changes.filter((each) => isFinal(each) && each.eventTime < time).map(({ attempt }) => attempt));
  return changes.find(({ attempt }) => attempt && !ended.has(attempt))?.attempt;
}

/** A member's UID is that of its StatefulSet, which may have had a member of that name before. */
function isAbout(victim: RecordedVictim, { firstTime }: AuditSpec, { uid, eventTime }: Change): boolean {
  return uid !== undefined && uid === victim.uid && (victim.kind === 'Node' || eventTime >= firstTime);
}

/** A gate cannot know that an attempt had ended, and may have taken a later request for the end of its refusals. */
function endedBeforePass({ verdict, user, endedBy }: AuditSpec, end: Change): boolean {
  const restsOnAttempt = endedBy?.user === user && endedBy.reason === 'Drained';
  return verdict === 'Denied' && !restsOnAttempt && end.eventTime < (endedBy?.time ?? '');
}

function followed(victim: RecordedVictim, spec: AuditSpec, changes: Change[], lapseTime?: string): RecordedVictim {
  const takesNext = !victim.endTime && awaitsDrain(spec);
  const attempt = victim.attempt ?? (takesNext ? firstAttemptSince(spec.firstTime, changes) : undefined);
  const states = changes.filter((change) => attempt && change.attempt === attempt && change.state);
  const end = states.find(isFinal);
  const phase = (end ?? states.at(-1))?.state;
  const drainedAs = states.findLast((change) => change.outcome)?.outcome ?? victim.outcome;
  const known = { ...victim, attempt, outcome: [phase, victim.ending].includes('Failed') ? undefined : drainedAs };

  // The next coordinator may have ended the record without knowing that the attempt had been Drained.
  if (victim.endTime) return known.outcome && spec.action !== 'Remove' ? { ...known, ending: 'Drained' } : known;

  if (spec.action !== 'Remove') {
    const ending = known.outcome ? 'Drained' : (phase ?? victim.ending);
    if (end || !lapseTime) return { ...known, ending, endTime: end?.eventTime };
    return { ...known, ending: known.outcome ? ending : 'NotRepeated', endTime: lapseTime };
  }
  // A removal that has been allowed can go on whatever becomes of the drain.
  const isAllowed = victim.ending === 'Allowed' && !(end && endedBeforePass(spec, end));
  const endings = [
    ...changes.filter((change) => change.state === 'Removed' && isAbout(victim, spec, change)),
    ...(end && (!isAllowed || end.state === 'Removed') ? [end] : []),
    ...(lapseTime ? [{ state: isAllowed ? 'Allowed' : 'NotRepeated', eventTime: lapseTime }] : []),
  ];
  const first = minBy(endings, ({ eventTime }) => instant(eventTime));
  const ending = first?.state ?? (isAllowed ? 'Allowed' : (phase ?? victim.ending));
  return { ...known, ending, endTime: first?.eventTime };
}

/** The attempts whose pods the record lists. */
export function listedAttempts({ victims = [] }: AuditSpec): (string | undefined)[] {
  return victims.slice(0, VICTIMS_WITH_PODS).map(({ attempt }) => attempt);
}

function podsOf(victim: RecordedVictim, spec: AuditSpec, changes: readonly Change[]): RecordedPod[] {
  const { drain, attempt } = victim;
  const listsAttempt = attempt !== undefined && listedAttempts(spec).includes(attempt);
  const isOwn = (change: Change): boolean =>
    change.attempt
      ? listsAttempt && change.attempt === attempt
      : ownPassOf(spec) !== undefined && change.uid === victim.uid && change.eventTime >= spec.firstTime;
  return changes.filter(isOwn).flatMap(({ pods = [] }) => pods.map((pod) => ({ ...pod, drain, attempt })));
}

/** Deleted pods come first, so that a full list still shows what Force did. */
export function withPods(spec: AuditSpec, added: readonly RecordedPod[] = []): AuditSpec {
  if (added.length === 0) return spec;
  const keyOf = ({ action, drain, namespace, name }: RecordedPod): string => [action, drain, namespace, name].join(' ');
  const all = sortBy(uniqBy([...added, ...(spec.pods ?? [])], keyOf), [keyOf]);
  const morePods = Math.max(spec.morePods ?? 0, all.length - MAX_PODS) || undefined;
  return { ...spec, pods: all.slice(0, MAX_PODS), morePods };
}

/** A note says by itself how it ends. Any other record ends with the last of its victims. */
function withEnding(spec: AuditSpec, lapseTime: string | undefined): AuditSpec {
  const { action, key, victims, endedBy } = spec;
  const lapsed = lapseTime && !spec.endTime ? { ...spec, ending: 'NotRepeated', endTime: lapseTime } : spec;
  if (key && action !== 'Evict') return lapsed;
  const pass = ownPassOf(spec) ?? endedBy;
  if (!victims) return pass ? { ...spec, ending: 'Allowed', endTime: pass.time } : lapsed;
  const endings = victims.map(({ ending }) => ending);
  if (victims.some(({ endTime }) => !endTime)) {
    const soFar = action === 'Remove' ? pass && 'Allowed' : endings.find((ending) => ending === 'Drained');
    return { ...spec, ending: soFar, endTime: undefined };
  }
  const ending = ['Removed', 'Allowed', 'Failed'].find((each) => endings.includes(each)) ?? endings[0];
  return {
    ...spec,
    ending,
    endTime: victims
      .map(({ endTime }) => endTime)
      .sort()
      .at(-1),
  };
}

/** The record with all that is known of its attempts and its victims. What it says already is never taken back. */
export function withProgress(spec: AuditSpec, progress: Progress): AuditSpec {
  const lapseTime = progress.lapseTimeOf(spec);
  const changesOf = (victim: RecordedVictim): Change[] => {
    const until = hasLapsed(victim) ? victim.endTime : lapseTime;
    return progress.of(victim.drain).filter(({ eventTime }) => !until || eventTime <= until);
  };
  const victims = spec.victims?.map((victim) => followed(victim, spec, changesOf(victim), lapseTime));
  const wasLetGo = victims?.some(({ ending }) => ending === 'Allowed' || ending === 'Removed') ?? true;
  const updated = withEnding({ ...spec, victims, endedBy: wasLetGo ? spec.endedBy : undefined }, lapseTime);
  return withPods(
    updated,
    victims?.flatMap((victim) => podsOf(victim, updated, changesOf(victim))),
  );
}

/** The next coordinator may learn of an ending late, or only of a later one. The one that saw it knows better, as the log does. */
export function withEarliestEnds(spec: AuditSpec, progress: Progress): AuditSpec {
  const wasAllowed = ({ ending }: RecordedVictim): boolean =>
    ending === 'Removed' && (ownPassOf(spec) ?? spec.endedBy) !== undefined;
  const unfinished = spec.victims?.map((victim) => ({
    ...victim,
    ending: wasAllowed(victim) ? 'Allowed' : victim.ending,
    endTime: undefined,
  }));
  const seen = withProgress({ ...spec, victims: unfinished }, progress).victims;
  const victims = spec.victims?.map((victim, index) => {
    const { ending, endTime } = seen?.[index] ?? {};
    return endTime !== undefined && endTime < (victim.endTime ?? '') ? { ...victim, ending, endTime } : victim;
  });
  return { ...spec, victims };
}
