/** Hands one control plane from test file to test file. The e2e files run in one worker, which keeps this module. */
import { ControlPlane, type ControlPlaneOptions } from './control-plane.js';
import { until } from './wait.js';

/** Cluster-scoped lists that must be clear in the API server's cache before the next file starts. */
const cachedLists = {
  minions: '/api/v1/nodes',
  namespaces: '/api/v1/namespaces',
  validatingwebhookconfigurations: '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations',
  'apiextensions.k8s.io/customresourcedefinitions': '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
};

/** The control plane's components create these as they go, and hold tokens that are bound to the accounts. */
const isComponentState = (key: string) => /^\/registry\/(serviceaccounts|leases|configmaps)\/kube-system\//.test(key);

/** Namespaces go first, so that controllers can create nothing more in them. CRDs go after their objects. */
function deletionRank(key: string): number {
  if (key.startsWith('/registry/namespaces/')) return 0;
  return key.startsWith('/registry/apiextensions.k8s.io/') ? 2 : 1;
}

export class SharedPlane {
  private static idle?: SharedPlane;

  private constructor(
    readonly plane: ControlPlane,
    /** What etcd held before the first test. */
    private readonly initial: Map<string, string>,
  ) {}

  /** The audit log and the client certificate are always on, since they change nothing for a file that ignores them. */
  static suits(options: ControlPlaneOptions): boolean {
    const { controllers = true, nodeMonitorGrace, intermediateCa, apiServerArgs, controllerManagerArgs } = options;
    return controllers && !nodeMonitorGrace && !intermediateCa && !apiServerArgs && !controllerManagerArgs;
  }

  /** The idle plane, or a new one. */
  static async acquire(bin: string): Promise<SharedPlane> {
    const reused = SharedPlane.idle;
    SharedPlane.idle = undefined;
    if (reused) return reused;
    const plane = new ControlPlane(bin, { audit: true, webhookClientCertificate: true });
    try {
      await plane.start();
      await plane.controllersReady();
      return new SharedPlane(plane, await plane.etcd.revisions());
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  /** Makes room for a plane that is not shared. */
  static async stopIdle(): Promise<void> {
    const stopping = SharedPlane.idle;
    SharedPlane.idle = undefined;
    await stopping?.plane.stop();
  }

  /** Empties the plane for the next file, or stops it if emptying would not make it as good as new. */
  async release(): Promise<void> {
    try {
      if (!this.plane.undisturbed || !(await this.initialObjectsAreIntact())) return;
      await this.empty();
      SharedPlane.idle ??= this;
    } finally {
      if (SharedPlane.idle !== this) await this.plane.stop();
    }
  }

  private async initialObjectsAreIntact(): Promise<boolean> {
    const current = await this.plane.etcd.revisions();
    return [...this.initial]
      .filter(([key]) => /^\/registry\/(namespaces|clusterrolebindings)\//.test(key))
      .every(([key, revision]) => current.get(key) === revision);
  }

  /** Deletes in etcd, because through the API every namespace takes seconds and every finalizer needs its owner. */
  private async empty(): Promise<void> {
    const { etcd, api } = this.plane;
    let added: string[] = [];
    await until(
      () => `the control plane to be empty; it has ${added.slice(0, 10).join(', ')}`,
      async () => {
        added = [...(await etcd.revisions()).keys()].filter((key) => !this.initial.has(key) && !isComponentState(key));
        await etcd.delete(added.sort((a, b) => deletionRank(a) - deletionRank(b)));
        return added.length === 0;
      },
    );
    for (const [prefix, path] of Object.entries(cachedLists)) {
      await until(`the cache of ${path} to be empty`, async () => {
        const cached = await api.list(path, { resourceVersion: '0' });
        return cached.every(({ metadata }) => this.initial.has(`/registry/${prefix}/${metadata.name}`));
      });
    }
    this.plane.skipEarlierRequests();
  }
}
