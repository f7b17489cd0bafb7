// How a Drain becomes Drained, and how the annotations on its target and its Machine follow its status.
import type { Blocker } from '../../api/blocker.js';
import type { Outcome } from '../../api/drain.js';
import { parseDuration } from '../../api/time.js';
import type { AnnotatedObject, TargetState, Verification } from '../../drainers/drainer.js';
import { annotationsAreCurrent, type ProofObjects, writeAnnotations } from '../../proof/annotations.js';
import { cordonAndIssueProof, issueProof } from '../../proof/issue.js';
import { requestOf } from '../../requests/record.js';
import { lastRequestAt } from '../deadlines.js';
import type { Pass } from '../pass.js';
import { hasLeftPool, isLeaving } from '../reasons.js';
import { drained, started } from '../status.js';

/** How soon a proof that failed its live check is tried again. */
export const SOON_MS = 500;

export function start(pass: Pass, target: TargetState): void {
  pass.acknowledge();
  pass.status = started(pass.status, target.settings, pass.at);
  pass.updateDeadline(target);
}

/** Issues the proof and makes the Drain Drained, if a live read bears the outcome out. Otherwise returns why it does not. */
export async function finish(pass: Pass, outcome: Outcome): Promise<Blocker[] | undefined> {
  const { drainer, deps, observed } = pass;
  const issuing = { drainer, machines: deps.machines, clock: deps.client.clock };
  // An empty node goes from Queued to Drained in one write to it, and one to its Drain.
  const emptyNode = pass.status.phase === 'Queued' && outcome === 'Complete' ? observed.target : undefined;
  await (outcome === 'Complete' ? pass.stopSteps() : prepareProof(pass, outcome));
  const { proof, blockers } = await (emptyNode
    ? cordonAndIssueProof(issuing, pass.drain, emptyNode)
    : issueProof(issuing, pass.drain, outcome, wantsPin(pass)));
  pass.noteTime('proofCheck');
  if (!proof) return blockers;
  if (emptyNode) start(pass, emptyNode);
  pass.acknowledge();
  pass.status = drained(pass.status, proof, pass.at);
  return undefined;
}

/** Cordons the target without the steps of a drain. For Forced, it also deletes the pods. */
export async function prepareProof(pass: Pass, outcome: Outcome): Promise<void> {
  await pass.stopSteps();
  await pass.save();
  const { drain, steps } = pass;
  await pass.drainer.prepareProof(drain, outcome, (pod) => steps.noteRemoval(drain, pod));
  pass.update(steps.findings);
}

/** A dead node waits for neither the queue nor its pods. */
export async function finishDeadNode(pass: Pass): Promise<number> {
  pass.update({ held: true });
  const blockers = await finish(pass, 'NodeDead');
  return blockers ? SOON_MS : 0;
}

/** Unless `live`, the target's object may be the one that the pass has observed. */
export async function verify(pass: Pass, outcome: Outcome, live = true): Promise<Verification> {
  const known = live ? undefined : pass.observed.target?.annotated?.object;
  const verification = await pass.drainer.verify(pass.drain, outcome, known);
  pass.noteTime('proofCheck');
  return verification;
}

/** A user's drain outlives a scale-down that was given up, but the pin does not. */
function wantsPin({ status, observed, now }: Pass): boolean {
  if (status.cause === 'Surplus' && observed.machine?.needsPin) return true;
  if (!requestOf(status)?.scaleDown || hasLeftPool(status, observed)) return false;
  const isStillAsked = now < lastRequestAt(status, observed, now) + parseDuration(observed.policy.abandonAfter);
  return status.origin === 'Denial' || isLeaving(observed) || isStillAsked;
}

export function proofObjectsOf({ observed }: Pass, annotated: AnnotatedObject | undefined): ProofObjects {
  return { annotated, machine: observed.machine?.object };
}

export function needsAnnotations(pass: Pass, annotated: AnnotatedObject | undefined): boolean {
  return !annotationsAreCurrent(pass.drain, proofObjectsOf(pass, annotated), wantsPin(pass));
}

/** Pins the Machine for its scale-down, and gives or takes off the proof, as the status says. Returns whether it wrote. */
export async function annotate(pass: Pass, annotated: AnnotatedObject | undefined): Promise<boolean> {
  if (!needsAnnotations(pass, annotated)) return false;
  await pass.save();
  await writeAnnotations(pass.deps.machines, pass.drain, proofObjectsOf(pass, annotated), wantsPin(pass));
  return true;
}
