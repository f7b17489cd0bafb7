import type { Json } from '../client.js';
import { Actor } from './actor.js';
import { reconcileDeployment, reconcileNodePool } from './deployment-controller.js';
import { checkHealth } from './health-check.js';
import { Loop, type Result } from './loop.js';
import { MachineController, type Removal } from './machine-controller.js';
import type { Pool } from './pool.js';
import { openShift } from './providers.js';
import { SetController } from './set-controller.js';

/** The simulated controllers of one pool, each woken by the objects that the real one watches. */
export class PoolControllers {
  readonly removed: Removal[] = [];
  private readonly actor: Actor;
  private readonly held = new Set<string>();
  private readonly loops = new Map<string, Loop>();
  private stops: (() => void)[] = [];

  constructor(private readonly pool: Pool) {
    this.actor = new Actor(pool);
  }

  /** Their writes that a webhook refused. */
  get refusals() {
    return this.actor.refusals;
  }

  /** `machinesOnly` leaves the sets to a real controller. */
  async start({ machinesOnly = false } = {}): Promise<void> {
    const { pool, actor } = this;
    const watch = async (path: string, onChange: (object: Json) => void) =>
      this.stops.push(await pool.api.watch(path, (_type, object) => onChange(object)));
    await watch(pool.path('Machine'), ({ metadata }) => {
      this.wakeMachine(metadata.name);
      const set = metadata.ownerReferences?.[0];
      if (set && !machinesOnly) this.wakeSet(set.name);
    });
    if (machinesOnly) return;
    await watch(pool.path('MachineSet'), ({ metadata }) => this.wakeSet(metadata.name));
    if (pool.provider === openShift) return;
    await watch(pool.path('MachineDeployment'), () => this.wakeDeployment());
    if (pool.owner.kind === 'NodePool') {
      const nodePools = await pool.api.pathOf({
        ...pool.owner,
        metadata: { namespace: pool.owner.metadata.namespace },
      });
      const wake = () => this.wake('NodePool', () => () => reconcileNodePool(actor));
      await Promise.all([watch(nodePools, wake), watch(pool.path('Machine'), wake)]);
    }
    const { healthCheck } = pool.options;
    if (healthCheck !== undefined) this.wake('MachineHealthCheck', () => () => checkHealth(actor, healthCheck));
  }

  async stop(): Promise<void> {
    for (const stop of this.stops.splice(0)) stop();
    await Promise.all([...this.loops.values()].map((loop) => loop.stop()));
    this.loops.clear();
  }

  /** Keeps a deleted Machine terminating, as a slow cloud does, until the returned function is called. */
  hold(machine: string): () => void {
    this.held.add(machine);
    return () => {
      this.held.delete(machine);
      this.wakeMachine(machine);
    };
  }

  private wakeMachine(name: string): void {
    if (this.held.has(name)) return;
    this.wake(`Machine ${name}`, () => {
      const controller = new MachineController(this.actor, name, this.removed);
      return () => controller.reconcile();
    });
  }

  private wakeSet(name: string): void {
    this.wake(`MachineSet ${name}`, () => {
      const controller = new SetController(this.actor, name);
      return () => controller.reconcile();
    });
    if (this.pool.provider !== openShift) this.wakeDeployment();
  }

  private wakeDeployment(): void {
    this.wake('MachineDeployment', () => () => reconcileDeployment(this.actor));
  }

  private wake(key: string, makeReconcile: () => () => Promise<Result>): void {
    if (!this.loops.has(key)) this.loops.set(key, new Loop(makeReconcile(), this.pool.options.firstRetryMs ?? 300));
    this.loops.get(key)!.wake();
  }
}
