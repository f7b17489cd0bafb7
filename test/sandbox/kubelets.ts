import { randomUUID } from 'node:crypto';
import { paths, type Client, type Json } from './client.js';
import { sceneLabel, systemScene } from './component-config.js';
import { PodRunner } from './pod-runner.js';
import { sleep } from './wait.js';

export interface NodeOptions {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** `sandbox://<name>` by default. */
  providerID?: string;
  /** How many pods fit; 1000 by default. */
  pods?: number;
  /** Instead of 64 CPUs and 256Gi of memory. */
  resources?: Record<string, string>;
  /** None by default. */
  bootId?: string;
  /** More of the Node's spec, such as taints. */
  spec?: Json;
}

const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
/** A container's start time is in whole seconds, and no machine boots within one. */
const BOOT_MS = 1100;
const microTime = (aheadMs = 0) => new Date(Date.now() + aheadMs).toISOString().replace('Z', '000Z');

/** The simulated kubelets of all nodes. */
export class Kubelets {
  readonly pods: PodRunner;
  private readonly beating = new Set<string>();
  private readonly aheadMs = new Map<string, number>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly api: Client) {
    this.pods = new PodRunner(api);
  }

  async start(nodeMonitorGrace: number): Promise<void> {
    await this.pods.start();
    this.timer = setInterval(() => {
      for (const name of this.beating) {
        this.renewLease(name).catch((error) => error.status === 404 && this.beating.delete(name));
      }
    }, nodeMonitorGrace * 250);
  }

  close(): void {
    clearInterval(this.timer);
    this.pods.close();
  }

  /** Registers a Ready node. Outside a scene it takes the pods of draingate's own Deployment. */
  async add(name: string, options: NodeOptions = {}): Promise<Json> {
    const { labels, annotations, providerID = `sandbox://${name}`, pods = 1000, spec } = options;
    const capacity = { cpu: '64', memory: '256Gi', pods: String(pods), ...options.resources };
    const hostname = name.slice(0, 63).replace(/[-.]+$/, '');
    const node = await this.api.create({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: {
        name,
        annotations,
        labels: {
          'kubernetes.io/hostname': hostname,
          'kubernetes.io/os': 'linux',
          'beta.kubernetes.io/os': 'linux',
          [sceneLabel]: systemScene,
          ...labels,
        },
      },
      spec: { providerID, ...spec },
      status: {
        capacity,
        allocatable: capacity,
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        conditions: [readyCondition('True', new Date())],
        nodeInfo: options.bootId && { bootID: options.bootId },
      },
    });
    await this.serve(node);
    return node;
  }

  /** Starts the kubelet of a Node that somebody else has created. */
  async adopt(node: Json): Promise<void> {
    await this.serve(node);
    await this.patchReady(node.metadata.name, readyCondition('True', new Date()));
  }

  private async serve({ metadata: { name, uid } }: Json): Promise<void> {
    await this.api.apply({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        name,
        namespace: 'kube-node-lease',
        ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }],
      },
      spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: microTime() },
    });
    this.beating.add(name);
    this.pods.serve(name);
  }

  /** One full heartbeat, now: the Lease and the status. Throws if either is refused. */
  async heartbeat(name: string): Promise<void> {
    await this.renewLease(name);
    await this.patchReady(name, { type: 'Ready', lastHeartbeatTime: new Date().toISOString() });
  }

  /** The kubelet goes silent: its pods neither start nor finish, and it is NotReady after `nodeMonitorGrace`. */
  stop(name: string): void {
    this.beating.delete(name);
    this.pods.abandon(name);
  }

  /** The kubelet is back: the node is Ready and catches up with its pods. */
  async resume(name: string): Promise<void> {
    await this.renewLease(name);
    await this.patchReady(name, readyCondition('True', new Date()));
    this.beating.add(name);
    this.pods.serve(name);
  }

  /** Stops the kubelet, and records what the node controller would have: the node and its pods are not Ready. */
  async markNotReady(name: string, since = new Date(), status: 'Unknown' | 'False' = 'Unknown'): Promise<void> {
    this.stop(name);
    // Without heartbeats the node controller would turn False into Unknown, with a new time.
    if (status === 'False') this.beating.add(name);
    await this.patchReady(name, readyCondition(status, since));
    await this.pods.markUnready(name);
  }

  /** A power cycle, too short for the node to turn NotReady. Each pod keeps its old status for its start delay. */
  async reboot(name: string): Promise<void> {
    this.stop(name);
    await sleep(BOOT_MS);
    await this.api.patch(`${paths.node(name)}/status`, { status: { nodeInfo: { bootID: randomUUID() } } });
    this.pods.loseContainers(name);
    await this.resume(name);
  }

  /** Makes that much time pass for the node's heartbeats, and sends one. */
  async advanceClock(name: string, ms: number): Promise<void> {
    this.aheadMs.set(name, (this.aheadMs.get(name) ?? 0) + ms);
    await this.renewLease(name);
  }

  renewLease(name: string): Promise<Json> {
    return this.api.patch(`${leases}/${name}`, { spec: { renewTime: microTime(this.aheadMs.get(name)) } });
  }

  private patchReady(name: string, condition: Json): Promise<Json> {
    return this.api.patch(`${paths.node(name)}/status`, { status: { conditions: [condition] } }, 'strategic');
  }
}

function readyCondition(status: 'True' | 'False' | 'Unknown', since: Date): Json {
  const reason = { True: 'KubeletReady', False: 'KubeletNotReady', Unknown: 'NodeStatusUnknown' }[status];
  const time = since.toISOString();
  return { type: 'Ready', status, reason, lastHeartbeatTime: time, lastTransitionTime: time };
}
