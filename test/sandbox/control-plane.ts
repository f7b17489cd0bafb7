import { randomUUID } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { newAuthority, newKey, type Authority, type KeyPair } from './authority.js';
import { Child, scratchDirectory } from './child.js';
import { Client, type Json } from './client.js';
import { admissionConfig, auditPolicy, controllers, egressConfig, schedulerConfig } from './component-config.js';
import { Etcd } from './etcd.js';
import { freePort } from './ports.js';
import { until } from './wait.js';

export interface ControlPlaneOptions {
  /** Keep the API server's audit log, for `requests()`. */
  audit?: boolean;
  /** Have the API server show webhooks a client certificate, named kube-apiserver and signed by `caFile`. */
  webhookClientCertificate?: boolean;
  /** Seconds of silence after which a node turns NotReady. 60 by default, so that a loaded machine loses none. */
  nodeMonitorGrace?: number;
  /** False runs no controller manager and no scheduler, for a plane that only stores objects. */
  controllers?: boolean;
  /** The cluster's CA file holds only an intermediate, as with kubeadm and an external CA. */
  intermediateCa?: boolean;
  apiServerArgs?: string[];
  controllerManagerArgs?: string[];
}

type Credentials = { token: string } | KeyPair;

/** etcd, the API server, the controller manager and the scheduler, on loopback. */
export class ControlPlane {
  api!: Client;
  authority!: Authority;
  caFile!: string;
  kubeconfig!: string;
  etcd!: Etcd;
  private agent?: Agent;
  private apiServerArgs: string[] = [];
  private auditLogOffset = 0;
  /** All but etcd. */
  private readonly children: Child[] = [];
  private readonly scratch = scratchDirectory();
  private readonly directory = this.scratch.path;
  /** Where the API server dials a Service. */
  readonly serviceSocket = join(this.directory, 'services.sock');

  constructor(
    private readonly bin: string,
    private readonly options: ControlPlaneOptions,
  ) {}

  /** False once a component has exited. */
  get undisturbed(): boolean {
    return [this.etcd.child, ...this.children].every((child) => child.running);
  }

  async start(): Promise<void> {
    this.etcd = await Etcd.start(this.directory, (args) => this.spawn('etcd', args));
    const [authority, signingKey, port] = await Promise.all([
      newAuthority('sandbox-ca', { intermediate: this.options.intermediateCa }),
      newKey(),
      freePort(),
    ]);
    const token = randomUUID();
    this.authority = authority;
    this.caFile = this.write('ca.crt', authority.cert);
    this.agent = new Agent({ keepAlive: true, ca: authority.cert, allowPartialTrustChain: true });
    this.api = new Client(`https://127.0.0.1:${port}`, this.agent, { authorization: `Bearer ${token}` });
    this.kubeconfig = this.writeKubeconfig({ token });

    const serving = authority.issue('kube-apiserver');
    const signingKeyFile = this.write('service-accounts.key', signingKey);
    const webhookClient = { users: [{ name: '*', user: userEntry(serving) }], apiVersion: 'v1', kind: 'Config' };
    const admission = admissionConfig(
      this.options.webhookClientCertificate ? this.write('webhook-client.json', webhookClient) : undefined,
    );
    this.apiServerArgs = [
      `--etcd-servers=${this.etcd.url}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--secure-port=${port}`,
      `--tls-cert-file=${this.write('serving.crt', serving.cert)}`,
      `--tls-private-key-file=${this.write('serving.key', serving.key)}`,
      `--client-ca-file=${this.caFile}`,
      `--token-auth-file=${this.write('tokens.csv', `${token},admin,admin,system:masters\n`)}`,
      '--authorization-mode=Node,RBAC',
      '--allow-privileged',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${signingKeyFile}`,
      `--service-account-signing-key-file=${signingKeyFile}`,
      '--service-cluster-ip-range=127.64.0.0/16',
      `--egress-selector-config-file=${this.write('egress.json', egressConfig(this.serviceSocket))}`,
      `--admission-control-config-file=${this.write('admission.json', admission)}`,
      '--enable-admission-plugins=PodNodeSelector,NodeRestriction',
      // A node is born Ready here, and would wait for a controller to take that taint off again.
      '--disable-admission-plugins=TaintNodesByCondition',
      '--enable-priority-and-fairness=false',
      '--max-requests-inflight=0',
      '--max-mutating-requests-inflight=0',
      '--profiling=false',
      ...(this.options.audit
        ? [
            `--audit-policy-file=${this.write('audit.json', auditPolicy)}`,
            `--audit-log-path=${this.auditLog}`,
            // A rotation would move the log from under `requests()`.
            '--audit-log-maxsize=100000',
          ]
        : []),
      ...(this.options.apiServerArgs ?? []),
    ];
    await this.startComponents();
  }

  /** The controller manager is working once it has given each namespace its service account. */
  async controllersReady(): Promise<void> {
    if (this.options.controllers === false) return;
    await until('the controller manager', async () => {
      for (const child of this.children) child.assertRunning();
      const accounts = await this.api.list('/api/v1/serviceaccounts', { fieldSelector: 'metadata.name=default' });
      return accounts.length >= (await this.api.list('/api/v1/namespaces')).length;
    });
  }

  /** Starts all but etcd. Controllers that outlive their API server back off for up to a minute, so these go together. */
  async startComponents(): Promise<void> {
    const child = this.spawn('kube-apiserver', this.apiServerArgs);
    this.children.push(child);
    const ready = async () => {
      for (const one of [child, this.etcd.child]) one.assertRunning();
      return (await this.api.request('GET', '/readyz').catch(() => undefined))?.status === 200;
    };
    await until(() => `the API server:\n${child.tail()}`, ready, { timeout: 180_000, interval: 100 });
    if (this.options.controllers !== false) this.startControllers();
  }

  async killComponents(): Promise<void> {
    await Promise.all(this.children.splice(0).map((child) => child.kill()));
  }

  async stop(): Promise<void> {
    await Promise.all([this.killComponents(), this.etcd?.child.kill()]);
    this.agent?.destroy();
    this.scratch.remove();
  }

  /** Audit events, one for each request, of everyone but the control plane's own components. */
  requests(): Json[] {
    if (!this.options.audit) throw new Error('Start the sandbox with { audit: true } to see requests');
    const lines = readFileSync(this.auditLog).toString('utf8', this.auditLogOffset).split('\n').slice(0, -1);
    const events = lines.map((line) => JSON.parse(line));
    return events.filter(({ verb, stage }) => stage === (verb === 'watch' ? 'ResponseStarted' : 'ResponseComplete'));
  }

  /** Leaves the requests so far out of `requests()`. */
  skipEarlierRequests(): void {
    this.auditLogOffset = statSync(this.auditLog).size;
  }

  /** A self-contained kubeconfig file. */
  writeKubeconfig(credentials: Credentials, namespace?: string): string {
    const cluster = { server: this.api.server, 'certificate-authority-data': btoa(this.authority.cert) };
    return this.write(`kubeconfig-${randomUUID().slice(0, 8)}`, {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'sandbox',
      clusters: [{ name: 'sandbox', cluster }],
      users: [{ name: 'sandbox', user: userEntry(credentials) }],
      contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user: 'sandbox', namespace } }],
    });
  }

  private get auditLog(): string {
    return join(this.directory, 'audit.log');
  }

  private startControllers(): void {
    const kubeconfigOf = (user: string) => this.writeKubeconfig(this.authority.issue(user));
    const scheduler = this.write('scheduler.json', schedulerConfig(kubeconfigOf('system:kube-scheduler')));
    this.children.push(
      this.spawn('kube-controller-manager', [
        `--kubeconfig=${kubeconfigOf('system:kube-controller-manager')}`,
        `--controllers=${controllers.join(',')}`,
        '--use-service-account-credentials',
        '--leader-elect=false',
        '--secure-port=0',
        '--kube-api-qps=1000',
        '--kube-api-burst=1000',
        `--node-monitor-grace-period=${this.options.nodeMonitorGrace ?? 60}s`,
        '--node-monitor-period=2s',
        `--flex-volume-plugin-dir=${join(this.directory, 'volume-plugins')}`,
        ...(this.options.controllerManagerArgs ?? []),
      ]),
      this.spawn('kube-scheduler', [`--config=${scheduler}`, '--secure-port=0']),
    );
  }

  private spawn(program: string, args: string[]): Child {
    // Memory is cheaper than the collector's share of a small machine.
    return new Child(join(this.bin, program), args, { cwd: this.directory, env: { GOGC: '300' } });
  }

  private write(name: string, content: string | object): string {
    const path = join(this.directory, name);
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o600 });
    return path;
  }
}

function userEntry(credentials: Credentials): object {
  if ('token' in credentials) return credentials;
  return { 'client-certificate-data': btoa(credentials.cert), 'client-key-data': btoa(credentials.key) };
}
