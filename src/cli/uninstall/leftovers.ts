// What draingate has changed in the cluster, as steps that take it back with the caller's credentials.
import { BlockedError } from '../../api/blocker.js';
import type { Drain } from '../../api/drain.js';
import {
  describeTarget,
  drainName,
  EVICTION_TIME_ANNOTATION,
  PROOF_ANNOTATION,
  SURGE_ANNOTATION,
  UNDO_FINALIZER,
} from '../../api/names.js';
import { isTerminating, type KubeObject } from '../../api/object.js';
import type { Policy } from '../../api/policy.js';
import { contentOf, nodeTargetOf, RESERVATION_SET_NAME } from '../../api/reservation.js';
import type { Target } from '../../api/target.js';
import { observe } from '../../controller/observe.js';
import { undoDrain } from '../../controller/undo.js';
import type { Drainers } from '../../drainers/drainer.js';
import { hasChangesBy } from '../../drainers/node/cordon.js';
import { restorePods } from '../../drainers/node/restore-pods.js';
import { type KubeClient, retryConflicts } from '../../kube/client.js';
import { hasOurLeavingTaint } from '../../kube/leaving-taint.js';
import { trimNode } from '../../kube/nodes.js';
import { DRAINS, NODES, PODS, RESERVATION_SETS, ROLLS } from '../../kube/resources.js';
import { hasOurAutoscalerMark } from '../../providers/autoscalers.js';
import { hasOurPin, Machines, pinChange, refOf } from '../../providers/machines.js';
import { hasAnnotation, type Machine, machinesOf } from '../../providers/provider.js';
import { PROVIDERS } from '../../providers/registry.js';
import { createTargets } from '../../server/compose.js';
import { commandEdges } from '../client/command-edges.js';
import type { StepResult } from '../terminal/results.js';
import { describeWork, nodesAtWork } from './rolls.js';

export interface UninstallStep extends Omit<StepResult, 'state'> {
  /** Returns why it is too early, if it is. */
  run(): Promise<string | void>;
}

const NODE_DRAIN_ANNOTATIONS = [SURGE_ANNOTATION, EVICTION_TIME_ANNOTATION];

function hasChanges({ status }: Drain): boolean {
  return status?.held === true || status?.backend !== undefined;
}

export class Leftovers {
  private readonly drainers: Drainers;
  private readonly machines: Machines;

  constructor(
    private readonly client: KubeClient,
    policy: Policy,
    namespace: string,
  ) {
    this.drainers = createTargets(commandEdges(client, policy, namespace)).drainers;
    this.machines = new Machines(client);
  }

  /** Each Drain is deleted only after its undo, since it is the one record of what is to be undone. */
  async drains(): Promise<UninstallStep[]> {
    const rolls = await this.client.listIfServed(ROLLS);
    return (await this.client.listIfServed(DRAINS)).map((drain) => ({
      action: hasChanges(drain) ? 'Undo' : 'Delete',
      object: { kind: 'Drain', name: drain.metadata.name },
      message: hasChanges(drain) ? `the changes to ${describeTarget(drain.spec.target)}` : undefined,
      run: async () => {
        // Such a roll has begun since the others were aborted.
        const roll = rolls.find(({ metadata }) => metadata.uid === drain.spec.roll);
        if (roll && nodesAtWork(roll).includes(drain.spec.target.name)) throw new Error(describeWork(roll));
        if (hasChanges(drain) && !(await this.undo(drain))) {
          return `${describeTarget(drain.spec.target)} is being removed, and nothing is undone before it has gone`;
        }
        if (drain.spec.target.cluster && drain.status?.phase === 'Queued') await this.untaint(drain.spec.target);
        return this.deleteDrain(drain);
      },
    }));
  }

  /** Changes that no Drain accounts for, as after a finalizer was stripped. */
  async orphans(): Promise<UninstallStep[]> {
    const { client, drainers } = this;
    const owning = (await client.listIfServed(DRAINS)).filter(hasChanges);
    const isOrphan = (object: KubeObject, target: Target): boolean =>
      !isTerminating(object) && !owning.some(({ metadata }) => metadata.name === drainName(target));
    const steps: UninstallStep[] = [];
    const add = (kind: string, { metadata: { namespace, name } }: KubeObject, run: UninstallStep['run']): void => {
      steps.push({ action: 'Undo', object: { kind, namespace, name }, message: 'changes that no Drain records', run });
    };
    const undoChangesTo = (target: Target) => () =>
      drainers[target.kind].undo({ metadata: { name: drainName(target) }, spec: { target } } as Drain);

    const liftMark = (target: Target): void => {
      const run = async (): Promise<void> => void (await drainers.Node.nodes.setAutoscalerMark(target, null));
      steps.push({
        action: 'Undo',
        object: { kind: 'Node', name: target.name },
        message: 'scale-down-disabled or do-not-disrupt',
        run,
      });
    };
    const { autoscalerRefusals } = contentOf(await client.get(RESERVATION_SETS, { name: RESERVATION_SET_NAME }));
    for (const refusal of autoscalerRefusals) if (refusal.cluster) liftMark(nodeTargetOf(refusal));

    const leaving = new Set<string | undefined>();
    for (const machine of await this.listMachines()) {
      const isRecorded = owning.some(({ status }) => status?.machine?.uid === machine.metadata.uid);
      if (isTerminating(machine)) leaving.add(machine.status?.nodeRef?.name);
      else if (!isRecorded && (hasOurPin(machine) || hasAnnotation(machine, PROOF_ANNOTATION)))
        add('Machine', machine, () => this.unpin(machine));
    }
    for (const node of (await client.list(NODES, {}, trimNode)).items) {
      const target: Target = { kind: 'Node', name: node.metadata.name };
      if (hasOurAutoscalerMark(node)) liftMark(target);
      if (hasOurLeavingTaint(node, undefined) && isOrphan(node, target))
        add('Node', node, () => drainers.Node.nodes.setLeavingTaint(undefined, node, false));
      if (hasChangesBy(node, drainName(target)) && isOrphan(node, target) && !leaving.has(target.name))
        add('Node', node, undoChangesTo(target));
    }
    for await (const { items } of client.pages(PODS)) {
      for (const pod of items) {
        const member: Target = { kind: 'Pod', namespace: pod.metadata.namespace, name: pod.metadata.name };
        const node = pod.spec?.nodeName;
        if (hasAnnotation(pod, PROOF_ANNOTATION) && isOrphan(pod, member)) add('Pod', pod, undoChangesTo(member));
        const isChanged = NODE_DRAIN_ANNOTATIONS.some((key) => hasAnnotation(pod, key));
        if (isChanged && node && isOrphan(pod, { kind: 'Node', name: node }))
          add('Pod', pod, () => restorePods(client, node));
      }
    }
    return steps;
  }

  /** False while the victim is leaving. */
  private async undo(drain: Drain): Promise<boolean> {
    const deps = { client: this.client, drainers: this.drainers, machines: this.machines, drainsOfMachine: () => [] };
    // What only a running drain reads needs rights that an uninstall does not have.
    const cancelled: Drain = { ...drain, status: { ...drain.status, phase: 'Cancelled' } };
    const { target, error, clusterGone } = await observe(cancelled, true, deps);
    if (error) throw new BlockedError(error);
    if (clusterGone) return true;
    return !target?.leaving && undoDrain(drain, deps);
  }

  /** For a node of another cluster, where `orphans` does not look. The taint is only a preference, so a cluster that is out of reach stops nothing. */
  private async untaint({ cluster, name }: Target): Promise<void> {
    const { nodes } = this.drainers.Node;
    const node = (await nodes.all(cluster).catch(() => [])).find(({ metadata }) => metadata.name === name);
    if (node) await nodes.setLeavingTaint(cluster, node, false);
  }

  private async deleteDrain(drain: Drain): Promise<void> {
    await this.client.delete(DRAINS, drain);
    await this.client.update(DRAINS, drain.metadata, ({ metadata: { finalizers = [] } }) => {
      const others = finalizers.filter((finalizer) => finalizer !== UNDO_FINALIZER);
      return others.length < finalizers.length && { metadata: { finalizers: others } };
    });
  }

  private async listMachines(): Promise<Machine[]> {
    const served = await Promise.all(PROVIDERS.map(({ group }) => this.client.preferredVersion(group)));
    const lists = served.flatMap((apiVersion) => (apiVersion ? this.client.listIfServed(machinesOf(apiVersion)) : []));
    return (await Promise.all(lists)).flat();
  }

  private unpin(machine: Machine): Promise<void> {
    return retryConflicts(async () => {
      const live = await this.machines.read(refOf(machine));
      if (live && !isTerminating(live))
        await this.machines.annotate(live, { pin: pinChange(live, false), proof: null });
    });
  }
}
