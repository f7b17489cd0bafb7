import type { Json } from '../client.js';
import { conditionOf, isTerminating, ownedBy, type Actor } from './actor.js';
import { inDeletionOrder } from './deletion-order.js';
import type { Result } from './loop.js';
import { openShift } from './providers.js';

const isFalse = (machine: Json, type: string) => conditionOf(machine, type)?.status === 'False';

/** The simulated controller of one MachineSet. */
export class SetController {
  private passes = 0;

  constructor(
    private readonly actor: Actor,
    private readonly name: string,
  ) {}

  async reconcile(): Promise<Result> {
    const { actor } = this;
    const { pool } = actor;
    const set = await actor.api.find(pool.path('MachineSet', this.name));
    if (!set) return;
    const owned = this.inCacheOrder((await pool.machines()).filter(ownedBy(set)));
    if (isTerminating(set)) return this.finalize(set, owned);

    // Cluster API replaces a Machine only once it has gone.
    const machines = pool.provider === openShift ? owned.filter((machine) => !isTerminating(machine)) : owned;
    const surplus = machines.length - (set.spec.replicas ?? 0);
    for (let i = surplus; i < 0; i++) await pool.addMachine(set, pool.newMachineName());
    const ordered = inDeletionOrder(machines, pool.provider, pool.provider.orderOf(set));
    const unwanted = new Set([...(await this.toRemediate(machines)), ...ordered.slice(0, Math.max(0, surplus))]);
    let result: Result = undefined;
    for (const machine of unwanted) if (!(await actor.delete(machine))) result = 'Refused';
    return result;
  }

  /** Cluster API stops at the first Machine that is refused. OpenShift leaves them all to the garbage collector. */
  private async finalize(set: Json, machines: Json[]): Promise<Result> {
    if (this.actor.pool.provider === openShift) return;
    if (machines.length === 0) return this.actor.removeFinalizers(set);
    for (const machine of machines) if (!(await this.actor.delete(machine))) return 'Refused';
  }

  private async toRemediate(machines: Json[]): Promise<Json[]> {
    const marked = machines.filter((machine) => isFalse(machine, 'OwnerRemediated') && !isTerminating(machine));
    for (const machine of marked.filter((each) => !isFalse(each, 'HealthCheckSucceeded'))) {
      await this.actor.setConditions(machine, { OwnerRemediated: null });
    }
    return marked.filter((machine) => isFalse(machine, 'HealthCheckSucceeded'));
  }

  /** A cache lists in no order. This one differs at every pass, and is the same in every run. */
  private inCacheOrder(machines: Json[]): Json[] {
    const start = this.passes++ % Math.max(1, machines.length);
    const reversed = machines.toReversed();
    return [...reversed.slice(start), ...reversed.slice(0, start)];
  }
}
