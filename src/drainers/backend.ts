import type { Blocker } from '../api/blocker.js';
import type { Exclusion } from '../api/drain.js';
import type { DrainTask } from './drainer.js';
import type { Member } from '../kube/members.js';

/** The system that holds the members' data, such as OpenSearch. */
export interface Backend {
  /** How long to wait between reads, going by what the latest one cost. */
  readonly pollMs: number;
  /** The number of the latest poll. Calls that pass it share any later poll, so read it before the first await. */
  readonly lastPoll: number;
  /** Whether the member holds no data, and the cluster's word on that can be taken. */
  isEmpty(member: Member, afterPoll: number): Promise<boolean>;
  /** Those of these members that hold data. Rejects if the cluster cannot be read, or its word cannot be taken. */
  holdingData(members: readonly Member[]): Promise<Member[]>;
  /** Keeps new data off the member and moves its data away. Resolves when it is empty. */
  moveData(task: DrainTask): Promise<void>;
  /** What stands in the way of the outcome Complete. */
  completionBlockers(member: Member, exclusion: Exclusion | undefined, afterPoll: number): Promise<Blocker[]>;
  /** Whether what a failed attempt ended on has visibly gone. */
  blockersCleared(member: Member, blockers: readonly Blocker[]): Promise<boolean>;
  /** Whether the excluded member's process is still part of its cluster. */
  isRunning(namespace: string, exclusion: Exclusion, afterPoll: number): Promise<boolean>;
  liftExclusion(namespace: string, exclusion: Exclusion): Promise<void>;
}
