import { type Blocker, describeSubject } from '../api/blocker.js';
import { type Drain, isActive } from '../api/drain.js';
import { describeTarget } from '../api/names.js';
import { count, firstFew, plain } from '../api/text.js';
import type { Check } from '../proof/check.js';
import type { Victim } from '../requests/removal.js';

const SHOWN = 3;

/** One victim, with all that is known about it. */
export interface Standing {
  name: string;
  victim: Victim;
  /** Missing unless it is about this very victim. */
  drain?: Drain;
  check?: Check;
}

function isDone({ drain, check }: Standing): boolean {
  return check ? check.valid : drain !== undefined && isActive(drain) && drain.status?.phase === 'Drained';
}

function progressOf({ victim, drain, check }: Standing): string {
  const { phase, message, deadline } = drain?.status ?? {};
  const subject = describeTarget(victim.target);
  if (check && !check.valid && check.fault) return `${subject} was drained, but ${check.fault}`;
  switch (phase) {
    case 'Queued':
      return `${subject} is queued for a drain${message ? `: ${message}` : ''}`;
    case 'Draining':
      return `${subject} is draining: ${message} (deadline ${deadline?.replace(/\.\d+Z/, 'Z')})`;
    case 'Failed':
    case 'Cancelled':
      return `the drain of ${subject} ${phase === 'Failed' ? 'failed' : 'was cancelled'}: ${message}`;
    default:
      return `${subject} is not drained`;
  }
}

function blockersOf({ victim, drain, check }: Standing): { listed: Blocker[]; total: number } {
  const live = check && !check.valid ? check.blockers : undefined;
  const listed = victim.blocker ? [victim.blocker] : (live ?? drain?.status?.blockers ?? []);
  return { listed, total: listed.length + (listed === drain?.status?.blockers ? (drain.status.moreBlockers ?? 0) : 0) };
}

/** Groups the first few blockers by cause, so that ten pods under one budget take one sentence. */
function describeBlockers(open: readonly Standing[]): string[] {
  const all = open.map(blockersOf);
  const causes = new Map<string, string[]>();
  for (const blocker of all.flatMap(({ listed }) => listed)) {
    const cause = `(${blocker.reason}): ${plain(blocker.message, 400)}`;
    causes.set(cause, (causes.get(cause) ?? new Array<string>()).concat(describeSubject(blocker)));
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

function nextMove(standings: readonly Standing[], open: readonly Standing[], dryRun: boolean): string {
  const failed = open.find(({ drain }) => drain?.status?.phase === 'Failed');
  const status = standings.length === 1 ? `draingate status drain/${standings[0]?.name}` : 'draingate status';
  if (failed) return `Remove the blockers, run "draingate drain drain/${failed.name}", and ask again. See: ${status}`;
  if (dryRun && open.some(({ drain }) => !drain)) return 'A dry run starts no drain: ask again without it.';
  return `Ask again to go on. See: ${status}`;
}

/** It holds no running time, so unchanged state gives unchanged text. */
export function denialText(standings: readonly Standing[], surplus: readonly string[], dryRun: boolean): string {
  const weight = ({ drain }: Standing): number => ['Failed', 'Draining'].indexOf(drain?.status?.phase ?? '') >>> 0;
  const open = standings.filter((standing) => !isDone(standing)).sort((a, b) => weight(a) - weight(b));
  const done = standings.length - open.length;
  const only = standings.length === 1 ? standings[0] : undefined;
  const sentences = [
    ...(standings.length > 1 ? [`${done} of ${count(standings.length, 'victim')} drained.`] : []),
    ...(only && done === 1 ? [`${describeTarget(only.victim.target)} has just been drained.`] : []),
    ...open.slice(0, SHOWN).map((standing) => `${progressOf(standing)}.`),
    ...(open.length > SHOWN ? [`${open.length - SHOWN} more to drain.`] : []),
    ...(surplus.length > 0 ? [`${firstFew(surplus)} must first lose the pin of an earlier scale-down.`] : []),
    ...describeBlockers(open),
    nextMove(standings, open, dryRun),
  ];
  return plain(sentences.join(' '), 4096);
}

export function warningText(standings: readonly Standing[]): string {
  const victims = firstFew(standings.map(({ victim }) => describeTarget(victim.target)));
  return plain(`draingate is in Audit mode, and would have denied this: not drained: ${victims}`);
}

export function allowanceText(standings: readonly Standing[]): string {
  const proofs = standings.map(({ victim, drain }) => `${describeTarget(victim.target)} (${drain?.status?.outcome})`);
  return plain(`drained: ${firstFew(proofs)}`);
}
