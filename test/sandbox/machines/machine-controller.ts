import { paths, type Json } from '../client.js';
import { isTerminating, type Actor } from './actor.js';
import type { Result } from './loop.js';
import { openShift } from './providers.js';

/** Cluster API then removes the Machine, and the Node stays behind. OpenShift never gives up. */
const NODE_DELETE_TIMEOUT_MS = 10_000;

/** A Machine as draingate let it go: when its controller first saw it terminating. */
export interface Removal {
  name: string;
  /** From its proof. */
  outcome?: string;
  /** The pods that were on its node. */
  pods: string[];
}

/** The simulated controller of one Machine. It drains again, by its own clock and rules, before it destroys the VM. */
export class MachineController {
  private drainStart?: number;
  private firstNodeDelete?: number;

  constructor(
    private readonly actor: Actor,
    private readonly name: string,
    private readonly removed: Removal[],
  ) {}

  async reconcile(): Promise<Result> {
    const { actor, name } = this;
    const { pool } = actor;
    const machine = await pool.machine(name);
    if (!machine) return;
    if (!isTerminating(machine)) return machine.metadata.finalizers ? undefined : pool.provision(machine);
    if (!this.removed.some((removal) => removal.name === name)) {
      const proof = JSON.parse(machine.metadata.annotations?.['draingate.io/drained'] ?? '{}');
      this.removed.push({ name, outcome: proof.outcome, pods: await pool.podNames(name) });
    }
    const isOpenShift = pool.provider === openShift;
    if (!pool.vms.get(name)?.destroyed) {
      const drain = await this.drain(machine);
      // Cluster API does not look at the Machine again during this wait, whatever changes.
      if (drain === 'Waiting') return { deferMs: pool.options.drainRetryMs ?? 300 };
      await actor.setConditions(
        await pool.machine(name),
        isOpenShift ? { Drained: ['True', 'Drained'] } : { Deleting: ['True', 'WaitingForInfrastructureDeletion'] },
      );
      await pool.destroyVm(name, drain);
    }

    this.firstNodeDelete ??= Date.now();
    const isGone = actor.accepted({ kind: 'Node', metadata: { name } }, await actor.nodeApi.delete(paths.node(name)));
    const givesUp = !isOpenShift && Date.now() - this.firstNodeDelete > NODE_DELETE_TIMEOUT_MS;
    return isGone || givesUp ? actor.removeFinalizers(machine) : { deferMs: 500 };
  }

  private async drain(machine: Json): Promise<'Excluded' | 'TimedOut' | 'Complete' | 'Waiting'> {
    const { pool, nodeApi } = this.actor;
    if (machine.metadata.annotations?.[pool.provider.exclude] !== undefined) return 'Excluded';
    this.drainStart ??= Date.now();
    const seconds = machine.spec.deletion?.nodeDrainTimeoutSeconds ?? parseInt(machine.spec.nodeDrainTimeout ?? '0');
    if (seconds > 0 && Date.now() - this.drainStart >= seconds * 1000) return 'TimedOut';
    const node = await nodeApi.find(paths.node(this.name));
    if (!node) return 'Complete';
    if (!node.spec.unschedulable) await nodeApi.patch(node, { spec: { unschedulable: true } });

    const isUnreachable = node.status.conditions.some(
      ({ type, status }: Json) => type === 'Ready' && status === 'Unknown',
    );
    const skipped = await this.skippedLabels();
    const pods = (await pool.scene.pods({ node: this.name })).filter(
      (pod) =>
        pod.metadata.ownerReferences?.[0].kind !== 'DaemonSet' &&
        !(isUnreachable && isTerminating(pod)) &&
        !skipped.some((labels) => Object.entries(labels).every(([key, value]) => pod.metadata.labels[key] === value)),
    );
    for (const { metadata } of pods.filter((pod) => !isTerminating(pod))) {
      const { namespace, name } = metadata;
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name } };
      await nodeApi.request('POST', `${paths.pod(namespace, name)}/eviction`, eviction);
    }
    return pods.length > 0 ? 'Waiting' : 'Complete';
  }

  /** Of MachineDrainRules it knows only Skip, by `matchLabels` of pods. */
  private async skippedLabels(): Promise<Json[]> {
    const { pool, api } = this.actor;
    const rules = (await api.find(pool.path('MachineDrainRule')))?.items ?? [];
    return rules
      .filter(({ spec }: Json) => spec.drain.behavior === 'Skip')
      .flatMap(({ spec }: Json) => spec.pods.map(({ selector }: Json) => selector.matchLabels));
  }
}
