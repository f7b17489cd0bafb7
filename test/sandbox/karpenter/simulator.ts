// Karpenter 1.13 with short waits, for CI. It has one instance type, on which any number of pods fit.
import { paths, type Client, type Json } from '../client.js';
import { sceneLabel } from '../component-config.js';
import type { Kubelets } from '../kubelets.js';
import { isTerminating } from '../machines/actor.js';
import { smallCrd } from '../machines/crds.js';
import { sleep, until } from '../wait.js';
import { Disruption } from './disruption.js';
import {
  claimFor,
  FINALIZER,
  INITIALIZED_LABEL,
  isDisrupted,
  KARPENTER,
  NODE_CLAIMS,
  NODE_POOLS,
  POOL_LABEL,
  type Karpenter,
} from './objects.js';
import { Termination } from './termination.js';

const INTERVAL_MS = 300;
/** How long a new node takes to register. */
const LAUNCH_MS = 1500;

/** A Node that has a NodeClaim. */
export interface Managed {
  node: Json;
  claim: Json;
  pool: Json;
  pods: Json[];
  isInitialized: boolean;
}

export interface Cluster {
  managed: Managed[];
  /** Whether the node's pods have another node to go to. */
  hasRoomBeside(node: Json): boolean;
}

const sceneOf = ({ metadata }: Json): string => metadata.labels[sceneLabel];
const takesPods = (node: Json) => !node.spec.unschedulable && !isDisrupted(node) && !isTerminating(node);

export class SimulatedKarpenter implements Karpenter {
  private readonly api: Client;
  private readonly loops: Promise<void>[];
  /** By name, for NodeClaims that have no Node yet: when they were first seen. */
  private readonly launchedAt = new Map<string, number>();
  /** The names of the NodeClaims and Nodes that are being worked on, since a review can take seconds. */
  private readonly busy = new Map<string, Promise<unknown>>();
  private rounds = 0;
  private isStopped = false;

  private constructor(
    admin: Client,
    private readonly kubelets: Kubelets,
  ) {
    this.api = admin.as(KARPENTER, ['system:masters']);
    const disruption = new Disruption(this.api, () => this.read());
    const termination = new Termination(this.api);
    this.loops = [
      this.repeat(() => disruption.round().then(() => this.rounds++)),
      this.repeat(async () => {
        const cluster = await this.read();
        for (const each of cluster.managed) this.inBackground(each.node, () => termination.reconcile(each));
        await disruption.finishCommands(cluster);
        await this.provision(cluster);
      }),
    ];
  }

  static async start(api: Client, kubelets: Kubelets): Promise<SimulatedKarpenter> {
    await api.applyAll(['NodeClaim', 'NodePool'].map((kind) => smallCrd('karpenter.sh', 'v1', kind, 'Cluster')));
    return new SimulatedKarpenter(api, kubelets);
  }

  async looksAgain(): Promise<void> {
    const began = this.rounds;
    await until('Karpenter to look again', () => this.rounds >= began + 3);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.loops);
    await Promise.all(this.busy.values());
  }

  /** A conflict, or an object that has gone, is left to the next turn. */
  private async repeat(work: () => Promise<unknown>): Promise<void> {
    while (!this.isStopped)
      await work().then(
        () => sleep(INTERVAL_MS),
        () => sleep(INTERVAL_MS),
      );
  }

  private inBackground({ metadata: { name } }: Json, work: () => Promise<unknown>): void {
    const done = () => this.busy.delete(name);
    if (!this.busy.has(name)) this.busy.set(name, work().then(done, done));
  }

  private async read() {
    const lists = [NODE_POOLS, NODE_CLAIMS, paths.node(), '/api/v1/pods'].map((path) => this.api.list(path));
    const [pools, claims, nodes, pods] = await Promise.all(lists);
    const managed = claims.flatMap((claim): Managed[] => {
      const node = nodes.find(({ metadata }) => metadata.name === claim.status?.nodeName);
      const pool = pools.find(({ metadata }) => metadata.name === claim.metadata.labels[POOL_LABEL]);
      if (!node || !pool) return [];
      const own = pods.filter(({ spec }) => spec.nodeName === node.metadata.name);
      return [{ node, claim, pool, pods: own, isInitialized: INITIALIZED_LABEL in node.metadata.labels }];
    });
    const hasRoomBeside = (node: Json) =>
      nodes.some(
        (other) => other.metadata.uid !== node.metadata.uid && sceneOf(other) === sceneOf(node) && takesPods(other),
      );
    return { managed, hasRoomBeside, pools, claims, nodes, pods };
  }

  /** It adds a node only for a Pending pod, and not for one that names nodes. */
  private async provision({ pools, claims, nodes, pods }: Awaited<ReturnType<typeof this.read>>): Promise<void> {
    const launching = claims.filter((claim) => !claim.status?.nodeName && !isTerminating(claim));
    for (const claim of launching) this.inBackground(claim, () => this.launch(claim));
    for (const pool of pools) {
      const scene = sceneOf(pool.spec.template);
      const isWaiting = ({ spec, status }: Json) =>
        spec.nodeSelector?.[sceneLabel] === scene &&
        !JSON.stringify(spec.affinity ?? {}).includes('matchFields') &&
        status.conditions?.some(({ reason }: Json) => reason === 'Unschedulable');
      const hasRoom = [...launching, ...nodes.filter(takesPods)].some((each) => sceneOf(each) === scene);
      if (!hasRoom && pods.some(isWaiting)) await this.api.create(claimFor(pool));
    }
  }

  private async launch(claim: Json): Promise<void> {
    const { apiVersion, kind } = claim;
    const { name, uid, labels } = claim.metadata;
    if (!this.launchedAt.has(name)) this.launchedAt.set(name, Date.now());
    if (Date.now() < this.launchedAt.get(name)! + LAUNCH_MS) return;
    await this.api.patch(claim, { metadata: { finalizers: [FINALIZER] } });
    await this.kubelets.add(name, { labels });
    await this.api.patch(`${await this.api.pathOf(claim)}/status`, { status: { nodeName: name } });
    const ownerReferences = [{ apiVersion, kind, name, uid }];
    const metadata = { ownerReferences, finalizers: [FINALIZER], labels: { [INITIALIZED_LABEL]: 'true' } };
    await this.api.patch(paths.node(name), { metadata });
  }
}
