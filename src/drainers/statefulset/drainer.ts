import type { Drain, DrainStatus, Outcome } from '../../api/drain.js';
import { PROOF_ANNOTATION } from '../../api/names.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import { proofPatch } from '../../api/proof.js';
import type { Target } from '../../api/target.js';
import { ignoring, type KubeClient } from '../../kube/client.js';
import { isWanted, type Member, readMember } from '../../kube/members.js';
import type { PolicySource } from '../../kube/policy-source.js';
import { type Pod, PODS } from '../../kube/resources.js';
import type { Backend } from '../backend.js';
import type { AnnotatedObject, Drainer, DrainTask, QueueRef, TargetState, Verification } from '../drainer.js';

function hasProof(pod: Pod | undefined): boolean {
  return pod?.metadata.annotations?.[PROOF_ANNOTATION] !== undefined;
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
  /** Lifting an exclusion under a scale-down that was allowed an instant ago would send data to a leaving member. */
  readonly undoDelayMs = 1000;

  constructor(
    private readonly client: KubeClient,
    private readonly policy: PolicySource,
    private readonly backend: Backend,
  ) {}

  get pollMs(): number {
    return this.backend.pollMs;
  }

  queueOf({ status }: Drain): QueueRef {
    return { key: `set ${status?.uid}`, oneRequestAtATime: true };
  }

  async observe({ spec, status = {} }: Drain): Promise<TargetState | undefined> {
    const { lastPoll } = this.backend;
    const member = await readMember(this.client, spec.target);
    const { pod } = member;
    const { exclusion, lastRequest } = status;
    const uid = setUidOf(member) ?? (pod ? undefined : status.uid);
    if (uid === undefined) return undefined;
    const state = {
      uid,
      // The policy's onTimeout is for nodes. Only a member's own Drain can choose to lose data.
      settings: { ...this.policy(), onTimeout: 'Fail' as const },
      hasOwnChanges: exclusion !== undefined || hasProof(pod),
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
    // Its process can outlive its pod, and would be given data the moment that the exclusion was lifted.
    const isRunning = pod ?? (exclusion && (await this.backend.isRunning(member.namespace, exclusion, lastPoll)));
    return isRunning ? { ...state, leaving: true } : undefined;
  }

  async isEmpty(target: Target): Promise<boolean> {
    const { lastPoll } = this.backend;
    return this.backend.isEmpty(await readMember(this.client, target), lastPoll);
  }

  /** A member's cordon is its exclusion. Others can erase that, so this sets it and keeps setting it. */
  evict(task: DrainTask): Promise<void> {
    return this.backend.moveData(task);
  }

  async verify({ spec, status }: Drain, outcome: Outcome): Promise<Verification> {
    const { lastPoll } = this.backend;
    const member = await readMember(this.client, spec.target);
    const found = { uid: setUidOf(member), annotated: this.annotated(member.pod) };
    if (outcome === 'TimedOut' || found.uid === undefined) return { ...found, blockers: [] };
    return { ...found, blockers: await this.backend.completionBlockers(member, status?.exclusion, lastPoll) };
  }

  async blockersCleared({ spec, status }: Drain): Promise<boolean> {
    return this.backend.blockersCleared(await readMember(this.client, spec.target), status?.blockers ?? []);
  }

  async undo({ spec: { target }, status }: Drain): Promise<void> {
    const { namespace = '', name } = target;
    await this.client
      .update(PODS, { namespace, name }, (pod) => hasProof(pod) && proofPatch(null))
      .catch(ignoring(404));
    if (status?.exclusion) await this.backend.liftExclusion(namespace, status.exclusion);
  }

  private annotated(pod: Pod | undefined): AnnotatedObject | undefined {
    return pod && { object: pod, setProof: (proof) => this.client.patch(PODS, pod, proofPatch(proof)) };
  }
}
