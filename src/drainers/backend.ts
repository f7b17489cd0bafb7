import type { BackendName, Endpoints, States } from '../api/backends.js';
import type { Blocker } from '../api/blocker.js';
import type { GuardedSets } from '../api/policy.js';
import type { Member } from '../kube/members.js';
import type { DrainTask } from './drainer.js';
import { BACKEND_NAMES } from './statefulset/backends.js';

/** A member that is to leave, as it has just been read. */
export interface Departure<Name extends BackendName> {
  member: Member;
  /** From the policy, or as it was recorded if the policy no longer has one. */
  endpoint: Endpoints[Name];
  /** What the backend has recorded on the member's Drain. */
  state?: States[Name];
  /** Only its pod is to go. The member stays in its cluster. */
  isEviction: boolean;
  /** It has used its proof, and its pod is stopping or has gone. It need not answer any more. */
  isStopping: boolean;
  /** A poll of the cluster that began after the one with this number is recent enough. */
  afterPoll: number;
}

export type RecordedDeparture<Name extends BackendName> = Departure<Name> & { state: States[Name] };

export interface MemberTask<Name extends BackendName> extends Pick<
  DrainTask,
  'drain' | 'siblings' | 'report' | 'signal'
> {
  read(): Promise<Departure<Name>>;
  /** Stores the state on the Drain, if it has changed. Call it before the change that it announces. */
  record(state: States[Name]): Promise<void>;
}

/**
 * The system that holds the members' data. It judges all the members that leave together, since two that are each safe
 * can together lose a shard or a quorum. Every method can be repeated, and may throw a BlockedError.
 */
export interface Backend<Name extends BackendName> {
  /** Set if its clusters are to be read less often than once a second. */
  readonly pollMs?: number;
  /** Whether the member could go with nothing done to it. Without this method, none can. */
  isEmpty?(departure: Departure<Name>): Promise<boolean>;
  /** Those of these members that may not go as they are. Rejects if the cluster's word cannot be had, or taken. */
  undrained(members: readonly Member[], endpoint: Endpoints[Name]): Promise<Member[]>;
  /** Resolves when the member may go. */
  drain(task: MemberTask<Name>): Promise<void>;
  /** What stands in the way of the outcome Complete, by reads alone. */
  completionBlockers(departure: Departure<Name>): Promise<Blocker[]>;
  /** Whether what a failed attempt ended on has visibly gone. */
  blockersCleared(departure: Departure<Name>, blockers: readonly Blocker[]): Promise<boolean>;
  /** Whether the process of a member whose pod has gone is still part of its cluster. */
  isRunning?(departure: RecordedDeparture<Name>): Promise<boolean>;
  /** For a member that stays. Says what it could not take back, if anything. */
  undo(departure: RecordedDeparture<Name>): Promise<string | undefined>;
  /** For a member that has been removed. */
  cleanUp(departure: RecordedDeparture<Name>): Promise<void>;
  /** How a person can do what `cleanUp` does, or else `undo`. */
  manualSteps(departure: RecordedDeparture<Name>, isRemoved: boolean): string;
}

export type Backends = { [Name in BackendName]: Backend<Name> };

/** The backends that a policy's entry or a Drain's record names. The API server lets an entry name only one. */
export function backendsIn(named: Partial<Record<BackendName, unknown>> = {}): BackendName[] {
  return BACKEND_NAMES.filter((name) => named[name] !== undefined);
}

/** Those of these members of one guarded set that may not go as they are. */
export function undrainedAmong(backends: Backends, guard: GuardedSets, members: readonly Member[]): Promise<Member[]> {
  const ask = <Name extends BackendName>(name: Name): Promise<Member[]> =>
    backends[name].undrained(members, (guard as Endpoints)[name]);
  const [name] = backendsIn(guard);
  return name ? ask(name) : Promise.resolve([...members]);
}
