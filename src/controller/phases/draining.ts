import { blockerFor, isVolumeBlocker, summarize } from '../../api/blocker.js';
import type { DrainPause } from '../../api/pause.js';
import { instant, timestamp } from '../../api/time.js';
import type { TargetState } from '../../drainers/drainer.js';
import { requestOf } from '../../requests/record.js';
import { deadlineOf, termsOf, volumeDeadlineOf } from '../deadlines.js';
import type { Pass } from '../pass.js';
import { pauseReason } from '../pauses.js';
import { isLeaving } from '../reasons.js';
import { cancelled, failed } from '../status.js';
import { annotate, finish, finishDeadNode, prepareProof, SOON_MS, verify } from './finish.js';
import { QUEUED_RESYNC_MS } from './queued.js';

/** How long past its deadline a drain that may proceed keeps trying to issue the proof, before it fails. */
const PROOF_GRACE_MS = 10_000;

const OUTCOME_AT_DEADLINE = { Fail: undefined, Proceed: 'TimedOut', Force: 'Forced' } as const;

/** Marks the Machine, keeps the steps running (cordon, evict, wait for volumes), and issues the proof when they are done. */
export async function whileDraining(pass: Pass): Promise<number> {
  const { target, machine, error, actionFailed, pause } = pass.observed;
  const deadline = instant(pass.status.deadline);
  if (pause) return whilePaused(pass, pause);
  if (pass.now >= deadline) return atDeadline(pass);

  const { progress } = pass.steps;
  const pollMs = Math.min(pass.drainer.pollMs, deadline - pass.now);
  pass.acknowledge();
  pass.update({ ...progress });
  if (error && (actionFailed || !progress)) pass.update(summarize([error]));
  if (error || !target) return pollMs;

  const localData = await findLocalData(pass, target);
  if (localData) {
    pass.status = cancelled(pass.status, ['LocalData', localData], pass.at);
    return 0;
  }
  await annotate(pass, target.annotated);
  if (pass.steps.isDone) return finishEmptied(pass);
  if (await isDeadNowEvicted(pass, target)) return finishDeadNode(pass);
  if ((await hasVolumeWaitEnded(pass, target)) && !(await finish(pass, 'TimedOut'))) return 0;
  await pass.save();
  pass.steps.run(pass.drain, termsOf(pass.drain, target, machine), target.hasVolumes === true);
  return pollMs;
}

/** A volume may have been bound since the gate looked: the node took pods while it was queued, or had failed. */
async function findLocalData(pass: Pass, target: TargetState): Promise<string | undefined> {
  const { status, steps, observed, deps } = pass;
  const isUntouchedNode = target.labels !== undefined && !target.marked && !steps.isRunning && !steps.hasEvicted;
  if (status.origin !== 'Denial' || !isUntouchedNode || isLeaving(observed)) return undefined;
  // The check can take a second, in which a repeated request would make the write that starts the drain conflict.
  await pass.save();
  const victim = { target: pass.drain.spec.target, request: {}, object: target.annotated?.object };
  return (await deps.localData.refusal([victim], observed.policy, deps.client.clock.monotonic()))?.message;
}

/** If the live check finds something after all, the steps start over. */
async function finishEmptied(pass: Pass): Promise<number> {
  const blockers = await finish(pass, 'Complete');
  if (!blockers) return 0;
  pass.steps.startOver();
  pass.update(summarize(blockers));
  return SOON_MS;
}

/** Nothing will confirm that the pods of an unreachable node have stopped, so their eviction can be enough. */
async function isDeadNowEvicted(pass: Pass, { deadOnceEvicted }: TargetState): Promise<boolean> {
  const { hasEvicted, progress } = pass.steps;
  const areAllEvicted = !hasEvicted && progress?.blockers?.every(({ reason }) => reason === 'Terminating');
  if (!deadOnceEvicted || !areAllEvicted) return false;
  return (await verify(pass, 'NodeDead')).blockers.length === 0;
}

/** Whether the Machine's timeout for volumes has passed, with nothing but volumes left. That timeout excuses no pod. */
async function hasVolumeWaitEnded(pass: Pass, target: TargetState): Promise<boolean> {
  if (!pass.steps.hasEvicted || !target.hasVolumes || !target.volumeTimeout) return false;
  pass.update({ volumeWaitTime: pass.status.volumeWaitTime ?? timestamp(pass.now) });
  if (pass.now < volumeDeadlineOf(pass.status, target)) return false;
  return (await verify(pass, 'Complete')).blockers.every(isVolumeBlocker);
}

/** Nothing is evicted and no deadline passes. A removal that was allowed before the pause may still need a proof. */
async function whilePaused(pass: Pass, pause: DrainPause): Promise<number> {
  await pass.stopSteps();
  const mayBeEmpty = requestOf(pass.status)?.empty === true && !pass.observed.error;
  if (mayBeEmpty && (await pass.drainer.isEmpty(pass.drain.spec.target))) {
    await prepareProof(pass, 'Complete');
    if (!(await finish(pass, 'Complete'))) return 0;
    pass.steps.startOver();
  }
  pass.acknowledge();
  pass.update({ ...pauseReason(pause), ...summarize([]) });
  return QUEUED_RESYNC_MS;
}

async function atDeadline(pass: Pass): Promise<number> {
  const { target, machine, error } = pass.observed;
  const { steps, drainer } = pass;
  await pass.stopSteps();
  pass.acknowledge();
  if (!steps.hasEvicted || target?.hasVolumes) pass.update({ ...steps.progress });
  // With the target or its Machine unread, nobody knows which settings apply. The drain can then only fail.
  const onTimeout = target && deadlineOf(pass.drain, target, machine).onTimeout;
  const outcome = onTimeout && OUTCOME_AT_DEADLINE[onTimeout];
  let [obstacles, left] = [error ? [error] : [], pass.status.message];

  if (!error) {
    const subject = pass.drain.spec.target;
    // The target may have emptied at the last moment, or while no coordinator was running.
    // A drain that is to proceed depends neither on that read nor on the one that names what is left.
    const mayBeEmpty = steps.hasEvicted || !steps.progress;
    if (mayBeEmpty && (await drainer.isEmpty(subject).catch(outcome && (() => false)))) {
      if (!(await finish(pass, 'Complete'))) return 0;
      left = 'the proof could not be issued';
    }
    if (!pass.status.blockers) {
      const unread = outcome && ((failure: unknown) => ({ blockers: [blockerFor(failure, subject)] }));
      pass.update(summarize((await verify(pass, 'Complete').catch(unread)).blockers));
    }
    const blockers = outcome ? await finish(pass, outcome) : [];
    if (!blockers) return 0;
    obstacles = blockers;
  }

  if (onTimeout !== 'Fail' && steps.stoppedForMs < PROOF_GRACE_MS) return SOON_MS;
  if (!pass.status.blockers) pass.update(summarize(obstacles));
  pass.status = failed(pass.status, ['DeadlineExceeded', `the deadline passed: ${left}`], pass.at);
  return 0;
}
