import type { RecordedVictim } from '../api/audit-record.js';
import { type Blocker, describeSubject, obstacles } from '../api/blocker.js';
import { getOrInsert } from '../api/map.js';
import { describeTarget } from '../api/names.js';
import { diesFirst, withoutNotice } from '../api/not-ready.js';
import type { Target } from '../api/target.js';
import { firstFew, plain } from '../api/text.js';
import { type Verdict, victimOf } from '../audit/trail.js';
import type { Pass } from '../providers/provider.js';
import type { Victim } from '../requests/removal.js';
import type { Refusal } from '../rules/why-refused.js';
import { isDone, type VictimState } from './victims.js';

const SHOWN = 3;
const MAX_LENGTH = 4096;
const IN_AUDIT_MODE = 'draingate is in Audit mode, and would have denied this: ';

/** What a denial has to say besides the state of its victims. */
interface DenialNotes {
  /** The names of other Machines whose pins are in the way. */
  surplus?: readonly string[];
  /** Another caller's scale-down wants those Machines. */
  contested?: boolean;
  changesTimeout?: boolean;
  dryRun?: boolean;
}

/** What comes first in a message about these victims: that some are not Ready. */
function noticesOf(victims: readonly Victim[]): string[] {
  const notices = victims.flatMap(({ notReady }) => notReady?.message ?? []);
  const rest = notices.length - SHOWN;
  return [...notices.slice(0, SHOWN), ...(rest > 0 ? [`${rest} more are not Ready.`] : [])];
}

function afterNotices(victims: readonly Victim[], text: string): string {
  return plain([...noticesOf(victims), text].join(' '), MAX_LENGTH);
}

/** For the warning on a request that passes. It is cut short, and nobody has to wait, so it says only since when. */
function afterShortNotices(victims: readonly Victim[], text: string): string {
  const [notice] = noticesOf(victims);
  return plain(notice ? `${notice.replace(/\. .*/, '.')} ${text}` : text, MAX_LENGTH);
}

function progressOf({ victim, drain, check }: VictimState): string {
  const { phase, deadline, nodeNotReady } = drain?.status ?? {};
  const message = withoutNotice(drain?.status?.message ?? '', nodeNotReady);
  const subject = describeTarget(victim.target);
  if (check && !check.valid && check.problem) return `${subject} was drained, but ${check.problem}`;
  // Audit mode denies nothing, so it is no longer in force.
  if (drain?.status?.reason === 'AuditMode') return `${subject} is not drained`;
  switch (phase) {
    case 'Queued':
      return `${subject} is queued for a drain${message ? `: ${message}` : ''}`;
    case 'Draining': {
      const endsSooner = diesFirst({ nodeNotReady: victim.notReady, deadline });
      return `${subject} is draining: ${message}${endsSooner ? '' : ` (deadline ${deadline?.replace(/\.\d+Z/, 'Z')})`}`;
    }
    case 'Failed':
    case 'Cancelled':
      return `the drain of ${subject} ${phase === 'Failed' ? 'failed' : 'was cancelled'}: ${message}`;
    default:
      return `${subject} is not drained`;
  }
}

function blockersOf({ victim, drain, check }: VictimState): { listed: Blocker[]; total: number } {
  const live = check && !check.valid ? check.blockers : undefined;
  const all = victim.blocker ? [victim.blocker] : (live ?? drain?.status?.blockers ?? []);
  const listed = obstacles(all, drain?.status?.phase, victim.notReady).map((blocker) => ({
    ...blocker,
    message: withoutNotice(blocker.message, victim.notReady),
  }));
  // Those that need a person come first, so if any is left out, so is all that did not fit.
  const hasMore = all === drain?.status?.blockers && listed.length === all.length;
  return { listed, total: listed.length + (hasMore ? (drain?.status?.moreBlockers ?? 0) : 0) };
}

/** Names the pods that a drain is only waiting to see go. */
function describeStopping(open: readonly VictimState[]): string[] {
  const stopping = open
    .flatMap(({ drain }) => (drain?.status?.phase === 'Draining' ? (drain.status.blockers ?? []) : []))
    .filter(({ progress, reason }) => progress && reason === 'Terminating');
  return stopping.length > 0 ? [`Stopping: ${firstFew(stopping.map(describeSubject))}.`] : [];
}

/** Groups the first few blockers by cause, so that ten pods under one budget take one sentence. */
function describeBlockers(open: readonly VictimState[]): string[] {
  const all = open.map(blockersOf);
  const causes = new Map<string, string[]>();
  for (const blocker of all.flatMap(({ listed }) => listed)) {
    const cause = `(${blocker.reason}): ${plain(blocker.message, 400)}`;
    getOrInsert(causes, cause, () => []).push(describeSubject(blocker));
  }
  const shown = [...causes]
    .slice(0, SHOWN)
    .map(([cause, subjects]) => ({ cause, subjects: [...new Set(subjects)], size: subjects.length }));
  const rest = all.reduce((sum, { total }) => sum + total, 0) - shown.reduce((sum, { size }) => sum + size, 0);
  return [
    ...shown.map(({ cause, subjects }) => `Blocked by ${firstFew(subjects)} ${cause}`),
    ...(rest > 0 ? [`And by ${rest} more.`] : []),
  ];
}

/** Ties the nodes to what the caller asked for, and to the part of the policy that decides about them. */
function describeContext(shown: readonly VictimState[]): string[] {
  const machines = shown.flatMap(({ victim: { target, request } }) =>
    request.machine ? `${target.name} is the node of Machine ${request.machine.namespace}/${request.machine.name}` : [],
  );
  const pools = [...new Set(shown.flatMap(({ drain }) => drain?.status?.pool ?? []))];
  return [
    ...(machines.length > 0 ? [`${machines.join('; ')}.`] : []),
    ...(pools.length > 0 ? [`The policy's settings for pool ${pools.join(' and pool ')} apply.`] : []),
  ];
}

function nextStep(states: readonly VictimState[], open: readonly VictimState[], dryRun = false): string {
  const failed = open.find(({ victim, drain }) => drain?.status?.phase === 'Failed' && !victim.notReady);
  const status = states.length === 1 ? `draingate status drain/${states[0]?.name}` : 'draingate status';
  if (failed) {
    return `Remove the blockers, run "draingate drain drain/${failed.name}", and then this command again. See: ${status}`;
  }
  if (dryRun && open.some(({ drain }) => !drain)) return 'A dry run starts no drain: run the command without it.';
  const areAllDown = open.length > 0 && open.every(({ victim }) => victim.notReady?.deadTime);
  const when = areAllDown
    ? `${open.length === 1 ? 'the node counts' : 'the nodes count'} as dead`
    : 'the drain has finished';
  return `Run the same command again when ${when}. See: ${status}`;
}

function describeSurplus({ surplus = [], contested }: DenialNotes): string[] {
  if (surplus.length === 0) return [];
  return contested
    ? [`Another caller is asking for fewer replicas, so ${firstFew(surplus)} must finish draining or be cancelled.`]
    : [`${firstFew(surplus)} must first lose the pin of an earlier scale-down.`];
}

/** Failures first, then running drains, then the rest. */
function urgencyOf({ drain }: VictimState): number {
  const phase = drain?.status?.phase;
  return phase === 'Failed' ? 0 : phase === 'Draining' ? 1 : 2;
}

const namesOf = (states: readonly VictimState[]): string[] => states.map(({ name }) => name);
const victimsIn = (states: readonly VictimState[]): Victim[] => states.map(({ victim }) => victim);
const targetsOf = (states: readonly VictimState[]): Target[] => states.map(({ victim }) => victim.target);

/** For the audit trail, each with the attempt that the request waits for or rests on. */
const withAttempts = (states: readonly VictimState[]): RecordedVictim[] =>
  states.map(({ victim, attempt }) => victimOf(victim.target, victim.request.uid, attempt));
const withoutAttempts = (victims: readonly Victim[]): RecordedVictim[] =>
  victims.map(({ target, request }) => victimOf(target, request.uid));

function obstaclesOf(open: readonly VictimState[]): string[] {
  const reasons = open.flatMap((state) => [
    ...blockersOf(state).listed.map(({ reason }) => reason),
    state.drain?.status?.reason,
  ]);
  return [...new Set(reasons.filter((reason) => reason !== undefined))];
}

export function refused({ reason, name, message, victims }: Refusal, verdict: 'Denied' | 'WouldDeny'): Verdict {
  const preface = verdict === 'WouldDeny' ? IN_AUDIT_MODE : '';
  return {
    verdict,
    reason,
    message: preface + (verdict === 'Denied' ? afterNotices : afterShortNotices)(victims, message),
    refusedBy: name,
    victims: withoutAttempts(victims),
  };
}

/** For an autoscaler's taint, where only rules, pauses and local data are checked. */
export function allowedByRules({ enforced, audited }: { enforced: VictimState[]; audited: VictimState[] }): Verdict {
  const message = 'no rule or pause refuses it, and the autoscaler drains it';
  return {
    verdict: 'Allowed',
    reason: 'RulesAllow',
    message,
    victims: withoutAttempts(victimsIn([...enforced, ...audited])),
  };
}

/** Its message holds no running time, so unchanged state gives unchanged text. */
export function notDrained(states: readonly VictimState[], notes: DenialNotes): Verdict {
  const open = states.filter((state) => !isDone(state)).sort((a, b) => urgencyOf(a) - urgencyOf(b));
  const done = states.length - open.length;
  const only = states.length === 1 ? states[0] : undefined;
  const sentences = [
    ...(states.length > 1 ? [`${done} of ${states.length} drained.`] : []),
    ...(only && done === 1 ? [`${describeTarget(only.victim.target)} has just been drained.`] : []),
    ...open.slice(0, SHOWN).map((state) => `${progressOf(state)}.`),
    ...(open.length > SHOWN ? [`${open.length - SHOWN} more to drain.`] : []),
    ...describeContext(open.slice(0, SHOWN)),
    ...describeSurplus(notes),
    ...(notes.changesTimeout ? ['Apply the new drain timeout by itself first: only a stored one counts.'] : []),
    ...describeBlockers(open),
    ...describeStopping(open),
    nextStep(states, open, notes.dryRun),
  ];
  return {
    verdict: 'Denied',
    reason: 'NotDrained',
    message: afterNotices(victimsIn(open), sentences.join(' ')),
    drains: namesOf(states),
    victims: withAttempts(states),
    obstacles: obstaclesOf(open),
  };
}

export function wouldDeny(enforced: readonly VictimState[], audited: readonly VictimState[]): Verdict {
  const why = afterShortNotices(victimsIn(audited), `not drained: ${firstFew(targetsOf(audited).map(describeTarget))}`);
  const [drains, victims] = [namesOf(enforced), [...withAttempts(enforced), ...withoutAttempts(victimsIn(audited))]];
  return { verdict: 'WouldDeny', reason: 'NotDrained', message: IN_AUDIT_MODE + why, drains, victims };
}

export function dryRunAllowed(states: readonly VictimState[]): Verdict {
  const open = states.filter((state) => !isDone(state)).map(({ victim }) => victim);
  const names = firstFew(open.map(({ target }) => describeTarget(target)));
  const awaited = open.length > 0 ? `it has drained ${names}` : 'an earlier scale-down has been undone';
  const message = afterShortNotices(open, `without the dry run, draingate would refuse this until ${awaited}`);
  return { verdict: 'Allowed', reason: 'DryRun', message, warns: true, drains: namesOf(states) };
}

/** How the message begins, which a dry run gets as a warning. `draingate delete` and `scale` look for it. */
export const PROOFS_ARE_VALID = 'drained: ';

/** For a request whose victims all have a proof or a pass. Break glass is always what the audit line reports. */
export function allowed(
  proved: readonly VictimState[],
  passes: readonly Pass[],
  audited: readonly VictimState[] = [],
): Verdict {
  const [drains, victims] = [namesOf(proved), [...withAttempts(proved), ...withoutAttempts(victimsIn(audited))]];
  const pass = passes.find(({ reason }) => reason === 'Bypass') ?? (proved.length === 0 ? passes[0] : undefined);
  if (pass) return { verdict: 'Passed', ...pass, drains, victims };
  if (proved.length === 0)
    return { verdict: 'Allowed', reason: 'NoVictims', message: 'it removes nothing that needs a drain', victims };
  const proofs = proved.map(({ victim, drain }) => `${describeTarget(victim.target)} (${drain?.status?.outcome})`);
  return {
    verdict: 'Allowed',
    reason: 'Drained',
    message: plain(PROOFS_ARE_VALID + firstFew(proofs)),
    drains,
    victims,
  };
}
