import { keyBy, partition } from 'es-toolkit';
import type { Drain } from '../../api/drain.js';
import { POLICY_NAME } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { hasEnded } from '../../api/roll.js';
import { withDefaults } from '../../api/settings.js';
import { newCommand } from '../../controller/reasons.js';
import { ignoring, type KubeClient } from '../../kube/client.js';
import { trimNode } from '../../kube/nodes.js';
import { NODES, POLICIES, ROLLS } from '../../kube/resources.js';
import { type Connection, listDrains, unlessUnavailable } from '../client/connection.js';
import { findNamespace } from '../client/installation.js';
import { drainsNamed } from '../client/locate.js';
import { pauseViews } from '../client/pauses.js';
import { RemovalLimits } from '../client/removal-limits.js';
import { rollView } from '../client/rolls.js';
import type { Named } from '../terminal/arguments.js';
import { viewsOf } from '../terminal/drain-view.js';
import type { DrainsResult, DrainView } from '../terminal/results.js';
import { CoordinatorCheck } from './coordinator.js';
import { isNoLongerBlocked, markGoneBlockers } from './ended-drains.js';
import { enforcementView } from './enforcement.js';
import { readReplicas, readWebhookState } from './installation.js';

export interface Snapshot {
  result: DrainsResult;
  policy: Policy;
  /** The drains that are history. */
  leftOut: DrainView[];
}

/** A drain is history once it has been undone, and nothing that it says needs anybody any more. */
function isCurrent(drain: Drain, view: DrainView): boolean {
  const { status = {} } = drain;
  const failedInThePast = isNoLongerBlocked(view) && !status.cause && !status.error;
  const isOver = status.phase === 'Cancelled' || status.goneTime !== undefined || failedInThePast;
  return !isOver || status.held === true || newCommand(drain) !== undefined;
}

/** Reads what `status` shows. Whatever the caller may not read is left out with a warning. */
export class StatusReader {
  private readonly coordinator: CoordinatorCheck;

  private constructor(
    private readonly live: Connection,
    private readonly namespace: string | undefined,
    /** The Drains that were named, if any were. */
    private readonly names: Set<string> | undefined,
    private readonly all: boolean,
  ) {
    this.coordinator = new CoordinatorCheck(live.client, namespace);
  }

  static async open(connection: Connection, named: Named[], all: boolean): Promise<StatusReader> {
    const { client } = connection;
    const drains = named.length > 0 ? await drainsNamed(connection, named, await listDrains(client)) : undefined;
    const names = drains && new Set(drains.map(({ metadata }) => metadata.name));
    return new StatusReader(connection, await findNamespace(client), names, all);
  }

  async read(client: KubeClient = this.live.client): Promise<Snapshot> {
    const connection = { ...this.live, client };
    // This can take seconds, so it comes before what would be out of date by then.
    const coordinator = await this.coordinator.read(client).catch(ignoring(403));
    const { drains, leftOut } = await this.readDrains(connection);
    const readingPolicy = client.get(POLICIES, { name: POLICY_NAME }).then((found) => ({ spec: {}, ...found }));
    const [stored, webhook, replicas] = await Promise.all([
      unlessUnavailable(connection, 'the policy', readingPolicy),
      readWebhookState(client),
      readReplicas(connection, this.namespace),
    ]);
    const policy = withDefaults(stored?.spec);
    const amiss = stored?.status?.conditions?.filter(({ status }) => status === 'False') ?? [];
    const limits = await RemovalLimits.read(connection, policy);
    const pauses = pauseViews(limits.pauses, client.clock.now());
    const nodes =
      policy.removalRules.length > 0
        ? await unlessUnavailable(connection, 'the removal rules', client.list(NODES, {}, trimNode))
        : undefined;
    const rolls = (await unlessUnavailable(connection, 'rolls', client.list(ROLLS)))?.items.filter(
      (roll) => !hasEnded(roll),
    );
    const result = {
      enforcement: enforcementView({ coordinator, webhook, replicas, spec: stored?.spec }),
      coordinator: coordinator && { running: coordinator.running, renewTime: coordinator.renewTime },
      policyWarnings: amiss.length > 0 ? amiss.map(({ type, message }) => ({ type, message })) : undefined,
      pauses: pauses.length > 0 ? pauses : undefined,
      removalRules: nodes && (await limits.ruleViews(nodes.items)),
      rolls: rolls?.length ? rolls.map(rollView) : undefined,
      drains,
    };
    return { result, policy, leftOut };
  }

  private async readDrains(connection: Connection): Promise<{ drains: DrainView[]; leftOut: DrainView[] }> {
    const wanted = (await listDrains(connection.client)).filter(
      ({ metadata }) => this.names?.has(metadata.name) ?? true,
    );
    const views = await markGoneBlockers(connection, viewsOf(wanted));
    if (this.names || this.all) return { drains: views, leftOut: [] };
    const byName = keyBy(wanted, ({ metadata }) => metadata.name);
    const [drains, leftOut] = partition(views, (view) => isCurrent(byName[view.name] as Drain, view));
    return { drains, leftOut };
  }
}
