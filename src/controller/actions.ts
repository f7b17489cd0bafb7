import { blockerFor } from '../api/blocker.js';
import type { Drain } from '../api/drain.js';
import { timestamp } from '../api/time.js';
import type { Drainer, Verification } from '../drainers/drainer.js';
import { DRAINS } from '../kube/resources.js';
import { writeAnnotations } from '../proof/annotations.js';
import { cordonAndIssueProof, issueProof } from '../proof/issue.js';
import type { Action, ClusterState, Results } from './decision.js';
import type { ControllerDeps } from './deps.js';
import type { Queues } from './queue.js';
import type { Steps } from './steps.js';
import type { StoredDrain } from './stored-drain.js';
import { undoDrain } from './undo.js';

export interface ActionContext extends ControllerDeps {
  queues: Queues;
  drainer: Drainer;
  steps: Steps;
  stored: StoredDrain;
  /** The stored Drain, with the status that the reconciler has just decided on. */
  draft: Drain;
  cluster: ClusterState;
  results: Results;
}

/** Does what the reconciler asked for, and decides nothing. The worker itself does `ReadLive` and `RunStep`. */
export async function perform(action: Action, context: ActionContext): Promise<Results> {
  const { client, drains, machines, queues, drainer, steps, stored, draft, results } = context;
  const { target, machine } = context.cluster;
  const issuing = { drainer, machines, clock: client.clock };
  switch (action.type) {
    case 'AskQueue': {
      // A change to the Drain is on its way to this worker, and a write over the older version would fail.
      const isCurrent = drains.get(draft.metadata.name)?.metadata.resourceVersion === draft.metadata.resourceVersion;
      return { position: isCurrent ? await queues.position(draft, target?.limits) : 'Undecided' };
    }
    case 'CheckEmpty':
      return { isEmpty: await drainer.isEmpty(draft.spec.target).catch(action.mayFail ? () => false : undefined) };
    case 'CheckBlockers':
      return { blockersCleared: await drainer.blockersCleared(draft) };
    case 'CheckLocalData': {
      const victim = { target: draft.spec.target, request: {}, object: target?.annotated?.object };
      const refusal = await context.localData.refusal([victim], context.policy(), client.clock.monotonic());
      return { localData: refusal?.message ?? false };
    }
    case 'Verify': {
      const failed = (error: unknown): Verification => ({ blockers: [blockerFor(error, draft.spec.target)] });
      const verifying = drainer.verify(draft, action.outcome, action.live ? undefined : target?.annotated?.object);
      return { verification: await verifying.catch(action.mayFail ? failed : undefined) };
    }
    case 'Annotate': {
      const objects = { annotated: (results.verification ?? target)?.annotated, machine: machine?.object };
      await writeAnnotations(machines, draft, objects, action.pinned);
      return { annotated: true };
    }
    case 'WakeController':
      if (machine) await machines.annotate(machine.object, { wake: timestamp(client.clock.now()) });
      return { woken: true };
    case 'StopSteps':
      await steps.stop();
      return {};
    case 'PrepareProof':
      await steps.stop();
      await drainer.prepareProof(draft, action.outcome, (pod) => steps.noteRemoval(draft, pod));
      return { prepared: true };
    case 'WriteProof': {
      await steps.stop();
      const issued = await issueProof(issuing, draft, action.outcome, action.pinned);
      if (!issued.proof && action.outcome === 'Complete') steps.startOver();
      return { proofs: { ...results.proofs, [action.outcome]: issued } };
    }
    case 'CordonAndWriteProof':
      return { proofs: { Complete: target && (await cordonAndIssueProof(issuing, draft, target)) } };
    case 'Undo':
      return { undone: await undoDrain(draft, context) };
    case 'AddFinalizer':
      await stored.setFinalizer(true);
      return {};
    case 'RemoveFinalizer':
      await stored.setFinalizer(false);
      return { deleted: true };
    case 'DeleteDrain':
      await client.delete(DRAINS, draft);
      return { deleted: true };
    case 'ReadLive':
    case 'RunStep':
      return {};
  }
}
