import pLimit from 'p-limit';
import { isTerminating } from '../api/object.js';
import { protectsLocalData } from '../api/settings.js';
import { CONCURRENT_READS, type KubeClient } from '../kube/client.js';
import { type Node, resource } from '../kube/resources.js';
import { locateNodes } from '../providers/locate-nodes.js';
import { authoritativeMachine, groupOf, refOf } from '../providers/machines.js';
import type { Machine, Pass, Provider } from '../providers/provider.js';
import { providerOf, PROVIDERS } from '../providers/registry.js';
import type { ResolveDeps } from './deps.js';
import { bypassOf, namespaceTeardown, notReadyOf, type Victim } from './removal.js';

export interface MachineVictim extends Victim {
  machine: Machine;
  object?: Node;
}

export interface MachineVictims {
  victims: MachineVictim[];
  passes: Pass[];
  undrained?: MachineVictim[];
}

const INTERRUPTED: Pass = { reason: 'Interrupted', message: 'the cloud is taking its spot instance back' };

/** These passes excuse a Machine from its drain, and not from the removal rules or the check for local data. */
const HELD_BY_RULES = ['ControlPlane', 'DrainExcluded', 'PreDrainHook'];

/** When the whole cluster goes, there is nowhere to drain to. */
export async function teardownOf(client: KubeClient, apiVersion: string, machine: Machine): Promise<Pass | undefined> {
  const cluster = providerOf(apiVersion).clusterOf(machine);
  if (cluster && isTerminating(await client.get(resource(apiVersion, 'clusters'), cluster))) {
    return { reason: 'Teardown', message: `cluster ${cluster.namespace}/${cluster.name} is being deleted` };
  }
  return namespaceTeardown(client, machine.metadata.namespace ?? '');
}

/** `asked` is the Machine in the request, and `machine` the one that has the VM. They differ for a mirror. */
function passOf(asked: Machine, machine: Machine): Pass | undefined {
  const provider = providerOf(machine.apiVersion ?? '');
  if (isTerminating(machine)) return { reason: 'Mirror', message: 'the Machine that it mirrors is being deleted' };
  if (provider.isInterrupted(machine, undefined)) return bypassOf(asked) ?? INTERRUPTED;
  return bypassOf(asked) ?? bypassOf(machine) ?? provider.passOf(machine);
}

/** Nothing unless the Machine's Cluster is paused. */
async function refusalOf({ pauses }: ResolveDeps, machine: Machine): Promise<Victim['refusal']> {
  const paused = await pauses.describe(
    providerOf(machine.apiVersion ?? '').clusterOf(machine),
    true,
    machine.apiVersion,
  );
  const message = `${paused}, so no drain starts. Ask again when its spec.paused is no longer set.`;
  return paused ? { reason: 'ClusterPaused', message } : undefined;
}

async function locateVictims(
  deps: ResolveDeps,
  provider: Provider,
  machines: Machine[],
): Promise<(MachineVictim | Pass)[]> {
  // The Machines of one request are all of one pool.
  const [locations, refusal] = await Promise.all([
    locateNodes(deps.clusters, provider, machines),
    machines[0] && refusalOf(deps, machines[0]),
  ]);
  return machines.map((machine, index) => {
    const located = locations[index];
    if (!located || located.type === 'none') return { reason: 'NoNode', message: 'the Machine has no Node' };
    const node = located.type === 'found' ? located.node : undefined;
    // Nothing guards the annotation in another cluster, where a kubelet could set it on its own Node.
    const bypass = located.target.cluster ? undefined : bypassOf(node);
    if (bypass) return bypass;
    if (provider.isInterrupted(machine, node)) return INTERRUPTED;
    const ref = refOf(machine);
    return {
      target: located.target,
      request: { uid: node?.metadata.uid, machine: ref, group: groupOf(ref.apiVersion, machine) },
      object: node,
      notReady: node && notReadyOf(deps, located.target, node, machine),
      machine,
      blocker: located.type === 'unknown' ? located.blocker : undefined,
      refusal,
    };
  });
}

/** Sorts Machines that are not terminating into those whose Node needs a drain and those that pass. */
export async function machineVictims(deps: ResolveDeps, asked: readonly Machine[]): Promise<MachineVictims> {
  const checked = await pLimit(CONCURRENT_READS).map(asked, async (each) => {
    const machine = await authoritativeMachine(deps.client, each);
    return { machine, pass: passOf(each, machine) };
  });
  const locate = async (isWanted: (pass?: Pass) => boolean): Promise<(MachineVictim | Pass)[]> => {
    const wanted = checked.filter(({ pass }) => isWanted(pass)).map(({ machine }) => machine);
    const results: (MachineVictim | Pass)[] = [];
    for (const provider of PROVIDERS) {
      const own = wanted.filter(({ apiVersion = '' }) => providerOf(apiVersion) === provider);
      if (own.length > 0) results.push(...(await locateVictims(deps, provider, own)));
    }
    return results;
  };
  const gated = await locate((pass) => !pass);
  const mayBeHeld = deps.policy.removalRules.length > 0 || protectsLocalData(deps.policy);
  const undrained = await locate((pass) => mayBeHeld && HELD_BY_RULES.includes(pass?.reason ?? ''));
  return {
    victims: gated.filter((result) => 'target' in result),
    passes: [...checked.flatMap(({ pass }) => pass ?? []), ...gated.filter((result) => 'reason' in result)],
    undrained: undrained.filter((result) => 'target' in result),
  };
}
