import { paths, until, type Json, type Reply, type Sandbox } from '../sandbox/index.js';
import { Actor } from '../sandbox/machines/actor.js';
import { controllerUser, type Pool, type PoolOptions } from '../sandbox/machines/index.js';
import type { NewPool } from '../sandbox/machines/suites.js';

/** For tests that play a pool's controllers themselves. */
export function machineSteps(sandbox: Sandbox, newPool: NewPool) {
  const steps = {
    /** A pool with no controllers, and on each node a pod that blocks its drain. */
    async blockedPool(options: Partial<PoolOptions> = {}): Promise<Pool> {
      const pool = await newPool(options);
      await Promise.all([pool.controllers.stop(), pool.block()]);
      return pool;
    },

    /** On an overloaded machine the gate may reach no verdict, which starts no drain and says to try again. */
    untilDecided: (ask: () => Promise<Reply>) =>
      until('a verdict', async () => {
        const reply = await ask();
        return reply.body.details?.causes?.[0]?.message !== 'Error' && reply;
      }),

    remove: (pool: Pool, name: string, user?: string) =>
      steps.untilDecided(() =>
        (user ? sandbox.api.as(user, ['system:masters']) : sandbox.api).delete(pool.path('Machine', name)),
      ),

    removeAsController: (pool: Pool, name: string) => steps.remove(pool, name, controllerUser),

    /** Lowers the count of a MachineDeployment's set, as a rollout does. That write is not gated. */
    async resizeSet(pool: Pool, replicas: number): Promise<void> {
      const [set] = await sandbox.api.list(pool.path('MachineSet'));
      await sandbox.api.patch(set, { spec: { replicas } });
    },

    async setConditions(pool: Pool, name: string, conditions: Json): Promise<void> {
      const write = async () => new Actor(pool).setConditions(await pool.machine(name), conditions);
      await until('a write without a conflict', () =>
        write().then(
          () => true,
          () => false,
        ),
      );
    },

    /** The reason in the audit line that let an object pass without a drain. */
    async passOf({ kind, metadata: { name, namespace = '' } }: Json): Promise<string> {
      const isAbout = (line: Json) => line.kind === kind && line.name === name && line.namespace === namespace;
      const passed = () => sandbox.replicas.audit().findLast((line) => isAbout(line) && line.verdict === 'Passed');
      return (await until(`${kind} ${name} to pass`, passed)).reason;
    },

    hasDrain: async (node: string) => (await sandbox.api.find(paths.drain(`node-${node}`))) !== undefined,
  };
  return steps;
}
