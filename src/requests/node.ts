import { isTerminating } from '../api/object.js';
import { pauseOf } from '../api/pause.js';
import type { Target } from '../api/target.js';
import { addsAutoscalerTaint } from '../providers/autoscalers.js';
import { type Node, NODES } from '../kube/resources.js';
import { isBeingRemoved, refOf } from '../providers/machines.js';
import type { NodeClaimRemoval } from '../providers/node-owners.js';
import { hasAnnotation, type Machine, type Pass } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import type { ResolveDeps } from './deps.js';
import { bypassOf, notReadyOf, type Removal, type Resolution } from './removal.js';

/** A Machine controller deletes the Node last, when the VM has gone. Cluster API gives up on a refusal after 10 s. */
function machineDeleted(machine: Machine | undefined, now: number): Pass | undefined {
  if (!machine || !isBeingRemoved(machine)) return undefined;
  const provider = providerOf(machine.apiVersion ?? '');
  const isExcused = hasAnnotation(machine, provider.excludeAnnotation);
  if (!isExcused && !provider.isPastOwnDrain(machine, now)) return undefined;
  const { namespace, name } = machine.metadata;
  return {
    reason: 'MachineDeleted',
    message: `its Machine ${namespace}/${name} is being deleted, and is past its drain`,
  };
}

/** Why the Node of a deleted NodeClaim is left to Karpenter, which drains it before it destroys the VM. */
function leftToKarpenter(
  claim: NodeClaimRemoval,
  node: Node,
  { client, drainPauses }: ResolveDeps,
): string | undefined {
  if (!claim.isVoluntary) return 'this is no consolidation or drift, and may not be able to wait';
  if (client.clock.now() >= claim.handOverAt)
    return "its pods need what is left of its NodeClaim's terminationGracePeriod";
  if (claim.isOnlyStopping) return 'its pods have all been evicted';
  // A paused drain would leave the node tainted and billed, and use up its NodePool's disruption budget.
  return pauseOf(drainPauses?.inForce() ?? [], node.metadata.labels ?? {}) && 'its removal began before the pause';
}

/** An autoscaler's taint, where it drains by itself. The write is conditional on the Node in the review, so nothing is read. */
export function resolveTaint({ name, uid, object, oldObject }: Removal, deps: ResolveDeps): Promise<Resolution> {
  if (!addsAutoscalerTaint(oldObject, object)) return Promise.resolve({ type: 'harmless', reason: 'NoVictims' });
  const [node, target] = [oldObject as Node, { kind: 'Node', name } as const];
  const victim = { target, request: { uid }, object: node, notReady: notReadyOf(deps, target, node, undefined) };
  return Promise.resolve({ type: 'victims', victims: [victim] });
}

/** A DELETE, or cluster-autoscaler's taint where that waits for a drain. */
export async function resolveNode(removal: Removal, deps: ResolveDeps): Promise<Resolution> {
  const { operation, name, uid, object, oldObject } = removal;
  if (operation === 'UPDATE' && !addsAutoscalerTaint(oldObject, object))
    return { type: 'harmless', reason: 'NoVictims' };
  const node = await deps.client.get(NODES, { name });
  if (!node || node.metadata.uid !== uid) return { type: 'stale' };
  if (isTerminating(node)) return { type: 'harmless', reason: 'AlreadyTerminating' };
  const bypass = bypassOf(node);
  if (bypass) return { type: 'pass', ...bypass };
  const target: Target = { kind: 'Node', name };
  // If the Machines cannot be read, the Node is gated like any other.
  const machine = await deps.owners.machineOf(target, node, true).catch(() => undefined);
  const pass = machineDeleted(machine, deps.client.clock.now());
  if (pass) return { type: 'pass', ...pass };
  const claim = await deps.owners.nodeClaimRemoval(target, node, true).catch(() => undefined);
  const why = claim && leftToKarpenter(claim, node, deps);
  if (why) return { type: 'pass', reason: 'Karpenter', message: `Karpenter finishes the drain: ${why}` };

  const [ref, version] = [machine && refOf(machine), machine?.metadata.resourceVersion];
  // No watch shows the pods and the deadline on which the verdict for a NodeClaim rests.
  const unchanged = (): boolean => !claim && (!ref || deps.machineCache.get(ref)?.metadata.resourceVersion === version);
  const notReady = notReadyOf(deps, target, node, machine);
  const victim = {
    target,
    request: { uid },
    object: node,
    notReady,
    isLaterStep: isBeingRemoved(machine) || claim !== undefined,
  };
  return { type: 'victims', victims: [victim], unchanged };
}
