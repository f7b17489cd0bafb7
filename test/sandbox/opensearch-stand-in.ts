import type { HttpCall, HttpClient, HttpReply } from '../../src/drainers/statefulset/http-client.js';
import type { Json } from './client.js';

export const excludeIds = 'cluster.routing.allocation.exclude._id';

export interface ShardCopy {
  index: string;
  shard: number;
  primary: boolean;
  /** The name of the node that holds it. While that node is away, the copy is unassigned. */
  node: string;
  /** The node that it is relocating to. */
  target?: string;
}

type Interceptor = (call: HttpCall, honest: () => HttpReply) => HttpReply | Promise<HttpReply>;

/**
 * An OpenSearch cluster in memory, for replies that a real one will not give on demand. It has no timers: shards move
 * when `step` is called. The replies have the shape that the real one gives to draingate's filters.
 */
export class StandInCluster implements HttpClient {
  /** Node IDs by name. */
  readonly nodes = new Map<string, string>();
  shards: ShardCopy[] = [];
  readonly settings: Record<string, Record<string, string>> = { persistent: {}, transient: {} };
  /** The names of the nodes that may vote. */
  managers: string[] = [];
  /** Node IDs. */
  votingExclusions: string[] = [];
  readonly calls: HttpCall[] = [];
  intercept?: Interceptor;

  constructor(
    names: string[] = [],
    readonly uuid = 'stand-in',
  ) {
    for (const name of names) this.join(name);
  }

  join(name: string, id = `id-${name}`): void {
    this.nodes.set(name, id);
  }

  leave(name: string): void {
    this.nodes.delete(name);
    for (const copy of this.shards) if (copy.node === name || copy.target === name) copy.target = undefined;
  }

  /** An index without replicas, with one shard on each of the given nodes. */
  addIndex(index: string, nodes: string[]): void {
    for (const [shard, node] of nodes.entries()) this.shards.push({ index, shard, primary: true, node });
  }

  shardsOn(name: string): ShardCopy[] {
    return this.shards.filter(({ node, target }) => node === name || target === name);
  }

  /** The IDs in force. */
  excluded(): string[] {
    const { persistent, transient } = this.settings;
    return (transient[excludeIds] ?? persistent[excludeIds] ?? '').split(',').filter(Boolean);
  }

  /** The IDs of the managers that are not excluded. As in the real one, the last keeps its vote all the same. */
  voters(): string[] {
    const all = this.managers.flatMap((name) => this.nodes.get(name) ?? []);
    const willing = all.filter((id) => !this.votingExclusions.includes(id));
    return willing.length > 0 ? willing : [all[0] ?? 'id-of-a-dedicated-manager'];
  }

  /** Ends the relocations under way, and begins one for each shard on an excluded node. */
  step(): void {
    const excluded = this.excluded();
    for (const copy of this.shards) {
      if (copy.target) Object.assign(copy, { node: copy.target, target: undefined });
      else if (excluded.includes(this.nodes.get(copy.node)!)) copy.target = this.placesFor(copy)[0];
    }
  }

  async send(call: HttpCall): Promise<HttpReply> {
    this.calls.push(call);
    const honest = () => {
      const body = this.answer(call);
      return { status: body ? 200 : 400, text: JSON.stringify(body ?? {}) };
    };
    return this.intercept ? this.intercept(call, honest) : honest();
  }

  /** The calls so far whose method and path begin with the text, such as "PUT /_cluster/settings". */
  callsTo(start: string): HttpCall[] {
    return this.calls.filter(({ method, url }) => `${method} ${new URL(url).pathname}`.startsWith(start));
  }

  private placesFor({ node }: ShardCopy): string[] {
    const excluded = this.excluded();
    const open = [...this.nodes].filter(([name, id]) => name !== node && !excluded.includes(id));
    return open.map(([name]) => name).reverse();
  }

  private answer({ method, url, body }: HttpCall): Json {
    const { pathname, searchParams } = new URL(url);
    if (pathname.startsWith('/_cluster/state/metadata/')) return this.coordination();
    if (pathname === '/_cluster/voting_config_exclusions') {
      const added = searchParams.get('node_ids')?.split(',') ?? [];
      this.votingExclusions = method === 'DELETE' ? [] : [...new Set([...this.votingExclusions, ...added])];
      return {};
    }
    if (pathname === '/_cluster/settings') return method === 'PUT' ? this.update(body) : this.settings;
    if (pathname === '/_cluster/health') return this.health();
    if (pathname === '/_cluster/state/nodes,routing_table') return this.state();
    if (pathname === '/_cluster/allocation/explain') return this.explain(body);
    const [name, id] = [...this.nodes].find(([, id]) => pathname === `/_nodes/${id}/stats/indices/store`) ?? [];
    return (
      name && { nodes: { [id!]: { indices: { store: { size_in_bytes: this.shardsOn(name).length * 2 ** 20 } } } } }
    );
  }

  private update(changes: Json): Json {
    for (const [scope, values] of Object.entries<Json>(changes)) {
      for (const [key, value] of Object.entries<Json>(values)) {
        if (value === null) delete this.settings[scope][key];
        else this.settings[scope][key] = value;
      }
    }
    return { acknowledged: true };
  }

  private coordination(): Json {
    const cluster_coordination = {
      last_committed_config: this.voters(),
      last_accepted_config: this.voters(),
      voting_config_exclusions: this.votingExclusions.map((node_id) => ({ node_id, node_name: '_absent_' })),
    };
    return { metadata: { cluster_coordination } };
  }

  private health(): Json {
    const lost = this.shards.filter(({ node }) => !this.nodes.has(node));
    return {
      status: lost.some(({ primary }) => primary) ? 'red' : lost.length > 0 ? 'yellow' : 'green',
      number_of_nodes: this.nodes.size,
      active_shards: this.shards.length - lost.length,
      initializing_shards: 0,
      unassigned_shards: lost.length,
    };
  }

  private state(): Json {
    const indices: Json = {};
    for (const { index, shard, primary, node, target } of this.shards) {
      const id = this.nodes.get(node) ?? null;
      ((indices[index] ??= { shards: {} }).shards[shard] ??= []).push({
        state: id ? (target ? 'RELOCATING' : 'STARTED') : 'UNASSIGNED',
        primary,
        node: id,
        relocating_node: (target && this.nodes.get(target)) ?? null,
        ...(!id && { recovery_source: { type: primary ? 'EXISTING_STORE' : 'PEER' } }),
      });
    }
    const nodes = Object.fromEntries([...this.nodes].map(([name, id]) => [id, { name }]));
    return { cluster_uuid: this.uuid, nodes, ...(this.shards.length > 0 && { routing_table: { indices } }) };
  }

  private explain({ index, shard, current_node }: Json): Json {
    const copy = this.shards.find(
      (c) => c.index === index && c.shard === shard && this.nodes.get(c.node) === current_node,
    );
    if (!copy) return undefined;
    const refusal = { decider: 'filter', decision: 'NO', explanation: 'the node is excluded' };
    const decisions = [...this.nodes.keys()]
      .filter((name) => name !== copy.node)
      .map((name) =>
        this.placesFor(copy).includes(name)
          ? { node_name: name, node_decision: 'yes' }
          : { node_name: name, node_decision: 'no', deciders: [refusal] },
      );
    return { current_state: 'started', ...(decisions.length > 0 && { node_allocation_decisions: decisions }) };
  }
}
