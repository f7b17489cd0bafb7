import { chownSync, cpSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Child, scratchDirectory } from './child.js';
import type { Json } from './client.js';
import { openSearchUser, prepareHome } from './opensearch-home.js';
import type { Container } from './pod-runner.js';
import { freePort } from './ports.js';
import { until } from './wait.js';

/** One member's process, in the shape that the simulated kubelet runs behind a pod. */
class MemberProcess extends Child {
  get ready(): boolean {
    return this.running && / Node .*started$/m.test(this.stdout);
  }
}

const crashing: Container = {
  ready: false,
  running: false,
  exited: Promise.resolve({ code: 1 }),
  kill: async () => {},
};

/**
 * Real OpenSearch on loopback. The first member answers at `url`, and by default is the only cluster manager, so that the
 * others can come and go. A member keeps its data directory, and so its node ID, across restarts.
 */
export class OpenSearch {
  /** Members that fail to start, so that the kubelet keeps trying. */
  readonly keptDown = new Set<string>();
  /** Further members that start as cluster managers from now on. */
  readonly managers = new Set<string>();
  private readonly processes = new Map<string, MemberProcess>();
  private readonly ports = new Map<string, { http: number; transport: number }>();
  private readonly scratch = scratchDirectory();
  private command!: { java: string; args: string[] };

  constructor(readonly names: string[]) {}

  get url(): string {
    return `http://127.0.0.1:${this.ports.get(this.names[0])!.http}`;
  }

  async start(bin: string): Promise<void> {
    this.command = await prepareHome(bin, this.scratch.path);
    for (const name of this.names) this.ports.set(name, { http: await freePort(), transport: await freePort() });
    for (const name of this.names) this.launch(name);
    await this.waitForMembers(this.names);
  }

  async stop(): Promise<void> {
    for (const name of this.names) this.keptDown.add(name);
    await Promise.all([...this.processes.values()].map((member) => member.kill()));
    this.scratch.remove();
  }

  /** The member's process, started if it is not running. */
  launch(name: string): Container | undefined {
    if (!this.ports.has(name)) return undefined;
    if (this.keptDown.has(name)) return crashing;
    if (!this.processes.get(name)?.running) this.processes.set(name, this.spawn(name));
    return this.processes.get(name);
  }

  async kill(name: string): Promise<void> {
    await this.processes.get(name)?.kill();
  }

  async request(method: string, path: string, body?: Json): Promise<{ status: number; body: Json }> {
    const response = await fetch(this.url + path, {
      method,
      headers: { 'content-type': 'application/json' },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
      signal: AbortSignal.timeout(60_000),
    });
    return { status: response.status, body: await response.json() };
  }

  async call(method: string, path: string, body?: Json): Promise<Json> {
    const reply = await this.request(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  /** Node IDs by name. */
  async members(): Promise<Record<string, string>> {
    const { nodes } = await this.call('GET', '/_cluster/state/nodes');
    return Object.fromEntries(Object.entries<Json>(nodes).map(([id, { name }]) => [name, id]));
  }

  async waitForMembers(names: string[]): Promise<void> {
    await until(
      () => `OpenSearch to consist of ${names}:\n${[...this.processes.values()].map((one) => one.tail(8)).join('\n')}`,
      async () => String(Object.keys(await this.members().catch(() => ({}))).sort()) === String(names),
      { timeout: 100_000, interval: 200 },
    );
  }

  /** By `_cat/shards`, which draingate does not use. A relocating shard names both of its nodes. */
  async shardsOn(name: string): Promise<Json[]> {
    const shards = await this.call('GET', '/_cat/shards?format=json&h=index,shard,state,node');
    return shards.filter(({ node }: Json) => node?.split(' ').includes(name));
  }

  /** Creates an index without replicas and fills it. */
  async load(index: string, { shards = 6, documents = 300, settings = {} } = {}): Promise<void> {
    await this.call('PUT', `/${index}?wait_for_active_shards=all`, {
      settings: { number_of_shards: shards, number_of_replicas: 0, ...settings },
    });
    const lines = Array.from({ length: documents }, (_, n) => `{"index":{"_id":"${n}"}}\n{"n":${n}}\n`);
    const { errors } = await this.call('POST', `/${index}/_bulk?refresh=true`, lines.join(''));
    if (errors) throw new Error(`Could not fill ${index}`);
  }

  /** The documents that can be read. */
  async count(index: string): Promise<number> {
    return (await this.request('GET', `/${index}/_count`)).body.count ?? 0;
  }

  async coordination(): Promise<Json> {
    return (await this.call('GET', '/_cluster/state/metadata')).metadata.cluster_coordination;
  }

  settings(): Promise<Json> {
    return this.call('GET', '/_cluster/settings?flat_settings=true');
  }

  /** How many times the cluster settings have been written through `url`. */
  async settingsWrites(): Promise<number> {
    const { nodes } = await this.call('GET', '/_nodes/_local/usage/rest_actions');
    return Object.values<Json>(nodes)[0].rest_actions.cluster_update_settings_action ?? 0;
  }

  private spawn(name: string): MemberProcess {
    const [manager] = this.names;
    const directory = join(this.scratch.path, name);
    if (!existsSync(directory)) {
      const folders = ['', 'config', 'data', 'logs', 'tmp'].map((folder) => join(directory, folder));
      for (const folder of folders) mkdirSync(folder);
      cpSync(join(this.scratch.path, 'home/config'), join(directory, 'config'), { recursive: true });
      if (openSearchUser) for (const folder of folders) chownSync(folder, openSearchUser.uid, openSearchUser.gid);
    }
    const settings = {
      'node.name': name,
      'node.roles': name === manager || this.managers.has(name) ? 'cluster_manager,data' : 'data',
      'path.data': join(directory, 'data'),
      'path.logs': join(directory, 'logs'),
      'network.host': '127.0.0.1',
      'http.port': this.ports.get(name)!.http,
      'transport.port': this.ports.get(name)!.transport,
      'discovery.seed_hosts': `127.0.0.1:${this.ports.get(manager)!.transport}`,
      'discovery.find_peers_interval': '200ms',
      'cluster.initial_cluster_manager_nodes': manager,
      // A developer's nearly full disk must not stop shards from moving.
      'cluster.routing.allocation.disk.threshold_enabled': false,
    };
    const args = [
      ...this.command.args,
      `-Djava.io.tmpdir=${join(directory, 'tmp')}`,
      `-Dopensearch.path.conf=${join(directory, 'config')}`,
      'org.opensearch.bootstrap.OpenSearch',
      ...Object.entries(settings).map(([key, value]) => `-E${key}=${value}`),
    ];
    return new MemberProcess(this.command.java, args, { ...openSearchUser, cwd: directory });
  }
}
