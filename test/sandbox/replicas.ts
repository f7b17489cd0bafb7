import { once } from 'node:events';
import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Child } from './child.js';
import type { Client, Json } from './client.js';
import { freePort } from './ports.js';
import type { ServiceProxy } from './service-proxy.js';
import { sleep, until } from './wait.js';
import { pathForReview } from './webhook-paths.js';

export const builtProgram = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

const LEASE = '/apis/coordination.k8s.io/v1/namespaces/draingate/leases/draingate';

export interface ReplicaOptions {
  /** After the Deployment's own, so they win. */
  args?: string[];
  env?: NodeJS.ProcessEnv;
  nodeFlags?: string[];
  /** False returns before /readyz says yes. */
  wait?: boolean;
  /** Where the Deployment is, and its name; both draingate by default. */
  namespace?: string;
  deployment?: string;
  /** Instead of the service account's, for example to go through a proxy. */
  kubeconfig?: string;
  /** Instead of dist/main.js. */
  program?: string;
}

/** One process of the built program. `kill()` is kill -9, and `stop()` is SIGTERM. */
export class Replica extends Child {
  private answering = false;
  private leaving = false;

  constructor(
    private readonly api: Client,
    readonly podName: string,
    readonly labels: Record<string, string>,
    readonly port: number,
    readonly metricsPort: number,
    args: string[],
    env: NodeJS.ProcessEnv,
  ) {
    super(process.execPath, args, { env });
    void this.probe();
  }

  /** Whether the Service sends it new connections. */
  get ready(): boolean {
    return this.answering && this.running && !this.leaving;
  }

  override kill(signal: NodeJS.Signals = 'SIGKILL') {
    if (signal === 'SIGKILL' || signal === 'SIGTERM') this.leaving = true;
    return super.kill(signal);
  }

  stop() {
    return this.kill('SIGTERM');
  }

  async waitReady(): Promise<void> {
    await until(
      () => `${this.podName} to be ready:\n${this.tail()}`,
      () => (this.assertRunning(), this.ready),
    );
  }

  /** The JSON log lines so far. */
  logs(): Json[] {
    const lines = [this.stdout, this.stderr].flatMap((text) => text.split('\n').slice(0, -1));
    return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  }

  audit(): Json[] {
    return this.logs().filter((line) => line.audit === 1);
  }

  /** A GET on the metrics port. */
  async http(path: string): Promise<{ status: number; text: string }> {
    const response = await fetch(`http://127.0.0.1:${this.metricsPort}${path}`, { signal: AbortSignal.timeout(5000) });
    return { status: response.status, text: await response.text() };
  }

  /** The secret path on which the API server would send this review. */
  pathFor(review: Json): Promise<string> {
    return pathForReview(this.api, review);
  }

  /** Posts a review straight to this replica, as the API server would, and returns its response. */
  async review(body: Json): Promise<Json> {
    return (await this.post(await this.pathFor(body), body)).body.response;
  }

  /** A POST on the webhook's port, with no credentials. */
  async post(path: string, body: Json): Promise<{ status: number; body: Json }> {
    const options = { host: '127.0.0.1', port: this.port, path, method: 'POST', rejectUnauthorized: false };
    const sending = request({ ...options, headers: { 'content-type': 'application/json' } }).end(JSON.stringify(body));
    const [response] = await once(sending, 'response');
    return { status: response.statusCode, body: await json(response) };
  }

  async metrics(): Promise<string> {
    return (await this.http('/metrics')).text;
  }

  private async probe(): Promise<void> {
    while (this.running) {
      this.answering = (await this.http('/readyz').catch(() => undefined))?.status === 200;
      await sleep(this.answering ? 500 : 100, undefined, { ref: false });
    }
  }
}

/** Runs the built program as the pods of the installed Deployment would be run. */
export class Replicas {
  /** Every replica so far, the dead included. */
  readonly all: Replica[] = [];

  constructor(
    private readonly api: Client,
    private readonly service: ServiceProxy,
    private readonly kubeconfigOf: (namespace: string, serviceAccount: string) => Promise<string>,
  ) {}

  get running(): Replica[] {
    return this.all.filter((replica) => replica.running);
  }

  async start(count = 1, options: ReplicaOptions = {}): Promise<Replica[]> {
    const { namespace = 'draingate', deployment = 'draingate' } = options;
    const { template } = (await this.api.get(`/apis/apps/v1/namespaces/${namespace}/deployments/${deployment}`)).spec;
    const started = [];
    for (let i = 0; i < count; i++) {
      const metadata = { ...template.metadata, namespace, name: `${deployment}-${await freePort()}` };
      started.push(await this.launch({ metadata, spec: template.spec }, options));
    }
    if (options.wait !== false) await Promise.all(started.map((replica) => replica.waitReady()));
    return started;
  }

  /** Runs a pod's first container: its arguments, its environment and its service account. */
  async launch(pod: Json, options: ReplicaOptions = {}): Promise<Replica> {
    const { program = builtProgram, nodeFlags = [] } = options;
    if (!existsSync(program)) throw new Error(`${program} is missing: run "npm run build" first`);
    const [container] = pod.spec.containers;
    const env = environmentOf(pod);
    const args = (container.args ?? ['serve']).map((arg: string) =>
      arg.replace(/\$\((\w+)\)/g, (reference, name) => env[name] ?? reference),
    );
    const kubeconfig =
      options.kubeconfig ?? (await this.kubeconfigOf(pod.metadata.namespace, pod.spec.serviceAccountName ?? 'default'));
    const [port, metricsPort] = [await freePort(), await freePort()];
    const serves = args[0] === 'serve';
    args.push('--kubeconfig', kubeconfig);
    if (serves) args.push('--host', '127.0.0.1', '--port', String(port), '--metrics-port', String(metricsPort));

    const command = [...nodeFlags, program, ...args, ...(options.args ?? [])];
    const replica = new Replica(this.api, pod.metadata.name, pod.metadata.labels, port, metricsPort, command, {
      ...env,
      ...options.env,
    });
    this.all.push(replica);
    if (serves) this.service.endpoints.add(replica);
    return replica;
  }

  /** Ends every replica and waits for them. */
  async stopAll(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    await Promise.all(this.running.map((replica) => replica.kill(signal)));
  }

  /**
   * Stops every replica and leaves the Lease free, for a test of what comes after a stop. It skips the seconds that a
   * replica lingers after SIGTERM.
   */
  async shutDown(): Promise<void> {
    const stopped = this.stopAll();
    await until('the Lease to be released', async () => {
      return this.running.length === 0 || !(await this.api.find(LEASE))?.spec.holderIdentity;
    });
    await Promise.all([stopped, this.stopAll('SIGKILL')]);
    await this.releaseLease();
  }

  /** Frees the Lease of a coordinator that has been killed, so that the next need not wait for it to expire. */
  async releaseLease(): Promise<void> {
    if (await this.api.find(LEASE)) await this.api.patch(LEASE, { spec: { holderIdentity: null } });
  }

  /** The log lines of all replicas, the dead included. */
  logs(): Json[] {
    return this.all.flatMap((replica) => replica.logs());
  }

  audit(): Json[] {
    return this.all.flatMap((replica) => replica.audit());
  }

  tail(lines = 20): string {
    const heading = ({ podName, running }: Replica) => `--- ${podName}${running ? '' : ' (exited)'}`;
    return this.all
      .slice(-4)
      .map((replica) => `${heading(replica)}\n${replica.tail(lines)}`)
      .join('\n');
  }
}

function environmentOf(pod: Json): Record<string, string> {
  const env: Record<string, string> = { HOSTNAME: pod.metadata.name };
  for (const { name, value, valueFrom } of pod.spec.containers[0].env ?? []) {
    const field = valueFrom?.fieldRef?.fieldPath.split('.').reduce((part: Json, key: string) => part?.[key], pod);
    env[name] = value ?? field ?? '';
  }
  return env;
}
