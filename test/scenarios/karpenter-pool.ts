import { paths, sceneLabel, until, type Json, type Sandbox, type Scene } from '../sandbox/index.js';
import {
  claimFor,
  DO_NOT_DISRUPT,
  GENERATION_LABEL,
  INITIALIZED_LABEL,
  isDisrupted,
  KARPENTER,
  POOL_LABEL,
  type Karpenter,
} from '../sandbox/karpenter/objects.js';

export interface KarpenterPace {
  /** How long the pods of the timed jobs take to stop. */
  podStopMs: number;
  /** It must leave time to start a node and its pod. */
  expireAfter: string;
  /** The grace period of the pod that holds a drain, and how much longer its NodeClaim's is. */
  graceSeconds: number;
  leadSeconds: number;
  patienceMs: number;
}

export interface Stage {
  sandbox: Sandbox;
  karpenter: Karpenter;
  pace: KarpenterPace;
}

const among = (key: string, value: string) => ({ key, operator: 'In', values: [value] });
const requirementsOf = (generation: string) => [
  among('node.kubernetes.io/instance-type', 'c-4x-amd64-linux'),
  among('karpenter.sh/capacity-type', 'on-demand'),
  among('kubernetes.io/os', 'linux'),
  among(GENERATION_LABEL, generation),
];

/** One job's NodePool, in a scene of its own. Its disruption budget is closed until `open`. */
export class KarpenterPool {
  /** When each node was first seen tainted or deleted, and when it had gone. */
  private readonly seen = new Map<string, { leftAt?: number; goneAt?: number }>();
  private stopWatching?: () => void;

  private constructor(
    readonly stage: Stage,
    readonly scene: Scene,
    private readonly object: Json,
  ) {}

  static async create(stage: Stage, name: string): Promise<KarpenterPool> {
    const { sandbox } = stage;
    const scene = await sandbox.scene(name);
    const nodeClassRef = { group: 'karpenter.kwok.sh', kind: 'KWOKNodeClass', name: 'default' };
    const object = await sandbox.api.create({
      apiVersion: 'karpenter.sh/v1',
      kind: 'NodePool',
      metadata: { name },
      spec: {
        disruption: { consolidationPolicy: 'WhenEmpty', consolidateAfter: '0s', budgets: [{ nodes: '0' }] },
        template: {
          metadata: { labels: { [sceneLabel]: name } },
          spec: { nodeClassRef, requirements: requirementsOf('1'), expireAfter: 'Never' },
        },
      },
    });
    const pool = new KarpenterPool(stage, scene, object);
    pool.stopWatching = await sandbox.api.watch(
      `${paths.node()}?labelSelector=${POOL_LABEL}%3D${name}`,
      (type, node) => {
        const seen = pool.seen.get(node.metadata.name) ?? {};
        if (isDisrupted(node) || node.metadata.deletionTimestamp) seen.leftAt ??= Date.now();
        if (type === 'DELETED') seen.goneAt = Date.now();
        pool.seen.set(node.metadata.name, seen);
      },
    );
    return pool;
  }

  get name(): string {
    return this.scene.namespace;
  }

  private get api() {
    return this.stage.sandbox.api;
  }

  /** Returns the name of the Node, once it is in service. */
  async addNode(labels?: Json, claimSpec?: Json): Promise<string> {
    const claim = await this.api.create(claimFor(this.object, labels, claimSpec));
    return this.waitFor('a new node', async () => {
      const name = (await this.api.get(claim)).status?.nodeName;
      return name && INITIALIZED_LABEL in (await this.node(name)).metadata.labels && name;
    });
  }

  open(disruption?: Json): Promise<Json> {
    return this.api.patch(this.object, { spec: { disruption: { budgets: [{ nodes: '100%' }], ...disruption } } });
  }

  async drift(): Promise<void> {
    await this.api.patch(this.object, { spec: { template: { spec: { requirements: requirementsOf('2') } } } });
    await this.open();
  }

  /** A cloud's interruption controller does no more than delete the NodeClaim. */
  async interrupt(node: string): Promise<void> {
    await this.api.as(KARPENTER, ['system:masters']).delete(await this.claimOf(node));
  }

  async claimOf(node: string): Promise<Json> {
    const { apiVersion, kind, name } = (await this.node(node)).metadata.ownerReferences[0];
    return this.api.get({ apiVersion, kind, metadata: { name } });
  }

  node(name: string): Promise<Json> {
    return this.api.find(paths.node(name));
  }

  nodes(): Promise<Json[]> {
    return this.api.list(paths.node(), { labelSelector: `${POOL_LABEL}=${this.name}` });
  }

  /** Returns the function that ends the pause. */
  async pause(matchLabels: Json = {}): Promise<() => Promise<unknown>> {
    const pause = await this.api.create({
      apiVersion: 'draingate.io/v1',
      kind: 'DrainPause',
      metadata: { name: this.name },
      spec: { reason: 'a job', nodeSelector: { matchLabels: { [sceneLabel]: this.name, ...matchLabels } } },
    });
    return () => this.api.delete(pause);
  }

  async isTainted(node: string): Promise<void> {
    await this.waitFor(`${node} to be tainted`, () => this.seen.get(node)?.leftAt);
  }

  /** Returns the seconds since Karpenter tainted or deleted it, or since `from` if that is earlier. */
  async goes(node: string, from = Infinity): Promise<number> {
    const goneAt = await this.waitFor(`${node} to go`, () => this.seen.get(node)?.goneAt);
    return (goneAt - Math.min(from, this.seen.get(node)!.leftAt ?? goneAt)) / 1000;
  }

  /** Throws if Karpenter has ever begun to remove one of these nodes. */
  assertInService(nodes: string[]): void {
    const taken = nodes.filter((node) => this.seen.get(node)?.leftAt);
    const fate = (node: string) =>
      `${node} ${this.seen.get(node)!.goneAt ? 'has gone' : 'is tainted, and still there'}`;
    if (taken.length > 0) throw new Error(taken.map(fate).join('; '));
  }

  /** Throws unless the nodes get draingate's mark, and Karpenter then leaves them in service without asking again. */
  async areLeftAlone(nodes: string[]): Promise<{ refusals: number }> {
    const { karpenter } = this.stage;
    const isMarked = async (name: string) => (await this.node(name))?.metadata.annotations?.[DO_NOT_DISRUPT] === 'true';
    await this.waitFor(`${nodes} to be marked`, async () => {
      if (nodes.some((node) => this.seen.get(node)?.leftAt)) return true;
      return (await Promise.all(nodes.map(isMarked))).every(Boolean);
    });
    await karpenter.looksAgain();
    const refusals = this.mostRefusals(nodes);
    await karpenter.looksAgain();
    this.assertInService(nodes);
    if (this.mostRefusals(nodes) > refusals) throw new Error('Karpenter is still being refused');
    return { refusals };
  }

  waitFor<T>(what: string, probe: () => T | Promise<T>) {
    return until(what, probe, { timeout: this.stage.pace.patienceMs, interval: 250 });
  }

  /** Leaves the nodes that remain alone from now on. */
  async close(): Promise<void> {
    this.stopWatching?.();
    await this.open({ budgets: [{ nodes: '0' }] });
  }

  private mostRefusals(nodes: string[]): number {
    const denials = this.stage.sandbox.replicas.audit().filter(({ verdict }) => verdict === 'Denied');
    return Math.max(...nodes.map((node) => denials.filter(({ name }) => name === node).length));
  }
}
