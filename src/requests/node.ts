import { isTerminating } from '../api/object.js';
import type { Target } from '../api/target.js';
import { NODES } from '../kube/resources.js';
import { hasAutoscalerTaint } from '../providers/cluster-autoscaler/nodes.js';
import { isBeingRemoved, refOf } from '../providers/machines.js';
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

/** A DELETE, or the update with which cluster-autoscaler claims a node. */
export async function resolveNode(removal: Removal, deps: ResolveDeps): Promise<Resolution> {
  const { operation, name, uid, object, oldObject } = removal;
  if (operation === 'UPDATE' && (!hasAutoscalerTaint(object) || hasAutoscalerTaint(oldObject))) {
    return { type: 'harmless', reason: 'NoVictims' };
  }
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
  const [ref, version] = [machine && refOf(machine), machine?.metadata.resourceVersion];
  const unchanged = ref && (() => deps.machineCache.get(ref)?.metadata.resourceVersion === version);
  const notReady = notReadyOf(deps, target, node, machine);
  const victim = { target, request: { uid }, object: node, notReady, isLaterStep: isBeingRemoved(machine) };
  return { type: 'victims', victims: [victim], unchanged };
}
