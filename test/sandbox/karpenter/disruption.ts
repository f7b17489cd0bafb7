import { patchTypes, paths, type Client, type Json } from '../client.js';
import { isTerminating } from '../machines/actor.js';
import { sleep } from '../wait.js';
import type { Cluster, Managed } from './simulator.js';
import { claimFor, DISRUPTED, DO_NOT_DISRUPT, GENERATION_LABEL, generationOf, isDisrupted } from './objects.js';

/** The real one checks a consolidation again after 15 s, and a drift not at all. */
const VALIDATION_MS = 1000;
/** client-go's default back-off, which it applies to any error. */
const TAINT_RETRIES_MS = [10, 50, 250];

type Reason = 'Empty' | 'Drifted' | 'Underutilized';

/** Karpenter's disruption controller: one loop for all pools, which starts one command in each round. */
export class Disruption {
  /** The names of the NodeClaims that wait for their replacement, with its name. */
  private readonly queued = new Map<string, string | undefined>();

  constructor(
    private readonly api: Client,
    private readonly read: () => Promise<Cluster>,
  ) {}

  async round(): Promise<void> {
    const cluster = await this.read();
    const isGivenUp = ({ claim }: Managed) => !this.queued.has(claim.metadata.name) && !isTerminating(claim);
    for (const each of cluster.managed.filter(({ node }) => isDisrupted(node)).filter(isGivenUp)) {
      await this.setTaint(each.node, false);
      await this.setReason(each.claim, undefined);
    }
    for (const reason of ['Empty', 'Drifted', 'Underutilized'] as const) {
      let chosen = this.choose(cluster, reason);
      if (chosen.length === 0) continue;
      if (reason !== 'Drifted') {
        await sleep(VALIDATION_MS);
        const names = chosen.map(({ claim }) => claim.metadata.name);
        chosen = this.choose(await this.read(), reason).filter(({ claim }) => names.includes(claim.metadata.name));
      }
      // An error ends the round, so a node that is refused again and again starves the later methods.
      return this.start(chosen, reason, cluster);
    }
  }

  /** Deletes each NodeClaim whose replacement has come up. */
  async finishCommands({ managed }: Cluster): Promise<void> {
    const named = (name?: string) => managed.find(({ claim }) => claim.metadata.name === name);
    for (const [name, replacement] of this.queued) {
      const claim = named(name)?.claim;
      if (!claim || isTerminating(claim)) this.queued.delete(name);
      else if (!replacement || named(replacement)?.isInitialized) await this.api.delete(claim);
    }
  }

  private choose(cluster: Cluster, reason: Reason): Managed[] {
    const candidates = cluster.managed.filter(({ node, claim, pool, pods, isInitialized }) => {
      const isOffLimits = node.metadata.annotations?.[DO_NOT_DISRUPT] === 'true' || !isInitialized;
      const isLeaving = this.queued.has(claim.metadata.name) || isTerminating(claim);
      const { budgets, consolidationPolicy } = pool.spec.disruption;
      if (isOffLimits || isLeaving || budgets[0].nodes === '0') return false;
      if (reason === 'Empty') return pods.every(isTerminating);
      if (reason === 'Drifted') return claim.metadata.labels[GENERATION_LABEL] !== generationOf(pool);
      return consolidationPolicy === 'WhenEmptyOrUnderutilized' && cluster.hasRoomBeside(node);
    });
    return reason === 'Empty' ? candidates : candidates.slice(0, 1);
  }

  /** A node whose taint is refused is skipped. */
  private async start(chosen: Managed[], reason: Reason, cluster: Cluster): Promise<void> {
    await Promise.all(
      chosen.map(async ({ node, claim, pool }) => {
        if (!(await this.setTaint(node, true))) return;
        await this.setReason(claim, reason);
        const needsReplacement = reason === 'Drifted' && !cluster.hasRoomBeside(node);
        const replacement = needsReplacement ? await this.api.create(claimFor(pool)) : undefined;
        this.queued.set(claim.metadata.name, replacement?.metadata.name);
      }),
    );
  }

  private async setTaint({ metadata: { name } }: Json, isWanted: boolean): Promise<boolean> {
    for (const waitMs of [0, ...TAINT_RETRIES_MS]) {
      await sleep(waitMs);
      const { metadata, spec } = await this.api.get(paths.node(name));
      const others = (spec.taints ?? []).filter(({ key }: Json) => key !== DISRUPTED.key);
      const patch = {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec: { taints: isWanted ? [...others, DISRUPTED] : others },
      };
      if ((await this.api.request('PATCH', paths.node(name), patch, patchTypes.merge)).status === 200) return true;
    }
    return false;
  }

  private async setReason(claim: Json, reason: Reason | undefined): Promise<void> {
    const conditions = reason ? [{ type: 'DisruptionReason', status: 'True', reason }] : [];
    await this.api.patch(`${await this.api.pathOf(claim)}/status`, { status: { conditions } });
  }
}
