import { blockerFor, isVolumeBlocker, summarize } from '../../api/blocker.js';
import type { OnTimeout } from '../../api/fields.js';
import type { DrainPause } from '../../api/pause.js';
import { instant, timestamp } from '../../api/time.js';
import type { TargetState } from '../../drainers/drainer.js';
import { requestOf } from '../../requests/record.js';
import { volumeDeadlineOf } from '../deadlines.js';
import type { Observed } from '../observe.js';
import { isLeaving, pauseReason } from '../reasons.js';
import type { DrainScope } from '../scope.js';
import { cancelled, failed } from '../status.js';
import { annotate, finish, finishDeadNode, prepareProof, SOON_MS, verify } from './finish.js';
import { QUEUED_RESYNC_MS } from './queued.js';

/** How long past its deadline a drain that may proceed keeps trying to issue the proof, before it fails. */
const PROOF_GRACE_MS = 10_000;

const OUTCOME_AT_DEADLINE = { Fail: undefined, Proceed: 'TimedOut', Force: 'Forced' } as const;

/** Marks the Machine, keeps the steps running (cordon, evict, wait for volumes), and issues the proof when they are done. */
export async function whileDraining(scope: DrainScope): Promise<number> {
  const { target, error, actionFailed, pause } = scope.observed;
  const deadline = instant(scope.status.deadline);
  if (pause) return whilePaused(scope, pause);
  if (scope.now >= deadline) return atDeadline(scope);

  const { progress } = scope.steps;
  const pollMs = Math.min(scope.drainer.pollMs, deadline - scope.now);
  scope.acknowledge();
  scope.update({ ...progress });
  if (error && (actionFailed || !progress)) scope.update(summarize([error]));
  if (error || !target) return pollMs;

  const localData = await findLocalData(scope, target);
  if (localData) {
    // What was observed before the attempt began lacks the NodeClaim, and a cache may not show a Machine's deletion yet.
    await scope.observe(true);
    if (canSaveData(scope.observed)) scope.status = cancelled(scope.status, ['LocalData', localData], scope.at);
    return 0;
  }
  await annotate(scope, target.annotated);
  if (scope.steps.isDone) return finishEmptied(scope);
  if (await isDeadNowEvicted(scope, target)) return finishDeadNode(scope);
  if ((await hasVolumeWaitEnded(scope, target)) && !(await finish(scope, 'TimedOut'))) return 0;
  await scope.save();
  scope.steps.run(scope.drain, target.hasVolumes === true);
  return pollMs;
}

/** Once the Node's Machine or NodeClaim is being deleted, keeping the Node saves nothing. */
function canSaveData(observed: Observed): boolean {
  return observed.target !== undefined && observed.target.handOverAt === undefined && !isLeaving(observed);
}

/** A volume may have been bound since the gate looked: the node took pods while it was queued, or had failed. */
async function findLocalData(scope: DrainScope, target: TargetState): Promise<string | undefined> {
  const { status, steps, observed, deps } = scope;
  const isUntouchedNode = target.labels !== undefined && !target.hasOwnChanges && !steps.isRunning && !steps.hasEvicted;
  if (status.origin !== 'Denial' || !isUntouchedNode || !canSaveData(observed)) return undefined;
  // The check can take a second, in which a repeated request would make the write that starts the drain conflict.
  await scope.save();
  const victim = { target: scope.drain.spec.target, request: {}, object: target.annotated?.object };
  return (await deps.localData.refusal([victim], observed.policy, deps.client.clock.monotonic()))?.message;
}

/** If the live check finds something after all, the steps start over. */
async function finishEmptied(scope: DrainScope): Promise<number> {
  const blockers = await finish(scope, 'Complete');
  if (!blockers) return 0;
  scope.steps.startOver();
  scope.update(summarize(blockers));
  return SOON_MS;
}

/** Nothing will confirm that the pods of an unreachable node have stopped, so their eviction can be enough. */
async function isDeadNowEvicted(scope: DrainScope, { deadOnceEvicted }: TargetState): Promise<boolean> {
  const { hasEvicted, progress } = scope.steps;
  const areAllEvicted = !hasEvicted && progress?.blockers?.every(({ reason }) => reason === 'Terminating');
  if (!deadOnceEvicted || !areAllEvicted) return false;
  return (await verify(scope, 'NodeDead')).blockers.length === 0;
}

/** Whether the Machine's timeout for volumes has passed, with nothing but volumes left. That timeout excuses no pod. */
async function hasVolumeWaitEnded(scope: DrainScope, target: TargetState): Promise<boolean> {
  if (!scope.steps.hasEvicted || !target.hasVolumes || !target.volumeTimeout) return false;
  scope.update({ volumeWaitTime: scope.status.volumeWaitTime ?? timestamp(scope.now) });
  if (scope.now < volumeDeadlineOf(scope.status, target)) return false;
  return (await verify(scope, 'Complete')).blockers.every(isVolumeBlocker);
}

/** Nothing is evicted and no deadline passes. A removal that was allowed before the pause may still need a proof. */
async function whilePaused(scope: DrainScope, pause: DrainPause): Promise<number> {
  await scope.stopSteps();
  const mayBeEmpty = requestOf(scope.status)?.empty === true && !scope.observed.error;
  if (mayBeEmpty && (await scope.drainer.isEmpty(scope.drain.spec.target))) {
    await prepareProof(scope, 'Complete');
    if (!(await finish(scope, 'Complete'))) return 0;
    scope.steps.startOver();
  }
  scope.acknowledge();
  scope.update({ ...pauseReason(pause), ...summarize([]) });
  return QUEUED_RESYNC_MS;
}

async function atDeadline(scope: DrainScope): Promise<number> {
  const { target, error } = scope.observed;
  const { steps, drainer } = scope;
  await scope.stopSteps();
  scope.acknowledge();
  if (!steps.hasEvicted || target?.hasVolumes) scope.update({ ...steps.progress });
  // With the target or its Machine unread, nobody knows which settings apply. The drain can then only fail.
  const onTimeout = target && (scope.status.onTimeout as OnTimeout | undefined);
  const outcome = onTimeout && OUTCOME_AT_DEADLINE[onTimeout];
  let [obstacles, left] = [error ? [error] : [], scope.status.message];

  if (!error) {
    const subject = scope.drain.spec.target;
    // The target may have emptied at the last moment, or while no coordinator was running.
    // A drain that is to proceed depends neither on that read nor on the one that names what is left.
    const mayBeEmpty = steps.hasEvicted || !steps.progress;
    if (mayBeEmpty && (await drainer.isEmpty(subject).catch(outcome && (() => false)))) {
      if (!(await finish(scope, 'Complete'))) return 0;
      left = 'the proof could not be issued';
    }
    if (!scope.status.blockers) {
      const unread = outcome && ((failure: unknown) => ({ blockers: [blockerFor(failure, subject)] }));
      scope.update(summarize((await verify(scope, 'Complete').catch(unread)).blockers));
    }
    const blockers = outcome ? await finish(scope, outcome) : [];
    if (!blockers) return 0;
    obstacles = blockers;
  }

  if (onTimeout !== 'Fail' && steps.stoppedForMs < PROOF_GRACE_MS) return SOON_MS;
  if (!scope.status.blockers) scope.update(summarize(obstacles));
  scope.status = failed(scope.status, ['DeadlineExceeded', `the deadline passed: ${left}`], scope.at);
  return 0;
}
