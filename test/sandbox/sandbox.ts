import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child, run, scratchDirectory, type Result, type RunOptions } from './child.js';
import { paths, type Client, type Json } from './client.js';
import { ControlPlane, type ControlPlaneOptions } from './control-plane.js';
import { installTools } from './installer.js';
import { Kubelets } from './kubelets.js';
import { builtProgram, Replicas, type ReplicaOptions } from './replicas.js';
import { Scene } from './scene.js';
import { ServiceProxy } from './service-proxy.js';
import { SharedPlane } from './shared-plane.js';
import { kubernetesTools } from './tool-sets.js';
import { until } from './wait.js';

export interface SandboxOptions extends ControlPlaneOptions {
  /** False installs nothing. A string is YAML to apply instead of manifests/install.yaml. */
  install?: boolean | string;
  /** How many replicas to start: one by default, none without an install. */
  replicas?: number;
  replicaOptions?: ReplicaOptions;
  /** The DrainPolicy's spec, in place before the first replica starts. */
  policy?: Json;
  /**
   * For a file whose scenes leave their pods nowhere to go, and that tests something else: every policy that it sets starts
   * from `noRoom: Warn` and `surge: false`.
   */
  evictsWithoutRoom?: boolean;
  /** Has the first replica make its own keys. By default it finds those of an earlier sandbox, which saves a second. */
  freshCertificate?: boolean;
}

const TLS_SECRET = '/api/v1/namespaces/draingate/secrets/draingate-tls';
let earlierCertificate: Json;

export const serviceAccountUser = 'system:serviceaccount:draingate:draingate';

/** Arguments one by one or as arrays, with options last. */
type Command = (string | string[] | RunOptions)[];

/** Counts across sandboxes, so that what a shared plane's controllers remember of a name never meets a new object. */
let sceneCount = 0;

export class Sandbox {
  /** The administrator's client. */
  api!: Client;
  kubelets!: Kubelets;
  replicas!: Replicas;
  plane!: ControlPlane;
  readonly service = new ServiceProxy();
  private readonly scratch = scratchDirectory();
  private readonly commands: Child[] = [];
  private shared?: SharedPlane;

  constructor(
    /** Holds kubectl. */
    readonly bin: string,
    private readonly options: SandboxOptions,
  ) {}

  /** For a test's own files; removed with the sandbox. */
  get directory(): string {
    return this.scratch.path;
  }

  /** The path of the administrator's kubeconfig. */
  get kubeconfig(): string {
    return this.plane.kubeconfig;
  }

  async start(share: boolean): Promise<void> {
    const { install = true, replicas = install ? 1 : 0, replicaOptions, policy, nodeMonitorGrace = 60 } = this.options;
    await this.startPlane(share);
    await this.service.listen(this.plane.serviceSocket);
    this.api = this.plane.api;
    this.kubelets = new Kubelets(this.api);
    this.replicas = new Replicas(this.api, this.service, (namespace, name) =>
      this.serviceAccountKubeconfig(namespace, name),
    );
    await this.kubelets.start(nodeMonitorGrace);
    if (install) await this.install(install === true ? undefined : install);
    if (policy ?? this.options.evictsWithoutRoom) await this.setPolicy(policy ?? {});
    const reusesCertificate = replicas > 0 && !this.options.freshCertificate;
    if (reusesCertificate && earlierCertificate) await this.api.create(earlierCertificate);
    if (replicas > 0) await this.replicas.start(replicas, replicaOptions);
    if (reusesCertificate) earlierCertificate ??= copyOf(await this.api.find(TLS_SECRET));
    await this.plane.controllersReady();
  }

  async stop(): Promise<void> {
    this.kubelets?.close();
    await Promise.all([this.replicas?.stopAll('SIGKILL'), ...this.commands.map((command) => command.kill())]);
    this.service.close();
    this.scratch.remove();
    await (this.shared ? this.shared.release() : this.plane?.stop());
  }

  install(yaml = readFileSync(new URL('../../manifests/install.yaml', import.meta.url), 'utf8')): Promise<void> {
    return this.api.applyAll(yaml);
  }

  /** A namespace and nodes for one test. `labels` go on the namespace. */
  async scene(name = `s${++sceneCount}`, labels?: Record<string, string>): Promise<Scene> {
    const scene = new Scene(this.api, this.kubelets, name);
    await scene.addNamespace(name, labels);
    return scene;
  }

  /** From now on a pod whose image has draingate in its name is a real process, listed in `replicas.all`. */
  runDraingatePods(options?: ReplicaOptions): void {
    this.kubelets.pods.launch = async (pod) =>
      pod.spec.containers[0].image.includes('draingate') ? this.replicas.launch(pod, options) : undefined;
  }

  /** Replaces the DrainPolicy's spec, and waits until a running server has reported on that generation. */
  async setPolicy(own: Json): Promise<void> {
    const spec = { ...(this.options.evictsWithoutRoom && { noRoom: 'Warn', surge: false }), ...own };
    const policy = { apiVersion: 'draingate.io/v1', kind: 'DrainPolicy', metadata: { name: 'default' }, spec };
    const { metadata } = (await this.api.find(policy))
      ? await this.api.patch(policy, [{ op: 'add', path: '/spec', value: spec }], 'json')
      : await this.api.create(policy);
    if (!this.replicas.running.some((replica) => replica.ready)) return;
    await until('draingate to report on the DrainPolicy', async () => {
      const { status } = await this.api.get(policy);
      return status?.conditions?.some((condition: Json) => condition.observedGeneration >= metadata.generation);
    });
  }

  /** Waits until the named Drain has that phase, or satisfies the test, and returns it. */
  waitForDrain(name: string, wanted: string | ((drain: Json) => unknown), timeout = 60_000): Promise<Json> {
    const matches = typeof wanted === 'string' ? (drain: Json) => drain.status?.phase === wanted : wanted;
    let drain: Json;
    return until(
      () => `Drain ${name} to be ${wanted}; it is ${drain ? JSON.stringify(drain.status) : 'absent'}`,
      async () => (drain = await this.api.find(paths.drain(name))) && matches(drain) && drain,
      { timeout, interval: 100 },
    );
  }

  /** The API server's audit events, optionally of one user. Needs `{ audit: true }`. */
  requests(user?: string): Json[] {
    return this.plane.requests().filter((event) => !user || (event.impersonatedUser ?? event.user).username === user);
  }

  /** The path of a kubeconfig for anyone. They have only the rights that RBAC gives them. */
  userKubeconfig(user: string, groups?: string[]): string {
    return this.plane.writeKubeconfig(this.plane.authority.issue(user, groups));
  }

  async serviceAccountKubeconfig(namespace: string, name: string): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    const { status, body } = await this.api.request('POST', path, { spec: { expirationSeconds: 86_400 } });
    if (status !== 201) throw new Error(`No token for ${namespace}/${name}: ${body.message}`);
    return this.plane.writeKubeconfig({ token: body.status.token }, namespace);
  }

  /** Gives a user rights everywhere: RBAC rules, or by default all of them. */
  async grant(user: string, rules: Json[] = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]): Promise<void> {
    const apiGroup = 'rbac.authorization.k8s.io';
    const apiVersion = `${apiGroup}/v1`;
    const role = await this.api.create({ apiVersion, kind: 'ClusterRole', metadata: { generateName: 'test-' }, rules });
    const { name } = role.metadata;
    const binding = { roleRef: { apiGroup, kind: 'ClusterRole', name }, subjects: [{ kind: 'User', name: user }] };
    await this.api.create({ apiVersion, kind: 'ClusterRoleBinding', metadata: { name }, ...binding });
    const [{ apiGroups, resources, verbs, resourceNames }] = rules;
    const [resource, subresource] = resources[0].split('/');
    const resourceAttributes = { group: apiGroups[0], resource, subresource, verb: verbs[0], name: resourceNames?.[0] };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview' };
    await until(`the rights of ${user}`, async () => {
      return (await this.api.create({ ...review, spec: { user, resourceAttributes } })).status.allowed;
    });
  }

  /** kubectl as the administrator: `kubectl('get', 'nodes')`, `kubectl('apply', '-f', '-', { input })`. */
  kubectl(...command: Command): Promise<Result> {
    return run(join(this.bin, 'kubectl'), ...this.prepare(command));
  }

  /** The built program as the administrator, through KUBECONFIG. */
  cli(...command: Command): Promise<Result> {
    return this.spawnCli(...command).exited;
  }

  spawnCli(...command: Command): Child {
    const child = new Child(process.execPath, ...this.prepare([builtProgram, ...command]));
    this.commands.push(child);
    return child;
  }

  private async startPlane(share: boolean): Promise<void> {
    if (share && SharedPlane.suits(this.options)) {
      this.shared = await SharedPlane.acquire(this.bin);
      this.plane = this.shared.plane;
      return;
    }
    await SharedPlane.stopIdle();
    this.plane = new ControlPlane(this.bin, this.options);
    await this.plane.start();
  }

  private prepare(command: Command): [string[], RunOptions] {
    const parts = command.flat();
    const options = parts.find((part) => typeof part === 'object') ?? {};
    const env = { KUBECONFIG: this.kubeconfig, KUBECACHEDIR: join(this.directory, 'kubectl'), ...options.env };
    return [parts.filter((part) => typeof part === 'string'), { ...options, env }];
  }
}

function copyOf(secret: Json): Json {
  return secret && { ...secret, metadata: { namespace: secret.metadata.namespace, name: secret.metadata.name } };
}

/** A real control plane with draingate installed and one replica ready, unless the options say otherwise. */
export function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  return start(options, false);
}

/** The same, on the control plane of an earlier sandbox where the options allow it. `stop()` leaves it running, empty. */
export function startOnSharedPlane(options: SandboxOptions): Promise<Sandbox> {
  return start(options, true);
}

async function start(options: SandboxOptions, share: boolean): Promise<Sandbox> {
  const sandbox = new Sandbox(await installTools(kubernetesTools()), options);
  try {
    await sandbox.start(share);
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
  return sandbox;
}
