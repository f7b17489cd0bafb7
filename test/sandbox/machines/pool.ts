import { paths, type Client, type Json, type Reply } from '../client.js';
import type { Sandbox } from '../sandbox.js';
import type { Scene } from '../scene.js';
import { sleep, until } from '../wait.js';
import { PoolControllers } from './controllers.js';
import { pluralOf } from './crds.js';
import { createSet } from './deployment-controller.js';
import { nodePoolApi, openShift, type Order, type PoolKind, type Provider } from './providers.js';

const POOL_LABEL = 'sandbox.test/pool';

export interface PoolOptions {
  provider: Provider;
  kind?: PoolKind;
  replicas?: number;
  /** The Machines' name suffixes, oldest first; by default a, b, c… */
  suffixes?: string[];
  /** Also gives each Machine a creation time of its own, which takes a second for each. */
  order?: Order;
  /** Seconds, in the template or on the NodePool. */
  drainTimeout?: number;
  /** A NodePool that upgrades in place has a MachineSet and no MachineDeployment. */
  inPlace?: boolean;
  nodeLabels?: Record<string, string>;
  /** The cluster that the Nodes join; by default the Machines' own. */
  hosted?: Sandbox;
  /** A MachineDeployment's strategy; by default a surge of one, and none unavailable. */
  rollout?: { maxSurge: number; maxUnavailable: number };
  /** Seconds for which a node may be unhealthy before its Machine is replaced. By default there is no health check. */
  healthCheck?: number;
  /** The simulated controllers' first wait after a refusal, and between two tries of their own drain. */
  firstRetryMs?: number;
  drainRetryMs?: number;
  /** The scene's name. */
  name?: string;
}

/** What is known of a Machine's VM. `pods` were on it when it was destroyed, after its controller's own `drain`. */
export interface Vm {
  destroyed?: { pods: string[]; drain?: string };
}

export const controllerOf = ({ apiVersion, kind, metadata: { name, uid } }: Json) => [
  { apiVersion, kind, name, uid, controller: true },
];

/** A MachineSet, MachineDeployment or NodePool with its Machines and Nodes. A Machine and its Node share a name. */
export class Pool {
  /** The object that people scale. */
  owner: Json;
  /** The first Machines, oldest first. */
  readonly names: string[] = [];
  readonly vms = new Map<string, Vm>();
  readonly controllers = new PoolControllers(this);
  readonly name = 'workers';
  readonly cluster = 'guest';
  readonly provider: Provider;
  private created = 0;

  constructor(
    readonly api: Client,
    readonly namespace: string,
    /** The Nodes' cluster, and their scene in it. */
    readonly nodeApi: Client,
    readonly scene: Scene,
    readonly options: PoolOptions,
  ) {
    this.provider = options.provider;
  }

  path(kind: string, name = ''): string {
    return `/apis/${this.provider.apiVersion}/namespaces/${this.namespace}/${pluralOf(kind)}/${name}`;
  }

  machine(name: string): Promise<Json> {
    return this.api.find(this.path('Machine', name));
  }

  machines(): Promise<Json[]> {
    return this.api.list(this.path('Machine'));
  }

  annotate(machine: string, annotations: Record<string, string | null>): Promise<Json> {
    return this.api.patch(this.path('Machine', machine), { metadata: { annotations } });
  }

  markUnhealthy(machine: string, reason = 'NodeNotReady'): Promise<Json> {
    return this.api.patch(`${this.path('Machine', machine)}/status`, { status: this.provider.unhealthy(reason) });
  }

  async scale(replicas: number, query = ''): Promise<Reply> {
    const path = `${await this.api.pathOf(this.owner)}/scale${query}`;
    return this.api.request('PATCH', path, { spec: { replicas } }, 'application/merge-patch+json');
  }

  /** Asks until the write passes, then waits for the controllers to act on it. */
  async scaleUntilDone(replicas: number): Promise<void> {
    let reply: Reply;
    const passed = async () => (reply = await this.scale(replicas)).status === 200;
    await until(() => `the scale-down to pass: ${reply.body.message}`, passed, { interval: 250 });
    await this.settle(replicas);
  }

  async settle(count: number): Promise<void> {
    const what = () => `${count} Machines; refused: ${JSON.stringify(this.controllers.refusals.slice(-2))}`;
    await until(what, async () => (await this.machines()).length === count, { interval: 150 });
  }

  /** Puts a pod that can be evicted on each node. */
  async occupy(nodes = this.names): Promise<void> {
    await Promise.all(nodes.map((node) => this.scene.replicaSet(`on-${node}`, { node })));
  }

  /** Puts a pod with no controller on each node, which blocks its drain until it is released. */
  async block(nodes = this.names): Promise<void> {
    await Promise.all(nodes.map((node) => this.scene.pod(`blocks-${node}`, { node })));
  }

  async release(nodes = this.names): Promise<void> {
    const pod = (node: string) => paths.pod(this.scene.namespace, `blocks-${node}`);
    await Promise.all(nodes.map((node) => this.nodeApi.delete(pod(node), { gracePeriodSeconds: 0 })));
  }

  nodes(): Promise<Json[]> {
    return this.nodeApi.list(paths.node(), { labelSelector: `${POOL_LABEL}=${this.scene.namespace}` });
  }

  async cordoned(): Promise<string[]> {
    return (await this.nodes()).filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
  }

  /** The value of each Machine's pin, by its name. */
  async pins(): Promise<Record<string, string>> {
    const all = (await this.machines()).map(({ metadata }) => [
      metadata.name,
      metadata.annotations?.[this.provider.pin],
    ]);
    return Object.fromEntries(all.filter(([, pin]) => pin !== undefined));
  }

  async podNames(node: string): Promise<string[]> {
    return (await this.scene.pods({ node })).map(({ metadata }) => metadata.name);
  }

  newMachineName(): string {
    return `${this.scene.namespace}-new${++this.created}`;
  }

  providerIdOf(machine: string): string {
    return `sandbox://${this.namespace}/${machine}`;
  }

  /** Starts a VM, whose kubelet registers a Node. */
  async createVm(name: string): Promise<void> {
    this.vms.set(name, {});
    const labels = { [POOL_LABEL]: this.scene.namespace, pool: this.scene.namespace, ...this.options.nodeLabels };
    await this.scene.node({ name, labels, providerID: this.providerIdOf(name) });
  }

  async destroyVm(name: string, drain?: string): Promise<void> {
    this.vms.set(name, { destroyed: { pods: await this.podNames(name), drain } });
  }

  /** Gives a finalizer, a VM and a Node to a Machine that somebody else has created. */
  async provision(machine: Json): Promise<void> {
    const { name } = machine.metadata;
    const finalizers = [`machine.${this.provider.group}`];
    await this.api.patch(machine, { metadata: { finalizers }, spec: { providerID: this.providerIdOf(name) } });
    await this.join(name);
  }

  private async join(name: string): Promise<void> {
    await this.createVm(name);
    const nodeRef = this.provider.nodeRef(await this.nodeApi.get(paths.node(name)));
    await this.api.patch(`${this.path('Machine', name)}/status`, { status: { phase: 'Running', nodeRef } });
  }

  /** Creates a Machine of the set and, unless it never joins, its Node. */
  async addMachine(set: Json, name: string, { joins = true } = {}): Promise<void> {
    const { metadata, spec } = set.spec.template;
    await this.api.create({
      apiVersion: this.provider.apiVersion,
      kind: 'Machine',
      metadata: {
        ...metadata,
        namespace: this.namespace,
        name,
        ownerReferences: controllerOf(set),
        finalizers: [`machine.${this.provider.group}`],
      },
      spec: { ...spec, providerID: this.providerIdOf(name) },
    });
    if (joins) await this.join(name);
  }

  async build(): Promise<void> {
    const { provider, kind = 'MachineSet', order, drainTimeout, inPlace } = this.options;
    const { suffixes = [...'abcdefghijklmnopqrstuvwxyz'].slice(0, this.options.replicas ?? 3) } = this.options;
    const { apiVersion } = provider;
    const { namespace, name, cluster } = this;
    const replicas = suffixes.length;
    const inCluster = provider !== openShift;
    const topKind = kind === 'NodePool' ? (inPlace ? 'MachineSet' : 'MachineDeployment') : kind;

    if (inCluster) {
      await this.api.create({
        apiVersion,
        kind: 'Cluster',
        metadata: { namespace, name: cluster },
        spec: { paused: false },
      });
    }
    const nodePool = kind === 'NodePool' ? await this.createNodePool(replicas) : undefined;
    const annotations = nodePool && { 'hypershift.openshift.io/nodePool': `${nodePool.metadata.namespace}/${name}` };
    const nameLabel = topKind === 'MachineSet' ? 'cluster.x-k8s.io/set-name' : 'cluster.x-k8s.io/deployment-name';
    const labels = inCluster
      ? { 'cluster.x-k8s.io/cluster-name': cluster, [nameLabel]: name }
      : { 'machine.openshift.io/cluster-api-machineset': name };
    const timeout = drainTimeout === undefined ? {} : provider.drainTimeout!(drainTimeout);
    const finalizer = `cluster.x-k8s.io/${topKind.toLowerCase()}`;
    const top = await this.api.create({
      apiVersion,
      kind: topKind,
      metadata: { namespace, name, labels, annotations, finalizers: inCluster ? [finalizer] : undefined },
      spec: {
        ...(inCluster && { clusterName: cluster }),
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels, annotations }, spec: { ...provider.machineSpec(cluster), ...timeout } },
        ...(order && provider.orderSpec(topKind, order)),
      },
    });
    this.owner = nodePool ?? top;

    const set = topKind === 'MachineSet' ? top : await createSet(this, top, replicas);
    this.names.push(...suffixes.map((suffix) => `${this.scene.namespace}-${suffix}`));
    if (!order) return void (await Promise.all(this.names.map((machine) => this.addMachine(set, machine))));
    for (const machine of this.names) {
      // Creation times are whole seconds.
      await sleep(1010 - (Date.now() % 1000));
      await this.addMachine(set, machine);
    }
  }

  /** For a pool whose Machines a real controller creates: waits until they all have Nodes. */
  protected async awaitMachines(): Promise<void> {
    const haveNodes = async () => {
      const machines = (await this.machines()).filter(({ status }) => status?.nodeRef);
      return machines.length === this.options.replicas && machines;
    };
    const machines = await until(`the Machines of ${this.namespace}`, haveNodes, { timeout: 180_000, interval: 500 });
    this.names.push(...machines.map(({ metadata }) => metadata.name));
  }

  private async createNodePool(replicas: number): Promise<Json> {
    const { drainTimeout, inPlace } = this.options;
    const namespace = `clusters-${this.namespace}`;
    await this.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    return this.api.create({
      apiVersion: nodePoolApi,
      kind: 'NodePool',
      metadata: { namespace, name: this.name },
      spec: {
        clusterName: this.cluster,
        replicas,
        management: { upgradeType: inPlace ? 'InPlace' : 'Replace' },
        platform: { type: 'None' },
        release: { image: 'simulated' },
        nodeDrainTimeout: drainTimeout === undefined ? undefined : `${drainTimeout}s`,
      },
    });
  }
}

/** A pool in a scene of its own, with its controllers running until `pool.controllers.stop()`. */
export async function startPool(sandbox: Sandbox, options: PoolOptions): Promise<Pool> {
  const home = await sandbox.scene(options.name);
  const scene = (await options.hosted?.scene(home.namespace)) ?? home;
  const pool = new Pool(sandbox.api, home.namespace, (options.hosted ?? sandbox).api, scene, options);
  await pool.build();
  await pool.controllers.start();
  return pool;
}
