import { isActive } from '../../api/drain.js';
import type { Target } from '../../api/target.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { settingsFor } from '../../api/settings.js';
import { compareText, count, firstFew, messageOf } from '../../api/text.js';
import { cameAfterCordonOf } from '../../drainers/node/arrivals.js';
import { deadAt } from '../../drainers/node/dead.js';
import { planNode } from '../../drainers/node/plan.js';
import { Discovery } from '../../kube/discovery.js';
import { DRAINS, NODES } from '../../kube/resources.js';
import { MachineCache } from '../../providers/machine-cache.js';
import { ClusterNodeOwners, type NodeOwners } from '../../providers/node-owners.js';
import type { Selection } from '../shared/arguments.js';
import { type Connection, readPolicy } from '../shared/connection.js';
import { EXIT, Stop } from '../shared/exit.js';
import { findNamespace } from '../shared/installation.js';
import { clustersOf, targetsOf } from '../shared/locate.js';
import type { PlannedNode, PlanResult } from '../shared/results.js';
import { type Line, type Style, table } from '../shared/terminal.js';

const ACTIONS = ['Block', 'Surge', 'Evict', 'Leave'];
const STYLES: Record<string, Style> = { Block: 'red', Leave: 'dim' };

interface Context {
  policy: Policy;
  /** draingate's own namespace. */
  home: string;
  owners: NodeOwners;
}

async function planOne(
  connection: Connection,
  target: Target,
  { policy, home, owners }: Context,
): Promise<PlannedNode> {
  const client = clustersOf(connection).client(target.cluster);
  const node = await client.get(NODES, { name: target.name });
  if (!node) throw new Error(`${describeTarget(target)} no longer exists`);
  const settings = settingsFor(policy, node.metadata.labels ?? {});
  const drain = await connection.client.get(DRAINS, { name: drainName(target) });
  // Whoever may read Nodes and pods gets a plan, with or without the right to read Machines.
  const withoutMachine = (error: unknown): undefined => {
    const text = `Warning: the plan of ${describeTarget(target)} leaves out what its Machine asks for: ${messageOf(error)}`;
    connection.terminal.note({ text, style: 'yellow' });
  };
  const machine = await owners.machineOf(target, node, false).catch(withoutMachine);
  const planned = await planNode(client, target.name, {
    settings,
    drainRules: async (pods) => machine && owners.drainRules(target, node, pods, false).catch(withoutMachine),
    cameAfterCordon: cameAfterCordonOf(drain && isActive(drain) ? drain.status : undefined),
    ownNamespace: target.cluster ? undefined : home,
  });
  const tiers = [...new Set(planned.flatMap((pod) => ('tier' in pod ? [pod.tier] : [])))].sort((a, b) => a - b);
  const pods = planned
    .map((pod) => ({
      namespace: pod.namespace,
      name: pod.name,
      action: pod.action,
      tier: pod.action === 'Leave' ? undefined : tiers.indexOf(pod.tier) + 1,
      reason: pod.action === 'Block' ? pod.blocker.reason : undefined,
      message: pod.action === 'Block' ? pod.blocker.message : pod.action === 'Leave' ? pod.why : undefined,
    }))
    .sort(
      (a, b) =>
        ACTIONS.indexOf(a.action) - ACTIONS.indexOf(b.action) ||
        (a.tier ?? 0) - (b.tier ?? 0) ||
        compareText(`${a.namespace}/${a.name}`, `${b.namespace}/${b.name}`),
    );
  const dead = deadAt(node, settings.deadNodeAfter, machine) <= client.clock.now();
  const blocked = !dead && pods.some(({ action }) => action === 'Block');
  return { target, pool: settings.pool?.name, dead, blocked, pods };
}

function planLines({ target, pool, dead, pods }: PlannedNode): Line[] {
  const total = (...actions: string[]): number => pods.filter(({ action }) => actions.includes(action)).length;
  const totals = `${total('Evict', 'Surge')} to evict, ${total('Leave')} to leave, ${total('Block')} blocking`;
  const rows = pods.map(({ action, tier, namespace, name, reason, message = '' }) => [
    action,
    String(tier ?? '-'),
    `${namespace}/${name}`,
    reason ? `${reason}. ${message}` : message,
  ]);
  const lines = rows.length > 0 ? table([['ACTION', 'TIER', 'POD', 'WHY'], ...rows]) : [];
  return [
    { text: `${describeTarget(target)}${pool ? ` (pool ${pool})` : ''}: ${totals}`, style: 'bold' },
    ...(dead ? ['The node counts as dead, so a drain would wait for none of its pods.'] : []),
    ...lines.map((text, row) => ({ text, style: STYLES[pods[row - 1]?.action ?? ''] })),
  ];
}

export async function plan(connection: Connection, selection: Selection): Promise<void> {
  const { client, terminal } = connection;
  const targets = await targetsOf(connection, selection);
  const [policy, home = 'draingate'] = await Promise.all([readPolicy(client), findNamespace(client)]);
  const owners = new ClusterNodeOwners(clustersOf(connection), new Discovery(client), new MachineCache(client));
  const nodes: PlannedNode[] = [];
  for (const target of targets) nodes.push(await planOne(connection, target, { policy, home, owners }));
  if (connection.json) terminal.json({ nodes } satisfies PlanResult);
  else terminal.print(nodes.flatMap((node) => ['', ...planLines(node)]).slice(1));
  const blocked = nodes.filter((node) => node.blocked);
  if (blocked.length === 0) return;
  const blockers = blocked.flatMap(({ pods }) => pods.filter(({ action }) => action === 'Block'));
  const which = firstFew(blocked.map(({ target }) => describeTarget(target)));
  throw new Stop(EXIT.blocked, `${count(blockers.length, 'pod')} would hold up a drain of ${which}`);
}
