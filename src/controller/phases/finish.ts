// How a Drain becomes Drained, and how the annotations on its target and its Machine follow its status.
import type { Blocker } from '../../api/blocker.js';
import type { Outcome } from '../../api/drain.js';
import { parseDuration } from '../../api/time.js';
import type { AnnotatedObject, TargetState, Verification } from '../../drainers/drainer.js';
import {
  annotationsAreCurrent,
  cordonAndIssueProof,
  issueProof,
  type ProofObjects,
  writeAnnotations,
} from '../../proof/issue.js';
import { requestOf } from '../../requests/record.js';
import { lastRequestAt } from '../deadlines.js';
import { hasLeftPool, isLeaving } from '../reasons.js';
import type { DrainScope } from '../scope.js';
import { drained, started } from '../status.js';

/** How soon a proof that failed its live check is tried again. */
export const SOON_MS = 500;

export function start(scope: DrainScope, target: TargetState): void {
  scope.acknowledge();
  scope.status = started(scope.status, target.settings, scope.at);
  scope.updateDeadline(target);
}

/** Issues the proof and makes the Drain Drained, if a live read bears the outcome out. Otherwise returns why it does not. */
export async function finish(scope: DrainScope, outcome: Outcome): Promise<Blocker[] | undefined> {
  const { drainer, deps, observed } = scope;
  const issuing = { drainer, machines: deps.machines, clock: deps.client.clock };
  // An empty node goes from Queued to Drained in one write to it, and one to its Drain.
  const emptyNode = scope.status.phase === 'Queued' && outcome === 'Complete' ? observed.target : undefined;
  await (outcome === 'Complete' ? scope.stopSteps() : prepareProof(scope, outcome));
  const { proof, blockers } = await (emptyNode
    ? cordonAndIssueProof(issuing, scope.drain, emptyNode)
    : issueProof(issuing, scope.drain, outcome, wantsPin(scope)));
  scope.noteTime('proofCheck');
  if (!proof) return blockers;
  if (emptyNode) start(scope, emptyNode);
  scope.acknowledge();
  scope.status = drained(scope.status, proof, scope.at);
  return undefined;
}

/** Cordons the target without the steps of a drain. For Forced, it also deletes the pods. */
export async function prepareProof(scope: DrainScope, outcome: Outcome): Promise<void> {
  await scope.stopSteps();
  await scope.save();
  const { drain, steps } = scope;
  await scope.drainer.prepareProof?.(drain, outcome, (pod) => steps.noteRemoval(drain, pod));
  scope.update(steps.results);
}

/** A dead node waits for neither the queue nor its pods. */
export async function finishDeadNode(scope: DrainScope): Promise<number> {
  scope.update({ held: true });
  const blockers = await finish(scope, 'NodeDead');
  return blockers ? SOON_MS : 0;
}

/** Unless `live`, the target's object may be the one that the reconciliation has observed. */
export async function verify(scope: DrainScope, outcome: Outcome, live = true): Promise<Verification> {
  const known = live ? undefined : scope.observed.target?.annotated?.object;
  const verification = await scope.drainer.verify(scope.drain, outcome, known);
  scope.noteTime('proofCheck');
  return verification;
}

/** A user's drain outlives a scale-down that was given up, but the pin does not. */
function wantsPin({ status, observed, now }: DrainScope): boolean {
  if (status.cause === 'Surplus' && observed.machine?.needsPin) return true;
  if (!requestOf(status)?.scaleDown || hasLeftPool(status, observed)) return false;
  const isStillAsked = now < lastRequestAt(status, observed, now) + parseDuration(observed.policy.abandonAfter);
  return status.origin === 'Denial' || isLeaving(observed) || isStillAsked;
}

export function proofObjectsOf({ observed }: DrainScope, annotated: AnnotatedObject | undefined): ProofObjects {
  return { annotated, machine: observed.machine?.object };
}

export function needsAnnotations(scope: DrainScope, annotated: AnnotatedObject | undefined): boolean {
  return !annotationsAreCurrent(scope.drain, proofObjectsOf(scope, annotated), wantsPin(scope));
}

/** Pins the Machine for its scale-down, and gives or takes off the proof, as the status says. Returns whether it wrote. */
export async function annotate(scope: DrainScope, annotated: AnnotatedObject | undefined): Promise<boolean> {
  if (!needsAnnotations(scope, annotated)) return false;
  await scope.save();
  await writeAnnotations(scope.deps.machines, scope.drain, proofObjectsOf(scope, annotated), wantsPin(scope));
  return true;
}
