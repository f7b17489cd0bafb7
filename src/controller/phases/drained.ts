import type { Blocker } from '../../api/blocker.js';
import type { Outcome } from '../../api/drain.js';
import { timestamp } from '../../api/time.js';
import type { TargetState } from '../../drainers/drainer.js';
import { uidsOf } from '../../proof/annotations.js';
import { isPending } from '../../requests/record.js';
import { abandonment, wakeAt } from '../deadlines.js';
import type { Pass } from '../pass.js';
import { isLeaving } from '../reasons.js';
import { queued, resumed } from '../status.js';
import { annotate, needsAnnotations, proofObjectsOf, SOON_MS, verify } from './finish.js';

/** Checks the proof now and then, and whenever a request comes; and gives it to any object that lacks it. */
export async function whileDrained(pass: Pass): Promise<number> {
  const { status, observed, drainer } = pass;
  const { target, error } = observed;
  if (error || !target) {
    pass.acknowledge();
    return drainer.pollMs;
  }

  const outcome = status.outcome as Outcome;
  const cameBack = outcome === 'NodeDead' && (target.deadAt ?? 0) > pass.now;
  const isInDoubt = isPending(status) || cameBack || needsAnnotations(pass, target.annotated);
  const isCheckDue = isInDoubt || pass.msSince('proofCheck') >= drainer.pollMs;
  const verification = isCheckDue ? await verify(pass, outcome, isInDoubt) : undefined;
  if (verification && verification.uid !== status.uid) return SOON_MS;
  if (verification?.blockers.length) return withdrawProof(pass, target, verification.blockers);

  const { annotated } = verification ?? target;
  const hasWritten = await annotate(pass, annotated);
  const untilWakeMs = hasWritten ? 0 : await wakeMachineController(pass);
  const { now } = pass;
  const isIdle = status.origin === 'Denial' && !isLeaving(observed) && now >= abandonment(status, observed, now).idleAt;
  pass.acknowledge();
  pass.update({
    proofUids: uidsOf(proofObjectsOf(pass, annotated)),
    idleTime: isIdle ? (status.idleTime ?? timestamp(now)) : undefined,
  });
  return Math.min(drainer.pollMs - pass.msSince('proofCheck'), untilWakeMs);
}

function withdrawProof(pass: Pass, target: TargetState, blockers: Blocker[]): number {
  const { status, observed } = pass;
  // A node that comes back to life never had a slot in the queue. After a partition they would all evict at once.
  if (status.outcome === 'NodeDead' && !isLeaving(observed)) {
    pass.status = queued(status, status.origin ?? 'User', status.uid, pass.at);
  } else {
    pass.status = resumed(status, target.settings, blockers, pass.at);
    pass.updateDeadline(target);
  }
  return 0;
}

/** A write to the Machine makes its set's controller ask again, whatever its back-off. Returns when the next is due. */
async function wakeMachineController({ status, observed, deps, now }: Pass): Promise<number> {
  const { machine } = observed;
  if (!machine || !status.cause || isLeaving(observed)) return Infinity;
  if (now < wakeAt(status, machine)) return wakeAt(status, machine) - now;
  await deps.machines.annotate(machine.object, { wake: timestamp(now) });
  return Infinity;
}
