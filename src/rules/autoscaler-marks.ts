import pLimit from 'p-limit';
import type { Drain } from '../api/drain.js';
import { isAmong } from '../api/removal-rule.js';
import { type AutoscalerRefusal, nodeTargetOf, type Reservations } from '../api/reservation.js';
import { isHeldByRoll } from '../api/roll.js';
import type { Target } from '../api/target.js';
import { messageOf } from '../api/text.js';
import { hasOurAutoscalerMark } from '../providers/autoscalers.js';
import { CONCURRENT_READS } from '../kube/client.js';
import type { Node } from '../kube/resources.js';
import { NodeCounts } from './limits.js';
import type { UpkeepDeps } from './reservation-upkeep.js';
import { firstRefusal, isEnforced, type ObservedState, type Refusal } from './why-refused.js';

/** How often the Nodes are searched for a mark that no refusal or roll accounts for. */
const ORPHANS_EVERY_MS = 60_000;
/** How often the volumes of a marked node are read again. */
const LOCAL_DATA_EVERY_MS = 10_000;

/** What a mark says before the refusal's name. */
const CAUSES: Record<Refusal['reason'], string> = {
  Paused: 'DrainPause',
  Roll: 'roll, with Drain',
  RemovalRule: 'removal rule',
  LocalData: 'local data of claim',
};

/** Tells an autoscaler to leave alone the nodes that it was refused, until it would be allowed, and those of a roll. */
export class AutoscalerMarks {
  private searchedAt = -Infinity;
  /** By UID, the Node's version and the reason when its mark was last checked. The cache lacks the autoscaler's annotation. */
  private readonly settled = new Map<string, string>();

  constructor(private readonly deps: UpkeepDeps) {}

  /** Returns the refusals that still apply. One is dropped only once its mark has been lifted. */
  async update(content: Reservations): Promise<AutoscalerRefusal[]> {
    const { client, drains, drainers, drainPauses, policy } = this.deps;
    const counts = new NodeCounts(content.reservations, (cluster) => drainers.Node.nodes.all(cluster));
    const state = { policy: policy(), pauses: drainPauses.inForce(), drains, counts, now: client.clock.now() };
    const applies = await pLimit(CONCURRENT_READS).map(content.autoscalerRefusals, (refusal) =>
      this.updateOne(refusal, state).catch((error: unknown) => this.warn(refusal.name, error)),
    );
    const refused = new Set(content.autoscalerRefusals.map(({ uid }) => uid));
    const inRolls = drains.values().filter((drain) => isHeldByRoll(drain) && !refused.has(`${drain.status?.uid}`));
    await pLimit(CONCURRENT_READS).map(inRolls, (drain) =>
      this.markForRoll(drain).catch((error: unknown) => this.warn(drain.spec.target.name, error)),
    );
    const marked = new Set([...refused, ...inRolls.map(({ status }) => status?.uid)]);
    for (const uid of [...this.settled.keys()].filter((each) => !marked.has(each))) {
      this.settled.delete(uid);
      // A drain that a person has taken over from a roll is not undone, and would keep its mark.
      this.searchedAt = -Infinity;
    }
    await this.liftOrphans(marked).catch((error: unknown) => this.warn('a node', error));
    return content.autoscalerRefusals.filter((_, index) => applies[index]);
  }

  private async updateOne(refusal: AutoscalerRefusal, state: ObservedState): Promise<boolean> {
    const { nodes } = this.deps.drainers.Node;
    const target = nodeTargetOf(refusal);
    const node = await nodes.find(target, refusal.uid);
    const reason = node && (await this.causeOfMark(node, refusal, state));
    if (node) await this.mark(target, node, reason);
    return reason !== undefined;
  }

  /** The undo of the drain lifts this mark. */
  private async markForRoll({ metadata, spec: { target }, status }: Drain): Promise<void> {
    const node = await this.deps.drainers.Node.nodes.find(target, `${status?.uid}`);
    if (node) await this.mark(target, node, `${CAUSES.Roll} ${metadata.name}`);
  }

  private async mark(target: Target, { metadata }: Node, reason: string | undefined): Promise<void> {
    if (this.settled.get(metadata.uid) === `${metadata.resourceVersion} ${reason}`) return;
    const marked = await this.deps.drainers.Node.nodes.setAutoscalerMark(target, reason ?? null);
    this.settled.set(metadata.uid, `${marked?.metadata.resourceVersion} ${reason}`);
  }

  private async causeOfMark(node: Node, who: AutoscalerRefusal, state: ObservedState): Promise<string | undefined> {
    const { policy } = state;
    const victim = { target: nodeTargetOf(who), request: {}, object: node };
    if (!isEnforced(victim, policy) || isAmong(policy.exempt, who)) return undefined;
    // A read from before the gate's refusal may not show the volume that it found.
    const since = this.deps.client.clock.monotonic() - (this.settled.has(who.uid) ? LOCAL_DATA_EVERY_MS : 0);
    const localData = (): Promise<Refusal | undefined> => this.deps.localData.refusal([victim], policy, since);
    const refusal = await firstRefusal([victim], state, localData, who);
    return refusal && `${CAUSES[refusal.reason]} ${refusal.name}`;
  }

  private async liftOrphans(marked: ReadonlySet<string | undefined>): Promise<void> {
    const { client, drainers } = this.deps;
    if (client.clock.monotonic() - this.searchedAt < ORPHANS_EVERY_MS) return;
    this.searchedAt = client.clock.monotonic();
    for (const { metadata } of (await drainers.Node.nodes.all(undefined)).filter(hasOurAutoscalerMark)) {
      if (!marked.has(metadata.uid))
        await drainers.Node.nodes.setAutoscalerMark({ kind: 'Node', name: metadata.name }, null);
    }
  }

  private warn(node: string, error: unknown): true {
    const { client, log } = this.deps;
    if (!client.signal.aborted) log.warn(`cannot update the autoscaler mark on ${node}: ${messageOf(error)}`);
    return true;
  }
}
