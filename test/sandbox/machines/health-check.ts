import type { Json } from '../client.js';
import { conditionOf, isTerminating, type Actor } from './actor.js';
import type { Result } from './loop.js';

/** What the pools' health checks look for. With the second, a node is unhealthy and still Ready. */
export const unhealthyNodeConditions = [
  { type: 'Ready', status: 'Unknown' },
  { type: 'KernelDeadlock', status: 'True' },
];

/** The simulated MachineHealthCheck of Cluster API. When a node recovers it changes one condition, and that is all. */
export async function checkHealth(actor: Actor, seconds: number): Promise<Result> {
  const nodes = await actor.pool.nodes();
  for (const machine of await actor.pool.machines()) {
    const node = nodes.find(({ metadata }) => metadata.name === machine.metadata.name);
    if (!node || isTerminating(machine)) continue;
    const isUnhealthy = unhealthyNodeConditions.some(({ type, status }) => {
      const found: Json = conditionOf(node, type);
      return found?.status === status && Date.now() - Date.parse(found.lastTransitionTime) >= seconds * 1000;
    });
    await actor.setConditions(
      machine,
      isUnhealthy
        ? { HealthCheckSucceeded: ['False', 'UnhealthyNode'], OwnerRemediated: ['False', 'WaitingForRemediation'] }
        : { HealthCheckSucceeded: ['True', 'HealthCheckSucceeded'] },
    );
  }
  return { deferMs: 500 };
}
