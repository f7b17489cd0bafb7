import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { type BackendName, type Endpoints, onlyPrepares, type States } from '../../api/backends.js';
import { blocked, BlockedError } from '../../api/blocker.js';
import type { Drain, DrainStatus, Outcome } from '../../api/drain.js';
import { controllerOf, isTerminating, type KubeObject } from '../../api/object.js';
import type { GuardedSets } from '../../api/policy.js';
import { proofPatch } from '../../api/proof.js';
import type { DrainRequest } from '../../api/request.js';
import { guardOf } from '../../api/settings.js';
import type { Target } from '../../api/target.js';
import type { Events } from '../../audit/events.js';
import { reportLeftover } from '../../audit/leftovers.js';
import { ignoring, retryConflicts } from '../../kube/client.js';
import { hasUndoAnnotation, rejectLateWrites } from '../../kube/late-writes.js';
import { hasProof, isWanted, type Member, readMember, subjectOf } from '../../kube/members.js';
import { type Pod, PODS } from '../../kube/resources.js';
import { type Backend, type Backends, backendsIn, type Departure, type RecordedDeparture } from '../backend.js';
import type { AnnotatedObject, Drainer, DrainTask, QueueRef, TargetState, Verification } from '../drainer.js';
import { createBackends } from './backends.js';
import type { BackendDeps } from './deps.js';
import { guardHttpWrites } from './http-client.js';
import { Polls } from './polls.js';
import { RecordedChanges } from './recorded-changes.js';

const POLL_MS = 1000;

type Deps = Omit<BackendDeps, 'polls' | 'assertMayWrite'> & {
  assertMayWrite?: () => void;
  events: Events;
  log: Logger;
};

/** A member as it has just been read, with what the policy and its Drain say of it. */
interface Reading extends Pick<Departure<BackendName>, 'member' | 'isEviction' | 'isStopping' | 'afterPoll'> {
  guard?: GuardedSets;
  recorded: Partial<States>;
}

function unguarded({ member }: Reading): BlockedError {
  const message = "No entry of the DrainPolicy's statefulSets names a backend for its StatefulSet. Add one.";
  return new BlockedError(blocked(subjectOf(member), 'WrongCluster', message));
}

/** The policy's backend, or else the one that has begun the drain. */
function backendNameOf(reading: Reading): BackendName {
  const [name] = backendsIn(reading.guard ?? reading.recorded);
  if (!name) throw unguarded(reading);
  return name;
}

function departureOf<Name extends BackendName>(name: Name, reading: Reading): Departure<Name> {
  const { guard, recorded, ...rest } = reading;
  const state = recorded[name];
  const endpoint = (guard?.[name] ?? state?.endpoint) as Endpoints[Name] | undefined;
  if (!endpoint) throw unguarded(reading);
  return { ...rest, endpoint, state };
}

/** The UID of its StatefulSet, which a pod remembers after the set has gone. */
function setUidOf({ set, pod }: Member): string | undefined {
  const owner = pod && controllerOf(pod);
  return set?.metadata.uid ?? (owner?.kind === 'StatefulSet' ? owner.uid : undefined);
}

/** A scale-down and a scale-up leave two more generations. So do two other edits, and then the request merely has to come again. */
function mayHaveScaledDownAndUp({ set }: Member, { lastRequest }: DrainStatus): boolean {
  return (set?.metadata.generation ?? 0) - (lastRequest?.generation ?? Infinity) >= 2;
}

/** For a member that its set wants: how it came back after its removal had been allowed, if it did. */
function howItCameBack(member: Member, status: DrainStatus): string | undefined {
  const { pod } = member;
  const { phase, origin, proofUids, leavingTime } = status;
  if (leavingTime) return 'the set was scaled up again';
  if (phase !== 'Drained' || origin !== 'Denial') return undefined;
  // Both may have happened between two reads.
  const hasNewPod = pod !== undefined && !proofUids?.includes(pod.metadata.uid);
  return mayHaveScaledDownAndUp(member, status) && hasNewPod ? 'the set was scaled down and up again' : undefined;
}

/** The life of a StatefulSet's member. Its data is the backend's to move. */
export class StatefulSetDrainer implements Drainer {
  /** Undoing a drain under a scale-down that was allowed an instant ago would send data to a leaving member. */
  readonly undoDelayMs = 1000;
  readonly backends: Backends;
  private readonly polls = new Polls();

  constructor(private readonly deps: Deps) {
    const { assertMayWrite = (): void => {} } = deps;
    const http = guardHttpWrites(deps.http, assertMayWrite);
    this.backends = createBackends({ ...deps, http, assertMayWrite, polls: this.polls });
  }

  get pollMs(): number {
    return Math.max(...Object.values(this.backends).map(({ pollMs = POLL_MS }) => pollMs));
  }

  queueOf({ status }: Drain): QueueRef {
    return { key: `set ${status?.uid}`, oneRequestAtATime: true };
  }

  async observe({ spec, status = {} }: Drain): Promise<TargetState | undefined> {
    const reading = await this.read(spec.target, status);
    const { member, guard } = reading;
    const { pod } = member;
    const { backend, lastRequest } = status;
    const policy = this.deps.policy();
    const uid = setUidOf(member) ?? (pod ? undefined : status.uid);
    if (uid === undefined) return undefined;
    const state = {
      uid,
      // The policy's onTimeout is for nodes. Only a member's own Drain can choose to lose data.
      settings: { ...policy, timeout: guard?.timeout ?? policy.timeout, onTimeout: 'Fail' as const },
      hasOwnChanges: backend !== undefined || hasProof(pod),
      annotated: this.annotated(pod),
    };

    if (isWanted(member)) {
      const evictedUid = lastRequest?.podUid;
      if (evictedUid === undefined) {
        const isNewerThanRequest = mayHaveScaledDownAndUp(member, status) || undefined;
        return { ...state, leaving: false, revoked: howItCameBack(member, status), isNewerThanRequest };
      }
      if (pod && pod.metadata.uid !== evictedUid) return undefined;
      return { ...state, leaving: !pod || isTerminating(pod) };
    }
    // Its process can outlive its pod.
    const isRunning =
      pod ?? (await Promise.all(this.changesOf(reading).map((each) => each.isRunning()))).includes(true);
    return isRunning ? { ...state, leaving: true } : undefined;
  }

  async isEmpty(target: Target): Promise<boolean> {
    const { backend, departure } = this.backendFor(await this.read(target));
    return backend.isEmpty?.(departure) ?? false;
  }

  async evict(task: DrainTask): Promise<void> {
    const client = this.deps.client.until(task.signal);
    let recorded = task.drain().status?.backend;
    const read = (): Promise<Reading> => {
      const { spec, status } = task.drain();
      return this.read(spec.target, { ...status, backend: recorded }, client);
    };
    const name = backendNameOf(await read());
    const backend: Backend<BackendName> = this.backends[name];
    return backend.drain({
      signal: task.signal,
      drain: () => task.drain(),
      siblings: () => task.siblings(),
      report: (progress) => task.report(progress),
      read: async () => departureOf(name, await read()),
      async record(state) {
        // As it would come back from the API server, with no undefined field.
        const next = JSON.parse(JSON.stringify({ ...recorded, [name]: state })) as Partial<States>;
        if (!isDeepStrictEqual(next, recorded)) await task.record({ backend: next });
        recorded = next;
      },
    });
  }

  async verify(
    { spec, status }: Drain,
    outcome: Outcome,
    _known?: KubeObject,
    request?: DrainRequest,
  ): Promise<Verification> {
    const reading = await this.read(spec.target, request ? { backend: status?.backend, lastRequest: request } : status);
    const { member } = reading;
    const found = { uid: setUidOf(member), annotated: this.annotated(member.pod) };
    if (outcome === 'TimedOut' || found.uid === undefined) return { ...found, blockers: [] };
    const { backend, departure } = this.backendFor(reading);
    const evidence = onlyPrepares(reading.guard) ? { message: 'prepared: it hands its data over when it stops' } : {};
    return { ...found, evidence, blockers: await backend.completionBlockers(departure) };
  }

  async blockersCleared({ spec, status }: Drain): Promise<boolean> {
    const { backend, departure } = this.backendFor(await this.read(spec.target, status));
    return backend.blockersCleared(departure, status?.blockers ?? []);
  }

  async undo(drain: Drain): Promise<void> {
    const { spec, status } = drain;
    const { namespace = '', name } = spec.target;
    const { client } = this.deps;
    await retryConflicts(async () => {
      const pod = await client.get(PODS, { namespace, name });
      if (pod && hasProof(pod)) await client.patch(PODS, pod, proofPatch(null));
      else if (pod && (status?.held || hasUndoAnnotation(pod))) await rejectLateWrites(client, PODS, pod);
    }).catch(ignoring(404));
    if (!status?.backend) return;
    for (const changes of this.changesOf(await this.read(spec.target, status))) {
      const leftover = await changes.settle();
      if (leftover) await reportLeftover(this.deps, drain, leftover);
    }
  }

  private async read(
    target: Target,
    status: Omit<DrainStatus, 'lastRequest'> & { lastRequest?: DrainRequest } = {},
    client = this.deps.client,
  ): Promise<Reading> {
    const afterPoll = this.polls.last;
    const member = await readMember(client, target);
    const guard = member.set && guardOf(this.deps.policy(), member.set);
    const { backend: recorded = {}, lastRequest, phase, leavingTime } = status;
    const hasUsedProof = phase === 'Drained' && leavingTime !== undefined;
    const isStopping = hasUsedProof && (!member.pod || isTerminating(member.pod));
    return { member, guard, recorded, afterPoll, isStopping, isEviction: lastRequest?.podUid !== undefined };
  }

  private backendFor(reading: Reading): { backend: Backend<BackendName>; departure: Departure<BackendName> } {
    const name = backendNameOf(reading);
    return { backend: this.backends[name], departure: departureOf(name, reading) };
  }

  /** There is more than one only if the policy has changed the set's backend during the drain. */
  private changesOf(reading: Reading): RecordedChanges<BackendName>[] {
    return backendsIn(reading.recorded).map((name) => {
      const departure = departureOf(name, reading) as RecordedDeparture<BackendName>;
      return new RecordedChanges<BackendName>(this.deps.client, this.backends[name], departure);
    });
  }

  private annotated(pod: Pod | undefined): AnnotatedObject | undefined {
    return pod && { object: pod, setProof: (proof) => this.deps.client.patch(PODS, pod, proofPatch(proof)) };
  }
}
