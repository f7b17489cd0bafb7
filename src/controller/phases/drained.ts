import type { Blocker } from '../../api/blocker.js';
import type { Outcome } from '../../api/drain.js';
import { isDrainedForRoll } from '../../api/roll.js';
import { timestamp } from '../../api/time.js';
import type { TargetState } from '../../drainers/drainer.js';
import { uidsOf } from '../../proof/issue.js';
import { isPending } from '../../requests/record.js';
import { abandonment, wakeAt } from '../deadlines.js';
import { isLeaving } from '../reasons.js';
import type { DrainScope } from '../scope.js';
import { queued, resumed } from '../status.js';
import { annotate, needsAnnotations, proofObjectsOf, SOON_MS, verify } from './finish.js';

/** Checks the proof now and then, and whenever a request or a Start comes; and gives it to any object that lacks it. */
export async function whileDrained(scope: DrainScope): Promise<number> {
  const { status, observed, drainer } = scope;
  const { target, error } = observed;
  // What a roll's command starts on its node must not be evicted. The gate refuses to remove that node, whatever its proof.
  if (error || !target || isDrainedForRoll(scope.drain)) {
    scope.acknowledge();
    return drainer.pollMs;
  }

  const outcome = status.outcome as Outcome;
  const cameBack = outcome === 'NodeDead' && (target.deadAt ?? 0) > scope.now;
  const isAsked = isPending(status) || scope.command === 'Start';
  const isInDoubt = isAsked || cameBack || needsAnnotations(scope, target.annotated);
  const isCheckDue = isInDoubt || scope.msSince('proofCheck') >= drainer.pollMs;
  const verification = isCheckDue ? await verify(scope, outcome, isInDoubt) : undefined;
  if (verification && verification.uid !== status.uid) return SOON_MS;
  if (verification?.blockers.length) return withdrawProof(scope, target, verification.blockers);

  const { annotated } = verification ?? target;
  const hasWritten = await annotate(scope, annotated);
  const untilWakeMs = hasWritten ? 0 : await wakeMachineController(scope);
  const { now } = scope;
  const isIdle = status.origin === 'Denial' && !isLeaving(observed) && now >= abandonment(status, observed, now).idleAt;
  scope.acknowledge();
  scope.update({
    proofUids: uidsOf(proofObjectsOf(scope, annotated)),
    idleTime: isIdle ? (status.idleTime ?? timestamp(now)) : undefined,
  });
  return Math.min(drainer.pollMs - scope.msSince('proofCheck'), untilWakeMs);
}

function withdrawProof(scope: DrainScope, target: TargetState, blockers: Blocker[]): number {
  const { status, observed } = scope;
  // A node that comes back to life never had a slot in the queue. After a partition they would all evict at once.
  if (status.outcome === 'NodeDead' && !isLeaving(observed)) {
    scope.status = { ...queued(status, status.origin ?? 'User', status.uid, scope.at), choices: status.choices };
  } else {
    scope.status = resumed(status, target.settings, blockers, scope.at);
    scope.updateDeadline(target);
  }
  return 0;
}

/** A write to the Machine makes its set's controller ask again, whatever its back-off. Returns when the next is due. */
async function wakeMachineController({ status, observed, deps, now }: DrainScope): Promise<number> {
  const { machine } = observed;
  if (!machine || !status.cause || isLeaving(observed)) return Infinity;
  if (now < wakeAt(status, machine)) return wakeAt(status, machine) - now;
  await deps.machines.annotate(machine.object, { wake: timestamp(now) });
  return Infinity;
}
