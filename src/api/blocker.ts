import { z } from 'zod';
import { time } from './fields.js';
import type { NotReady } from './not-ready.js';
import { compareText, messageOf, plain } from './text.js';

/** Every reason that draingate gives, those that need a person first. Readers must expect more. */
export const BLOCKER_REASONS = [
  'Unreachable',
  'SecretForbidden',
  'SecretMissing',
  'KubeconfigUnsafe',
  'CredentialsRejected',
  'WriteRefused',
  'BadReply',
  'ClusterRed',
  'ClusterDown',
  'WrongCluster',
  'ShardsCannotMove',
  'TooFewPrimaries',
  'LastReplica',
  'NotEnoughMemory',
  'SlotsOpen',
  'MemberBlocked',
  'MultipleBudgets',
  'Unmanaged',
  'LocalData',
  'NodeBound',
  'NoRoom',
  'EvictionDenied',
  'DisruptionBudget',
  'KeepsReturning',
  'Waiting',
  'LastAvailable',
  'Surging',
  'Notice',
  'VolumeAttached',
  'DataRemaining',
  'NotExcluded',
  'StillVoting',
  'NotStarted',
  'NotCordoned',
  'NodeAlive',
  'Terminating',
  'Evicting',
  'NeverAttempted',
] as const;
export type BlockerReason = (typeof BLOCKER_REASONS)[number];

const MAX_BLOCKERS = 50;

export const blocker = z.object({
  kind: z.string().describe('What blocks: Pod, Volume, VolumeAttachment, Node, Machine, Secret or Cluster.'),
  namespace: z.string().optional().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
  uid: z.string().optional().describe('Its UID, for a pod.'),
  reason: z.string().describe('Why, in one word, such as DisruptionBudget or Terminating. An open set.'),
  message: z.string().describe('Why, and what a person can do about it.'),
  progress: z.boolean().optional().describe('It is on its way, and needs nobody: a pod within its grace period, say.'),
  until: time.optional().describe('For Waiting: when the wait ends, if it has an end.'),
});
export type Blocker = z.infer<typeof blocker>;
export type Subject = Omit<Blocker, 'reason' | 'message' | 'progress' | 'until'>;

export function blocked(subject: Subject, reason: BlockerReason, message: string): Blocker {
  return { ...subject, reason, message: plain(message) };
}

/** What a drain waits for in the normal course of things. */
export function inProgress(subject: Subject, reason: BlockerReason, message: string): Blocker {
  return { ...blocked(subject, reason, message), progress: true };
}

export function isVolumeBlocker({ reason }: Blocker): boolean {
  return reason === 'VolumeAttached';
}

/** The blockers that a person should hear of. Once a drain has ended, everything that was left held it. */
export function obstacles(blockers: readonly Blocker[], phase: string | undefined, notReady?: NotReady): Blocker[] {
  // Those of a failed drain may be from before its node went down, and none of them holds a dead node.
  if (phase === 'Failed' && notReady) return [];
  return blockers.filter(({ progress }) => !progress || phase !== 'Draining');
}

/** A failure that already knows how to explain itself on a Drain. */
export class BlockedError extends Error {
  constructor(readonly blocker: Blocker) {
    super(blocker.message);
  }
}

export function blockerFor(error: unknown, { kind, namespace, name }: Subject): Blocker {
  if (error instanceof BlockedError) return error.blocker;
  return blocked({ kind, namespace, name }, 'Unreachable', `${messageOf(error)}. draingate keeps trying.`);
}

export function describeSubject({ kind, namespace, name }: Subject): string {
  return `${kind.toLowerCase()} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function summarize(all: readonly Blocker[]): { blockers?: Blocker[]; moreBlockers?: number } {
  const rank = ({ reason, progress }: Blocker): number =>
    BLOCKER_REASONS.indexOf(reason as BlockerReason) + (progress ? BLOCKER_REASONS.length : 0);
  const sorted = all.toSorted((a, b) => rank(a) - rank(b) || compareText(describeSubject(a), describeSubject(b)));
  return {
    blockers: sorted.length > 0 ? sorted.slice(0, MAX_BLOCKERS) : undefined,
    moreBlockers: sorted.length > MAX_BLOCKERS ? sorted.length - MAX_BLOCKERS : undefined,
  };
}
