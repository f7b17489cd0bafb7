// cluster-autoscaler's jobs. Each has a pool and an autoscaler of its own, so that no job spoils another's batch.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AUTOSCALER, autoscalerSteps } from '../e2e/autoscaler-steps.js';
import { boundClaim, localDisk } from '../e2e/volume-steps.js';
import { Child, freePort, paths, sleep, until, type Sandbox } from '../sandbox/index.js';
import { v1beta2 } from '../sandbox/machines/index.js';
import { duringRoll } from '../scenarios/held-roll.js';
import { ClusterApiPool } from './infrastructure.js';

const SCAN_SECONDS = 2;
/** It waits three minutes by default after a batch has been refused. */
const RETRY_SECONDS = 10;
const RETRIES_SOON = [`--scale-down-delay-after-failure=${RETRY_SECONDS}s`];
const PATIENCE_MS = 400_000;

export const hasAutoscaler = (programs: string) => existsSync(join(programs, 'cluster-autoscaler'));

const ofJob = (job: string) => ({
  name: job,
  nodeSelector: { matchLabels: { job } },
  requesters: { users: [AUTOSCALER] },
});
export const AUTOSCALER_POLICY = {
  removalRules: [
    { ...ofJob('timed'), maxRemovals: { count: 100, per: '1h' } },
    { ...ofJob('limited'), maxRemovals: { count: 5, per: '1h' } },
    { ...ofJob('protected'), protect: true },
  ],
};

export class AutoscalerJobs {
  readonly processes: Child[] = [];

  constructor(
    private readonly sandbox: Sandbox,
    private readonly programs: string,
  ) {}

  /** Seconds for removing three nodes whose pods take 8 s to stop, from the first try to claim one. */
  async timed(round: string): Promise<number> {
    const pool = await this.pool(`timed-${round}`, 3, 'timed');
    await Promise.all(pool.names.map((node) => pool.scene.replicaSet(`on-${node}`, { node, stopDelay: 8000 })));
    await pool.scene.node();
    return this.scalingDown(pool, ['--max-drain-parallelism=3'], async (autoscaler) => {
      await until('it to choose a node', () => /was unneeded for|Scale-down: /.test(autoscaler.stderr), {
        timeout: PATIENCE_MS,
      });
      const began = Date.now();
      await this.shrinksTo(pool, 0);
      return (Date.now() - began) / 1000;
    });
  }

  /** Throws unless it removes five of ten unneeded nodes, and then leaves the others alone. */
  async limited(): Promise<string> {
    const pool = await this.pool('limited', 10, 'limited');
    return this.scalingDown(pool, RETRIES_SOON, () => this.settlesAt(pool, 5));
  }

  async withProtectedNode(): Promise<string> {
    const pool = await this.pool('protected', 4, 'free');
    await this.sandbox.api.patch(paths.node(pool.names[0]), { metadata: { labels: { job: 'protected' } } });
    return this.scalingDown(pool, RETRIES_SOON, () => this.settlesAt(pool, 1));
  }

  async withLocalData(): Promise<string> {
    const pool = await this.pool('data', 2, 'free');
    await boundClaim(this.sandbox.api, pool.scene, 'data', localDisk(pool.names[0]));
    return this.scalingDown(pool, RETRIES_SOON, () => this.settlesAt(pool, 1));
  }

  /** Throws unless the node stays while the roll's command runs, and goes afterwards. */
  async besideRoll(): Promise<string> {
    const pool = await this.pool('rolled', 1, 'rolled');
    const [node] = pool.names;
    const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
    await pool.scene.replicaSet('web', { annotations });
    await pool.scene.node();
    return this.scalingDown(pool, RETRIES_SOON, async () => {
      const report = await duringRoll(this.sandbox, node, 'job=rolled', () => this.settlesAt(pool, 1, 1));
      await this.shrinksTo(pool, 0);
      return report;
    });
  }

  /** Throws unless it leaves its nodes in service while draingate is down, and removes them afterwards. */
  async duringOutage(): Promise<string> {
    const { replicas } = this.sandbox;
    const pool = await this.pool('outage', 2, 'free');
    const count = replicas.running.length;
    await replicas.shutDown();
    return this.scalingDown(pool, RETRIES_SOON, async (autoscaler) => {
      await until('a taint to fail', () => autoscaler.stderr.includes('failed calling webhook'), {
        timeout: PATIENCE_MS,
      });
      const inService = (await pool.nodes()).filter(
        ({ spec }) => !spec.unschedulable && !JSON.stringify(spec).includes('ToBeDeleted'),
      );
      if (inService.length !== 2) throw new Error(`${inService.length} of 2 nodes are in service during the outage`);
      await replicas.start(count);
      await this.shrinksTo(pool, 0);
      return 'both nodes stayed in service, and went afterwards';
    });
  }

  private async settlesAt(pool: ClusterApiPool, size: number, cordoned = 0): Promise<string> {
    const refusals = () =>
      this.sandbox.replicas.audit().filter(({ verdict, name }) => verdict === 'Denied' && pool.names.includes(name))
        .length;
    await this.shrinksTo(pool, size);
    const before = refusals();
    await sleep(3 * RETRY_SECONDS * 1000);
    const banned = await autoscalerSteps(this.sandbox).banned(pool);
    const found = {
      nodes: (await pool.nodes()).length,
      banned: banned.length,
      cordoned: (await pool.cordoned()).length,
      laterRefusals: refusals() - before,
    };
    const wanted = { nodes: size, banned: size, cordoned, laterRefusals: 0 };
    if (JSON.stringify(found) !== JSON.stringify(wanted))
      throw new Error(`${pool.namespace} ended with ${JSON.stringify(found)}`);
    return `${pool.names.length - size} of ${pool.names.length} removed; ${before} refusals, and none in the next ${3 * RETRY_SECONDS} s`;
  }

  private async shrinksTo(pool: ClusterApiPool, size: number): Promise<void> {
    const hasShrunk = async () => (await pool.machines()).length <= size;
    await until(`${pool.namespace} to shrink to ${size}`, hasShrunk, { timeout: PATIENCE_MS, interval: 250 });
  }

  private async pool(name: string, replicas: number, job: string): Promise<ClusterApiPool> {
    const { api } = this.sandbox;
    const scene = await this.sandbox.scene(name);
    const pool = new ClusterApiPool(api, name, api, scene, { provider: v1beta2, replicas, nodeLabels: { job } });
    await pool.buildIn(this.sandbox);
    const size = (end: string) => `cluster.x-k8s.io/cluster-api-autoscaler-node-group-${end}-size`;
    const capacity = {
      'capacity.cluster-autoscaler.kubernetes.io/cpu': '64',
      'capacity.cluster-autoscaler.kubernetes.io/memory': '256Gi',
    };
    await api.patch(pool.owner, {
      metadata: { annotations: { [size('min')]: '0', [size('max')]: '20', ...capacity } },
    });
    return pool;
  }

  private async scalingDown<T>(
    pool: ClusterApiPool,
    flags: string[],
    watch: (autoscaler: Child) => Promise<T>,
  ): Promise<T> {
    const autoscaler = new Child(join(this.programs, 'cluster-autoscaler'), [
      `--kubeconfig=${this.sandbox.userKubeconfig(AUTOSCALER, ['system:masters'])}`,
      `--address=127.0.0.1:${await freePort()}`,
      '--cloud-provider=clusterapi',
      `--node-group-auto-discovery=clusterapi:namespace=${pool.namespace}`,
      ...['--leader-elect=false', '--write-status-configmap=false', '--v=2'],
      ...[`--scan-interval=${SCAN_SECONDS}s`, '--scale-down-unneeded-time=4s', '--scale-down-delay-after-add=0s'],
      ...['--unremovable-node-recheck-timeout=5s', '--kube-client-qps=100', '--kube-client-burst=100'],
      ...flags,
    ]);
    this.processes.push(autoscaler);
    try {
      return await watch(autoscaler);
    } finally {
      await autoscaler.kill();
      await pool.stop();
    }
  }
}
