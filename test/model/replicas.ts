import { setMaxListeners } from 'node:events';
import type { Json } from '../sandbox/client.js';
import type { Cluster } from './cluster/cluster.js';
import { Link } from './link.js';
import { Process } from './process.js';

/** With no fault, a watch event, a few reads and a write all fit in this time. */
const FRESH_WITHIN_MS = 300;

/** One run of the real product, from its start to its end. */
export class Replica {
  readonly name;
  readonly process;
  /** To its own cluster and to OpenSearch, and to the workload cluster. */
  readonly links: Link[];
  readonly handle: (review: Json) => Json;
  leads = false;
  /** Nothing more leaves a replica that was killed. What is on its way still arrives. */
  dead = false;
  private readonly life = new AbortController();
  private readonly contending = new AbortController();
  private readonly lags: { from: number; until: number }[] = [];

  constructor(
    readonly cluster: Cluster,
    private readonly onEnd: () => void,
  ) {
    const { world } = cluster;
    const { product, trace, maxSkewMs } = world;
    const name = (this.name = `${cluster.name === 'workload' ? 'workload-' : ''}draingate-${world.replicas.size + 1}`);
    world.replicas.set(name, this);
    const chance = world.chance(`process of ${name}`);
    this.process = new Process(world.clock, chance, chance.between(-maxSkewMs, maxSkewMs));
    trace.note(`${name} starts, with its clock ${this.process.skewMs} ms ahead`, true);
    this.links = [...new Set([cluster, world.workload ?? cluster])].map((to) => new Link(this, to));
    setMaxListeners(0, this.life.signal, this.contending.signal);

    const warn = (...parts: unknown[]) => this.dead || trace.note(`${name} logs ${JSON.stringify(parts)}`);
    const log = { info() {}, warn, error: (text: string) => world.violate(7, '', `${name} logs ${text}`) };
    const [local, remote = local] = this.links;
    const client = new product.KubeClient(local, this.process, this.life.signal);
    const namespace = 'draingate';
    const edges = { client, namespace, connect: () => remote, http: local.http, log, metrics: new product.Metrics() };
    const { handle, coordinate, flush } = product.startReplica(edges, 'Enforce');
    this.handle = handle;

    const serve = async (term: Json) => {
      setMaxListeners(0, term.signal);
      trace.note(`${name} leads`, true);
      cluster.replicas.terms++;
      this.leads = true;
      await coordinate(term).finally(() => (this.leads = false));
    };
    void new product.LeaderElector({ client: client.until(this.contending.signal), namespace, identity: name, log })
      .run(serve)
      .then(flush)
      .then(() => this.kill());
  }

  /** As by SIGKILL. */
  kill() {
    if (this.dead) return;
    this.dead = true;
    this.contending.abort('killed');
    this.life.abort('killed');
    this.onEnd();
  }

  /** As by SIGTERM. */
  stop() {
    this.process.deliver(this, () => this.contending.abort('stopped'));
  }

  /** Records a fault that keeps news from this replica, or holds up what it has decided, for at most `ms`. */
  lag(fault: string, ms: number) {
    const { world } = this.cluster;
    world.disturb(fault, ms);
    this.lags.push({ from: world.clock.now(), until: world.clock.now() + ms });
  }

  /** The earliest true time whose state a decision of this replica may rest on now. */
  viewSince() {
    let since = this.cluster.world.clock.now() - FRESH_WITHIN_MS;
    for (const { from, until } of this.lags.toReversed()) {
      if (until >= since) since = Math.min(since, from - FRESH_WITHIN_MS);
    }
    return since;
  }
}

/** The replicas of one installation, which contend for its Lease. One that ends is started again. */
export class Replicas {
  terms = 0;
  private readonly running: (Replica | undefined)[] = [];
  private readonly chance;

  constructor(private readonly cluster: Cluster) {
    this.chance = cluster.world.chance(`replicas of ${cluster.name}`);
  }

  at(index: number) {
    return this.running[index];
  }

  all() {
    return this.running.filter((replica) => replica !== undefined);
  }

  /** The one that the stored Lease names, whatever the replicas believe. */
  leaseHolder() {
    const holder = this.cluster.store.get('leases', 'draingate')?.spec.holderIdentity;
    return this.cluster.world.replicas.get(holder?.split('_')[0]);
  }

  start(index: number) {
    const { world, gone } = this.cluster;
    if (gone) return;
    const replica = new Replica(this.cluster, () => {
      this.running[index] = undefined;
      const downMs = this.chance.between(100, 15_000);
      world.disturb(`${replica.name} ends`, downMs + 15_000);
      world.clock.after(downMs, () => this.start(index));
    });
    this.running[index] = replica;
  }
}
