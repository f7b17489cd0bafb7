import pLimit from 'p-limit';
import { pauseOf } from '../api/pause.js';
import { binds, isAmong } from '../api/removal-rule.js';
import { type AutoscalerRefusal, nodeTargetOf, type Reservations } from '../api/reservation.js';
import { settingsFor } from '../api/settings.js';
import { messageOf } from '../api/text.js';
import { hasOurScaleDownBan } from '../drainers/node/autoscaler.js';
import { deadAt } from '../drainers/node/dead.js';
import { CONCURRENT_READS } from '../kube/client.js';
import { clusterKey } from '../kube/clusters.js';
import type { Node } from '../kube/resources.js';
import { countsNodes, refusalBy } from '../requests/rules/limits.js';
import type { ControllerDeps } from './deps.js';

/** How often the Nodes are searched for a ban that no refusal accounts for. */
const ORPHANS_EVERY_MS = 60_000;
/** How often the volumes of a banned node are read again. */
const LOCAL_DATA_EVERY_MS = 10_000;

/** Tells cluster-autoscaler to leave alone the nodes that it was refused, until it would be allowed. */
export class ScaleDownBans {
  private searchedAt = -Infinity;
  /** The version of each Node that was found to carry somebody else's ban, so that it is not read again and again. */
  private readonly settled = new Map<string, string>();

  constructor(private readonly deps: ControllerDeps) {}

  /** Returns the refusals that still stand. One is dropped only once its ban has been lifted. */
  async update(content: Reservations): Promise<AutoscalerRefusal[]> {
    const standing = await pLimit(CONCURRENT_READS).map(content.autoscalerRefusals, (refusal) =>
      this.updateOne(refusal, content).catch((error: unknown) => this.warn(refusal.name, error)),
    );
    await this.liftOrphans(content).catch((error: unknown) => this.warn('a node', error));
    return content.autoscalerRefusals.filter((_, index) => standing[index]);
  }

  private async updateOne(refusal: AutoscalerRefusal, content: Reservations): Promise<boolean> {
    const { nodes } = this.deps.drainers.Node;
    const target = nodeTargetOf(refusal);
    const node = await nodes.find(target, refusal.uid);
    const reason = node && (await this.whyRefused(node, refusal, content));
    const isSettled =
      node && (hasOurScaleDownBan(node) || this.settled.get(refusal.uid) === node.metadata.resourceVersion);
    if (node && !(reason && isSettled)) await nodes.setScaleDownBan(target, reason ?? null);
    if (reason) this.settled.set(refusal.uid, node.metadata.resourceVersion);
    else this.settled.delete(refusal.uid);
    return reason !== undefined;
  }

  private async whyRefused(node: Node, refusal: AutoscalerRefusal, content: Reservations): Promise<string | undefined> {
    const { client, drainers, drainPauses, localData } = this.deps;
    const [labels, now] = [node.metadata.labels ?? {}, client.clock.now()];
    const settings = settingsFor(this.deps.policy(), labels);
    if (settings.mode === 'Audit' || isAmong(settings.exempt, refusal)) return undefined;
    const isDead = deadAt(node, settings.deadNodeAfter) <= now;
    const pause = isDead ? undefined : pauseOf(drainPauses.inForce(), labels);
    if (pause) return `DrainPause ${pause.metadata.name}`;

    const rules = settings.removalRules.filter((rule) => binds(rule, refusal));
    const reservations = content.reservations.filter(
      ({ cluster }) => clusterKey(cluster) === clusterKey(refusal.cluster),
    );
    const nodes = rules.some(countsNodes) ? await drainers.Node.nodes.all(refusal.cluster) : [];
    const refusing = rules.find((rule) => refusalBy(rule, [{ node, isDead }], { reservations, nodes, now }));
    if (refusing) return `removal rule ${refusing.name}`;

    // A read from before the gate's refusal may not show the volume that it found.
    const since = client.clock.monotonic() - (this.settled.has(refusal.uid) ? LOCAL_DATA_EVERY_MS : 0);
    const victim = { target: nodeTargetOf(refusal), request: {}, object: node };
    const data = await localData.refusal([victim], this.deps.policy(), since);
    return data && `local data of claim ${data.name}`;
  }

  private async liftOrphans({ autoscalerRefusals }: Reservations): Promise<void> {
    const { client, drainers } = this.deps;
    if (client.clock.monotonic() - this.searchedAt < ORPHANS_EVERY_MS) return;
    this.searchedAt = client.clock.monotonic();
    for (const { metadata } of (await drainers.Node.nodes.all(undefined)).filter(hasOurScaleDownBan)) {
      const isOrphan = !autoscalerRefusals.some(({ uid }) => uid === metadata.uid);
      if (isOrphan) await drainers.Node.nodes.setScaleDownBan({ kind: 'Node', name: metadata.name }, null);
    }
  }

  private warn(node: string, error: unknown): true {
    const { client, log } = this.deps;
    if (!client.signal.aborted) log.warn(`cannot update scale-down-disabled on ${node}: ${messageOf(error)}`);
    return true;
  }
}
