import { getOrInsert } from '../../api/map.js';
import type { Policy } from '../../api/policy.js';
import { drainName } from '../../api/names.js';
import { poolOf } from '../../api/settings.js';
import { isCordoned, readyStatusOf } from '../../kube/nodes.js';
import type { Node } from '../../kube/resources.js';
import type { DrainView, PoolView } from '../terminal/results.js';
import { isNoLongerBlocked } from './ended-drains.js';

/** In the policy's order, and then the nodes that are in no pool. */
export function poolViews(policy: Policy, nodes: readonly Node[], drains: readonly DrainView[]): PoolView[] {
  const phases = new Map(
    drains.filter((view) => !view.goneTime && !isNoLongerBlocked(view)).map(({ name, phase }) => [name, phase]),
  );
  const byPool = new Map<string | undefined, Node[]>(policy.pools.map(({ name }) => [name, []]));
  for (const node of nodes) getOrInsert(byPool, poolOf(policy, node.metadata.labels ?? {})?.name, () => []).push(node);
  return [...byPool].map(([name, members]) => {
    const inPhase = (phase: string): number =>
      members.filter(({ metadata }) => phases.get(drainName({ kind: 'Node', name: metadata.name })) === phase).length;
    return {
      name,
      nodes: members.length,
      ready: members.filter((node) => readyStatusOf(node) === 'True').length,
      cordoned: members.filter(isCordoned).length,
      queued: inPhase('Queued'),
      draining: inPhase('Draining'),
      drained: inPhase('Drained'),
      failed: inPhase('Failed'),
    };
  });
}

export const POOL_COUNTS = ['nodes', 'ready', 'cordoned', 'queued', 'draining', 'drained', 'failed'] as const;

export function poolName({ name }: PoolView, all: readonly PoolView[]): string {
  return name ?? (all.length > 1 ? '(others)' : '(all)');
}
