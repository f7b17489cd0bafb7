import { parseDuration } from '../../../src/api/time.js';
import { patchTypes, paths, type Client, type Json } from '../client.js';
import { isTerminating } from '../machines/actor.js';
import { DISRUPTED, isDisrupted, TERMINATION_TIME } from './objects.js';
import type { Managed } from './simulator.js';

/** The real one waits 5 s, for pods that the scheduler placed before it saw the taint. */
const MIN_DRAIN_MS = 500;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

/** What Karpenter does once a NodeClaim or its Node has been deleted. Nothing here is ever taken back. */
export class Termination {
  /** By the Node's UID. A refused delete is repeated after a back-off, or when the Node changes. */
  private readonly refused = new Map<string, { version: string; failures: number; retryAt: number }>();
  private readonly drainingSince = new Map<string, number>();

  constructor(private readonly api: Client) {}

  async reconcile(managed: Managed): Promise<void> {
    const { node, claim } = managed;
    const { expireAfter, terminationGracePeriod } = claim.spec;
    const { creationTimestamp, deletionTimestamp, annotations } = claim.metadata;
    if (!deletionTimestamp) {
      const expiresAt = expireAfter === 'Never' ? Infinity : Date.parse(creationTimestamp) + parseDuration(expireAfter);
      if (isTerminating(node) || Date.now() >= expiresAt) await this.api.delete(claim);
    } else if (terminationGracePeriod && !annotations?.[TERMINATION_TIME]) {
      const deadline = new Date(Date.parse(deletionTimestamp) + parseDuration(terminationGracePeriod)).toISOString();
      await this.api.patch(claim, { metadata: { annotations: { [TERMINATION_TIME]: deadline } } });
    } else {
      await (isTerminating(node) ? this.drain(managed) : this.deleteNode(node));
    }
  }

  private async deleteNode(node: Json): Promise<void> {
    const { uid, resourceVersion: version } = node.metadata;
    const last = this.refused.get(uid);
    if (last && last.version === version && Date.now() < last.retryAt) return;
    if ((await this.api.delete(node)).status === 200) return;
    const failures = last?.failures ?? 0;
    const retryAt = Date.now() + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures);
    this.refused.set(uid, { version, failures: failures + 1, retryAt });
  }

  private async drain({ node, claim, pods }: Managed): Promise<void> {
    const { uid, resourceVersion } = node.metadata;
    if (!isDisrupted(node)) {
      const taints = [...(node.spec.taints ?? []), DISRUPTED];
      return void (await this.api.patch(node, { metadata: { resourceVersion }, spec: { taints } }));
    }
    if (!this.drainingSince.has(uid)) this.drainingSince.set(uid, Date.now());
    const deadline = Date.parse(claim.metadata.annotations?.[TERMINATION_TIME]) || Infinity;
    for (const { metadata, spec } of pods.filter((pod) => !isTerminating(pod))) {
      const [path, secondsLeft] = [paths.pod(metadata.namespace, metadata.name), (deadline - Date.now()) / 1000];
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: metadata.name } };
      if (secondsLeft > spec.terminationGracePeriodSeconds)
        await this.api.request('POST', `${path}/eviction`, eviction);
      else await this.api.delete(path, { gracePeriodSeconds: Math.max(1, Math.floor(secondsLeft)) });
    }
    if (pods.length > 0 || Date.now() < this.drainingSince.get(uid)! + MIN_DRAIN_MS) return;
    for (const object of [node, claim])
      await this.api.request('PATCH', object, { metadata: { finalizers: null } }, patchTypes.merge);
  }
}
