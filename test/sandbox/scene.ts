import { paths, type Client, type Json } from './client.js';
import { sceneLabel } from './component-config.js';
import type { Kubelets, NodeOptions } from './kubelets.js';
import { behaviour } from './pod-runner.js';
import { until } from './wait.js';

export interface PodOptions {
  /** A bare pod is bound to it. A workload prefers it, and goes to another node of the scene once it is cordoned. */
  node?: string;
  /** Besides `app: <name>`. */
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** Milliseconds. */
  startDelay?: number;
  /** Milliseconds, cut short by the grace period (30 s unless `spec` sets one). */
  stopDelay?: number;
  /** Milliseconds. */
  unmountDelay?: number;
  /** What its one container requests. */
  requests?: Record<string, string>;
  neverReady?: boolean;
  phase?: 'Pending' | 'Succeeded' | 'Failed';
  /** More of the pod's metadata, such as finalizers. */
  metadata?: Json;
  /** More of the pod's spec. */
  spec?: Json;
  /** False returns before the pods run. */
  wait?: boolean;
}

export interface WorkloadOptions extends PodOptions {
  replicas?: number;
  /** More of the workload's own spec, such as its strategy. */
  workloadSpec?: Json;
  workloadAnnotations?: Record<string, string>;
}

export const isReady = (object: Json): boolean =>
  object.status?.conditions?.some(({ type, status }: Json) => type === 'Ready' && status === 'True') ?? false;

/** One test's own namespace and nodes. Its pods run on its nodes only, and nobody else's pods do. */
export class Scene {
  private nodeCount = 0;

  constructor(
    private readonly api: Client,
    private readonly kubelets: Kubelets,
    readonly namespace: string,
  ) {}

  /** Creates a namespace whose pods run on this scene's nodes. */
  async addNamespace(name: string, labels?: Record<string, string>): Promise<string> {
    const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': `${sceneLabel}=${this.namespace}` };
    await this.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, annotations } });
    await this.api.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: name, name: 'default' } });
    return name;
  }

  /** Adds a node and returns its name: `<namespace>-1` and so on, unless one is given. */
  async node(options: NodeOptions & { name?: string } = {}): Promise<string> {
    const name = options.name ?? `${this.namespace}-${++this.nodeCount}`;
    await this.kubelets.add(name, { ...options, labels: { [sceneLabel]: this.namespace, ...options.labels } });
    return name;
  }

  nodes(count: number, options?: NodeOptions): Promise<string[]> {
    return Promise.all(Array.from({ length: count }, () => this.node(options)));
  }

  /** A pod with no controller. */
  async pod(name: string, options: PodOptions = {}): Promise<Json> {
    const { metadata, spec } = this.template(name, { ...options, node: undefined });
    const pod = await this.api.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace: this.namespace, name, ...metadata },
      spec: { nodeName: options.node, ...spec },
    });
    if (options.wait === false) return pod;
    return until(`pod ${name} to start`, async () => {
      const live = await this.api.get(pod);
      return hasStarted(live, options) && live;
    });
  }

  deployment(name: string, options: WorkloadOptions = {}): Promise<Json> {
    return this.workload('Deployment', name, options);
  }

  replicaSet(name: string, options: WorkloadOptions = {}): Promise<Json> {
    return this.workload('ReplicaSet', name, options);
  }

  statefulSet(name: string, options: WorkloadOptions = {}): Promise<Json> {
    return this.workload('StatefulSet', name, options, { serviceName: name, podManagementPolicy: 'Parallel' });
  }

  /** One pod on each of the scene's nodes. */
  async daemonSet(name: string, options: WorkloadOptions = {}): Promise<Json> {
    const nodes = await this.api.list(paths.node(), { labelSelector: `${sceneLabel}=${this.namespace}` });
    return this.workload('DaemonSet', name, { replicas: nodes.length, ...options }, { replicas: undefined });
  }

  /** A Job of one pod. */
  async job(name: string, options: WorkloadOptions = {}): Promise<Json> {
    const spec = { restartPolicy: 'Never', ...options.spec };
    return this.workload('Job', name, { ...options, spec }, { replicas: undefined, selector: undefined });
  }

  /** A claim that is bound to a new PersistentVolume with this spec. Returns the pod's volume for it. */
  async claim(name: string, volumeSpec: Json): Promise<Json> {
    const { api, namespace } = this;
    const volumeName = `${namespace}-${name}`;
    const common = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
    await api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: volumeName },
      spec: { ...common, capacity: { storage: '1Gi' }, claimRef: { namespace, name }, ...volumeSpec },
    });
    const claim = await api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace, name },
      spec: { ...common, volumeName, resources: { requests: { storage: '1Gi' } } },
    });
    await until(`claim ${name} to be bound`, async () => (await api.get(claim)).status.phase === 'Bound');
    return { name, persistentVolumeClaim: { claimName: name } };
  }

  /** A budget over the pods labelled `app: <app>`, returned once it has a status. */
  async budget(app: string, spec: Json, name = app): Promise<Json> {
    const budget = await this.api.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { namespace: this.namespace, name },
      spec: { selector: { matchLabels: { app } }, ...spec },
    });
    return until(`budget ${name} to have a status`, async () => {
      const live = await this.api.get(budget);
      return live.status.observedGeneration && live;
    });
  }

  /** The namespace's pods, terminating ones included. */
  pods({ app, node }: { app?: string; node?: string } = {}): Promise<Json[]> {
    return this.api.list(paths.pod(this.namespace), {
      ...(app && { labelSelector: `app=${app}` }),
      ...(node && { fieldSelector: `spec.nodeName=${node}` }),
    });
  }

  private async workload(kind: string, name: string, options: WorkloadOptions, kindSpec?: Json): Promise<Json> {
    const { replicas = 1, workloadSpec } = options;
    const template = this.template(name, options);
    const workload = await this.api.create({
      apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
      kind,
      metadata: {
        namespace: this.namespace,
        name,
        labels: template.metadata.labels,
        annotations: options.workloadAnnotations,
      },
      spec: { replicas, selector: { matchLabels: { app: name } }, template, ...kindSpec, ...workloadSpec },
    });
    if (options.wait === false) return workload;
    const started = async () => (await this.pods({ app: name })).filter((pod) => hasStarted(pod, options)).length;
    await until(`the pods of ${kind} ${name} to start`, async () => (await started()) >= replicas, { interval: 150 });
    return workload;
  }

  private template(app: string, options: PodOptions): Json {
    const annotations = { ...options.annotations };
    for (const [option, key] of Object.entries(behaviour)) {
      const value = options[option as keyof typeof behaviour];
      if (value !== undefined) annotations[key] = String(value);
    }
    const preference = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [options.node] }] };
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
    return {
      metadata: { labels: { app: app.slice(0, 63), ...options.labels }, annotations, ...options.metadata },
      spec: {
        containers: [{ name: 'app', image: 'simulated', resources: { requests: options.requests } }],
        automountServiceAccountToken: false,
        nodeSelector: { [sceneLabel]: this.namespace },
        affinity: options.node && { nodeAffinity },
        ...options.spec,
      },
    };
  }
}

function hasStarted(pod: Json, { phase, neverReady }: PodOptions): boolean {
  return phase || neverReady ? pod.status.phase === (phase ?? 'Running') : isReady(pod);
}
