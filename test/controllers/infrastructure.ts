// A small infrastructure provider for Cluster API. Its VMs are simulated kubelets, and it records what was on each.
import { readFileSync } from 'node:fs';
import { paths, sleep, until, type Client, type Json, type Sandbox } from '../sandbox/index.js';
import { smallCrd } from '../sandbox/machines/crds.js';
import { unhealthyNodeConditions } from '../sandbox/machines/health-check.js';
import { v1beta2 } from '../sandbox/machines/index.js';
import { Loop } from '../sandbox/machines/loop.js';
import { Pool } from '../sandbox/machines/pool.js';

const INFRASTRUCTURE = 'infrastructure.cluster.x-k8s.io';
const CONTROL_PLANE = 'controlplane.cluster.x-k8s.io';
const BOOT_MS = 3000;
const SHUTDOWN_MS = 1000;

export function installInfrastructure(api: Client): Promise<void> {
  const kinds = [
    [INFRASTRUCTURE, 'SandboxCluster'],
    [INFRASTRUCTURE, 'SandboxMachine'],
    [INFRASTRUCTURE, 'SandboxMachineTemplate'],
    [CONTROL_PLANE, 'SandboxControlPlane'],
  ];
  return api.applyAll(
    kinds.map(([group, kind]) => {
      const crd = smallCrd(group, 'v1beta2', kind);
      return { ...crd, metadata: { ...crd.metadata, labels: { 'cluster.x-k8s.io/v1beta2': 'v1beta2' } } };
    }),
  );
}

/** A MachineDeployment under the real controllers, in a Cluster that is the sandbox itself. */
export class ClusterApiPool extends Pool {
  private readonly loops = new Map<string, Loop>();
  private stopWatch?: () => void;

  async buildIn(sandbox: Sandbox): Promise<void> {
    const vms = `/apis/${INFRASTRUCTURE}/v1beta2/namespaces/${this.namespace}/sandboxmachines`;
    this.stopWatch = await this.api.watch(vms, (_type, { metadata: { name } }) => {
      if (!this.loops.has(name)) this.loops.set(name, new Loop(() => this.reconcileVm(`${vms}/${name}`), 1000));
      this.loops.get(name)!.wake();
    });
    await this.createCluster(sandbox);
    await this.createDeployment();
    await this.awaitMachines();
    const isAvailable = async () =>
      (await this.api.get(this.owner)).status?.availableReplicas === this.options.replicas;
    await until(`the Machines of ${this.namespace} to be available`, isAvailable, { interval: 500 });
  }

  async stop(): Promise<void> {
    this.stopWatch?.();
    await Promise.all([...this.loops.values()].map((loop) => loop.stop()));
  }

  private async reconcileVm(path: string): Promise<void> {
    const vm = await this.api.find(path);
    if (!vm) return;
    const { name, deletionTimestamp } = vm.metadata;
    if (deletionTimestamp) {
      if (!this.vms.get(name)?.destroyed) await this.destroyVm(name);
      await sleep(SHUTDOWN_MS);
      await this.api.patch(vm, { metadata: { finalizers: null } });
    } else if (!this.vms.has(name)) {
      await this.api.patch(vm, { metadata: { finalizers: [`${INFRASTRUCTURE}/vm`] } });
      await sleep(BOOT_MS);
      await this.createVm(name);
      // Without these a Machine never counts as available.
      const conditions = ['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) => ({ type, status: 'False' }));
      await this.api.patch(`${paths.node(name)}/status`, { status: { conditions } }, 'strategic');
      await this.api.patch(vm, { spec: { providerID: this.providerIdOf(name) } });
      await this.api.patch(`${path}/status`, { status: { initialization: { provisioned: true } } });
    }
  }

  private create(apiVersion: string, kind: string, name: string, content: Json): Promise<Json> {
    const metadata = { namespace: this.namespace, name, labels: { 'cluster.x-k8s.io/cluster-name': this.cluster } };
    return this.api.create({ apiVersion, kind, metadata, ...content });
  }

  private async createCluster(sandbox: Sandbox): Promise<void> {
    const { cluster } = this;
    const kubeconfig = sandbox.userKubeconfig('kubernetes-admin', ['system:masters']);
    await this.create('v1', 'Secret', `${cluster}-kubeconfig`, {
      stringData: { value: readFileSync(kubeconfig, 'utf8') },
    });
    const controlPlane = await this.create(`${CONTROL_PLANE}/v1beta2`, 'SandboxControlPlane', cluster, { spec: {} });
    await this.api.patch(`${await this.api.pathOf(controlPlane)}/status`, {
      status: { externalManagedControlPlane: true, initialization: { controlPlaneInitialized: true } },
    });
    // A health check waits for the Cluster's infrastructure.
    const network = await this.create(`${INFRASTRUCTURE}/v1beta2`, 'SandboxCluster', cluster, { spec: {} });
    await this.api.patch(`${await this.api.pathOf(network)}/status`, {
      status: { initialization: { provisioned: true } },
    });
    await this.create(v1beta2.apiVersion, 'Cluster', cluster, {
      spec: {
        infrastructureRef: { apiGroup: INFRASTRUCTURE, kind: network.kind, name: cluster },
        controlPlaneRef: { apiGroup: CONTROL_PLANE, kind: controlPlane.kind, name: cluster },
        controlPlaneEndpoint: { host: '127.0.0.1', port: Number(new URL(this.api.server).port) },
      },
    });
  }

  private async createDeployment(): Promise<void> {
    const { name, cluster: clusterName } = this;
    const { replicas, rollout, drainTimeout, healthCheck } = this.options;
    const template = await this.create(`${INFRASTRUCTURE}/v1beta2`, 'SandboxMachineTemplate', name, {
      spec: { template: { spec: { size: 'small' } } },
    });
    const selector = { matchLabels: { 'cluster.x-k8s.io/deployment-name': name } };
    this.owner = await this.create(v1beta2.apiVersion, 'MachineDeployment', name, {
      spec: {
        clusterName,
        replicas,
        selector,
        rollout: rollout && { strategy: { type: 'RollingUpdate', rollingUpdate: rollout } },
        template: {
          metadata: { labels: selector.matchLabels },
          spec: {
            clusterName,
            bootstrap: { dataSecretName: 'none' },
            infrastructureRef: { apiGroup: INFRASTRUCTURE, kind: template.kind, name },
            ...(drainTimeout && v1beta2.drainTimeout!(drainTimeout)),
          },
        },
      },
    });
    if (healthCheck === undefined) return;
    const conditions = unhealthyNodeConditions.map((condition) => ({ ...condition, timeoutSeconds: healthCheck }));
    await this.create(v1beta2.apiVersion, 'MachineHealthCheck', name, {
      spec: { clusterName, selector, checks: { unhealthyNodeConditions: conditions } },
    });
  }
}
