import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RedisClient } from '@redis/client';
import { newAuthority } from './authority.js';
import { Child, scratchDirectory } from './child.js';
import type { Json } from './client.js';
import { installOrSkip } from './installer.js';
import type { Container } from './pod-runner.js';
import { freePort, podAddresses } from './ports.js';
import { redisTools, valkeyTools } from './tool-sets.js';
import { sleep, until } from './wait.js';

export interface Server {
  name: 'Valkey' | 'Redis';
  /** Missing if it could not be installed. */
  program?: string;
}

export async function findServer(name: Server['name']): Promise<Server> {
  const tools = name === 'Valkey' ? valkeyTools : redisTools;
  const bin = await installOrSkip(tools);
  return { name, program: bin && join(bin, tools.programs[0]) };
}

export interface ClusterOptions {
  /** For each member: the ordinal of its primary, which is its own if it is one. Four primaries by default. */
  primaries?: number[];
  /** How many slots the last primary has. By default an even share. */
  slotsOfLast?: number;
  /** False denies draingate's user the atomic migrations, as if the server were an older one. */
  atomic?: boolean;
  password?: string;
  /** With a password: draingate logs in as a user of its own, who may run only these commands. */
  commands?: string[];
  /** With client certificates, as the servers ask by default. */
  tls?: boolean;
  config?: Record<string, string>;
}

const createClient = RedisClient.factory({ RESP: 2 });

let certificates: Promise<{ ca: string; cert: string; key: string }> | undefined;
const sharedCertificates = () =>
  (certificates ??= newAuthority('valkey-ca').then((authority) => ({
    ca: authority.cert,
    ...authority.issue('valkey', [], 'cache.test'),
  })));

/** A real Valkey Cluster or Redis Cluster on loopback, whose members are data-0 and so on. They keep their files across restarts. */
export class ValkeyCluster {
  readonly names: string[];
  readonly ipOf = podAddresses();
  readonly ids: Record<string, string> = {};
  port!: number;
  private busPort!: number;
  private tls?: { ca: string; cert: string; key: string };
  private readonly processes = new Map<string, Child & Container>();
  private readonly clients = new Map<string, Promise<Json>>();
  private readonly scratch = scratchDirectory();

  constructor(
    private readonly server: Server,
    private readonly options: ClusterOptions = {},
  ) {
    this.names = this.primaries.map((_, ordinal) => `data-${ordinal}`);
  }

  private get primaries(): number[] {
    return this.options.primaries ?? [0, 1, 2, 3];
  }

  /** For the policy. */
  get endpoint(): Json {
    const { password, tls } = this.options;
    return {
      port: this.port,
      ...(password && { credentialsSecretRef: { name: 'login' } }),
      ...(tls && { caSecretRef: { name: 'tls' }, certificateSecretRef: { name: 'tls' } }),
    };
  }

  /** The Secrets that the endpoint names. */
  get secrets(): Record<string, Record<string, string>> {
    const { ca = '', cert = '', key = '' } = this.tls ?? {};
    const { password = '', commands } = this.options;
    return {
      login: { password, ...(commands && { username: 'draingate' }) },
      tls: { 'ca.crt': ca, 'tls.crt': cert, 'tls.key': key },
    };
  }

  async start(): Promise<this> {
    const { names, primaries } = this;
    [this.port, this.busPort] = [await freePort(), await freePort()];
    this.tls = this.options.tls ? await sharedCertificates() : undefined;
    for (const [name, pem] of Object.entries(this.tls ?? {})) writeFileSync(join(this.scratch.path, name), pem);
    await Promise.all(names.map((name) => this.launch(name)));
    const owners = names.filter((_, ordinal) => primaries[ordinal] === ordinal);
    const slotsOfOthers = 16_384 - (this.options.slotsOfLast ?? 16_384 / owners.length);
    const firstSlot = (index: number) =>
      index === owners.length ? 16_384 : Math.round((index * slotsOfOthers) / (owners.length - 1));
    for (const [ordinal, name] of names.entries()) {
      this.ids[name] = await this.call(name, 'CLUSTER', 'MYID');
      await this.call(name, 'CLUSTER', 'SET-CONFIG-EPOCH', ordinal + 1);
      const index = owners.indexOf(name);
      if (index >= 0) await this.call(name, 'CLUSTER', 'ADDSLOTSRANGE', firstSlot(index), firstSlot(index + 1) - 1);
    }
    for (const [ordinal, name] of names.entries())
      for (const other of names.slice(0, ordinal)) await this.meet(name, other);
    await this.untilAll('to know each other', async (name) => (await this.known(name)).length === names.length);
    const replicas = names.filter((name) => !owners.includes(name));
    for (const name of replicas)
      await this.call(name, 'CLUSTER', 'REPLICATE', this.ids[names[primaries[names.indexOf(name)]]]);
    await this.untilAll('to be ready', async (name) => {
      const isInSync = owners.includes(name) || (await this.call(name, 'INFO')).includes('master_link_status:up');
      const knownReplicas = (await this.call(name, 'CLUSTER', 'NODES')).match(/slave/g)?.length ?? 0;
      return isInSync && knownReplicas === replicas.length && (await this.isUp(name));
    });
    return this;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.processes.keys()].map((name) => this.kill(name)));
    this.scratch.remove();
  }

  /** The member's process, started if it is not running. */
  async launch(name: string): Promise<Container> {
    const known = this.processes.get(name);
    if (known?.running) return known;
    const { password, commands, atomic = true, config } = this.options;
    const denied = atomic ? '' : this.atomicCommands();
    const [ip, dir] = [this.ipOf(name), join(this.scratch.path, name)];
    mkdirSync(dir, { recursive: true });
    const file = (pem: string) => join(this.scratch.path, pem);
    const settings = {
      ...{ dir, bind: ip, 'bind-source-addr': ip, port: this.port, 'protected-mode': 'no' },
      ...{ 'cluster-enabled': 'yes', 'cluster-port': this.busPort, 'cluster-node-timeout': 60_000 },
      ...{
        save: '""',
        appendonly: 'yes',
        appendfsync: 'no',
        'repl-diskless-sync-delay': 0,
        'enable-debug-command': 'yes',
      },
      ...(password && { masterauth: password }),
      ...(this.tls && { port: 0, 'tls-port': this.port, 'tls-cluster': 'yes', 'tls-replication': 'yes' }),
      ...(this.tls && { 'tls-ca-cert-file': file('ca'), 'tls-cert-file': file('cert'), 'tls-key-file': file('key') }),
      user: `default on ${password ? `>${password}` : 'nopass'} ~* &* +@all ${denied}`,
      ...(commands && { 'user draingate': `on >${password} ~* +${commands.join(' +')} ${denied}` }),
      ...config,
    };
    writeFileSync(
      join(dir, 'server.conf'),
      Object.entries(settings)
        .map((setting) => `${setting.join(' ')}\n`)
        .join(''),
    );
    const child = Object.assign(new Child(this.server.program!, [join(dir, 'server.conf')], { group: true }), {
      ready: true,
      ip,
    });
    this.processes.set(name, child);
    await until(`${name} to answer`, () => this.call(name, 'PING').catch(() => child.assertRunning()));
    return child;
  }

  /** The signal is sent before this returns. */
  async kill(name: string, signal?: NodeJS.Signals): Promise<void> {
    await this.processes.get(name)?.kill(signal);
  }

  /** Sends one command to one member. */
  async call(name: string, ...command: (string | number | Buffer)[]): Promise<Json> {
    const client = await (this.clients.get(name) ?? this.connect(name));
    return client.sendCommand(command.map((part) => (typeof part === 'number' ? String(part) : part)));
  }

  meet(name: string, other: string): Promise<unknown> {
    return this.call(name, 'CLUSTER', 'MEET', this.ipOf(other), this.port, this.busPort);
  }

  /** The IDs of the nodes that the member knows, its own included. */
  async known(name: string): Promise<string[]> {
    const lines: string[] = (await this.call(name, 'CLUSTER', 'NODES')).trim().split('\n');
    return lines
      .filter((line) => !line.includes('handshake'))
      .map((line) => line.slice(0, 40))
      .sort();
  }

  /** What the member's own line says after its link state, such as "0-4095 [7->-…]". */
  async slotsOf(name: string): Promise<string> {
    return /myself.* connected ?(.*)/.exec(await this.call(name, 'CLUSTER', 'NODES'))![1];
  }

  async isUp(name: string): Promise<boolean> {
    return (await this.call(name, 'CLUSTER', 'INFO')).includes('cluster_state:ok');
  }

  async stat(name: string, field: string): Promise<number> {
    return Number(
      new RegExp(`^${field.replace('|', '\\|')}:(?:calls=)?(\\d+)`, 'm').exec(
        await this.call(name, 'INFO', 'everything'),
      )?.[1] ?? 0,
    );
  }

  /** Runs a command on a key as a cluster client does, following redirects. It rejects on any other error. */
  async route(...command: (string | Buffer)[]): Promise<Json> {
    let [name, isAsking] = [this.names[0], false];
    for (let redirects = 0; ; redirects++) {
      try {
        const client = await (this.clients.get(name) ?? this.connect(name));
        const commands = isAsking ? [['ASKING'], command] : [command];
        return (await Promise.all(commands.map((each) => client.sendCommand(each)))).at(-1);
      } catch (error) {
        const [, kind, ip] = /^(MOVED|ASK) \d+ (.*):/.exec((error as Error).message) ?? [];
        if (!kind || redirects > 100) throw error;
        [name, isAsking] = [this.names.find((each) => this.ipOf(each) === ip)!, kind === 'ASK'];
      }
    }
  }

  /** Stores each key with its own name as its value, padded to that size. */
  async fill(keys: string[], bytes = 0): Promise<string[]> {
    await Promise.all(keys.map((key) => this.route('SET', key, key.padEnd(bytes))));
    return keys;
  }

  /** Those of the keys that cannot be read as they were stored. */
  async lost(keys: string[]): Promise<string[]> {
    const values = await Promise.all(keys.map((key) => this.route('GET', key)));
    return keys.filter((key, index) => values[index]?.trimEnd() !== key);
  }

  /** A client that keeps writing new keys until it is stopped, which returns those that were acknowledged. */
  keepWriting(): () => Promise<string[]> {
    const acknowledged: string[] = [];
    let isStopped = false;
    const writing = (async () => {
      for (let n = 0; !isStopped; n++) {
        await this.route('SET', `written:${n}`, `written:${n}`).then(
          () => acknowledged.push(`written:${n}`),
          () => {},
        );
        await sleep(1);
      }
    })();
    return async () => ((isStopped = true), await writing, acknowledged);
  }

  private atomicCommands(): string {
    return this.server.name === 'Valkey' ? '-cluster|migrateslots -cluster|getslotmigrations' : '-cluster|migration';
  }

  private untilAll(what: string, holds: (name: string) => Promise<boolean>): Promise<unknown> {
    return until(`the members ${what}`, async () => (await Promise.all(this.names.map(holds))).every(Boolean));
  }

  private connect(name: string): Promise<Json> {
    const secure = this.tls && { ...this.tls, tls: true, servername: 'cache.test' };
    const socket: Json = { host: this.ipOf(name), port: this.port, reconnectStrategy: false, ...secure };
    const options = {
      RESP: 2,
      socket,
      password: this.options.password,
      commandOptions: { timeout: undefined },
    } as const;
    const client = createClient(options).on(
      'error',
      () => this.clients.get(name) === connecting && this.clients.delete(name),
    );
    const connecting = client.connect();
    this.clients.set(name, connecting);
    return connecting;
  }
}
