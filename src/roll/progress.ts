// The one writer of a Roll's status. The changes of nodes that move together share a write.
import { memoized } from '../api/map.js';
import {
  isGoingOn,
  isRolled,
  isUnderWay,
  nodesOf,
  type Roll,
  type RolledNode,
  type RollSpec,
  type RollStatus,
} from '../api/roll.js';
import { firstFew } from '../api/text.js';
import { instant, parseDuration, timestamp, toTheSecond } from '../api/time.js';
import { batched } from '../kube/batch.js';
import { ignoring } from '../kube/client.js';
import { ROLLS } from '../kube/resources.js';
import { announce } from './announce.js';
import type { RollDeps } from './deps.js';

const WRITE_INTERVAL_MS_PER_NODE = 0.15;

/** etcd and the API server's cache keep each version whole for minutes, so the writes of a large Roll are further apart. */
export function writeIntervalMs({ nodes }: RollSpec): number {
  return nodes.length * WRITE_INTERVAL_MS_PER_NODE;
}

const namesIn = memoized((spec: RollSpec) => new Set(spec.nodes.map(({ name }) => name)));

/** How long the remaining nodes take, if each takes as long as the finished ones did. */
export function remainingMs(spec: RollSpec, remaining: number, meanNodeSeconds: number): number {
  const waves = Math.ceil(remaining / (spec.parallel ?? 1));
  return waves * (meanNodeSeconds * 1000 + parseDuration(spec.delay ?? '0'));
}

function describeWork(nodes: readonly RolledNode[]): string | undefined {
  const lines = nodes.map(({ name, step, message }) => `${name} is ${step}${message ? ` (${message})` : ''}`);
  return firstFew(lines) || undefined;
}

export class RollProgress {
  /** The status as it will be stored, but for its nodes. */
  summary: Omit<RollStatus, 'nodes'>;
  private readonly nodes: Map<string, RolledNode>;
  private readonly save: (change?: undefined) => Promise<void>;
  private finished: number;

  constructor(
    /** As this object last read or wrote it. */
    private stored: Roll,
    private readonly deps: RollDeps,
    /** A write that fails aborts this, since what is remembered here is then ahead of what is stored. */
    life: AbortController,
  ) {
    const { nodes = [], ...summary } = stored.status ?? {};
    this.summary = summary;
    this.nodes = new Map(nodes.map((node) => [node.name, node]));
    this.finished = nodes.filter(isRolled).length;
    const write = (): Promise<void> =>
      this.write().catch((error: unknown) => {
        life.abort(error);
        throw error;
      });
    this.save = batched(deps.client, write, () => writeIntervalMs(this.spec));
  }

  /** With the latest spec that the watch has shown. */
  get roll(): Roll {
    const { name, uid } = this.stored.metadata;
    const cached = this.deps.rolls.get(name);
    return cached?.metadata.uid === uid ? cached : this.stored;
  }

  get spec(): RollSpec {
    return this.roll.spec;
  }

  node(name: string): RolledNode {
    return this.nodes.get(name) ?? { name, step: 'Waiting' };
  }

  begunNodes(): RolledNode[] {
    return [...this.nodes.values()];
  }

  allNodes(): RolledNode[] {
    return nodesOf({ spec: this.spec, status: { nodes: this.begunNodes() } });
  }

  isInSpec(name: string): boolean {
    return namesIn(this.spec).has(name);
  }

  /** Each of these methods resolves when its change is stored. */
  update(change: Omit<RollStatus, 'nodes'>): Promise<void> {
    this.summary = { ...this.summary, ...change };
    return this.save();
  }

  /** The node's message goes, unless the change has one. */
  record(name: string, change: Partial<RolledNode>): Promise<void> {
    this.nodes.set(name, { ...this.node(name), message: undefined, ...change });
    return this.save();
  }

  /** The node is in service, and its turn has yet to come. Its runs are still counted, since they name its Jobs. */
  reset(name: string, change: Partial<RolledNode> = {}): Promise<void> {
    this.nodes.set(name, { name, step: 'Waiting', run: this.node(name).run, ...change });
    return this.save();
  }

  finish(name: string, step: RolledNode['step'], message?: string): Promise<void> {
    const { startTime, rebooted } = this.node(name);
    const now = this.deps.client.clock.now();
    const seconds = startTime ? (now - instant(startTime)) / 1000 : 0;
    const { meanNodeSeconds: mean = seconds, lastNodeTime } = this.summary;
    this.nodes.set(name, { name, step, message, rebooted });
    const meanNodeSeconds = mean + (seconds - mean) / ++this.finished;
    const remaining = Math.max(0, this.spec.nodes.length - this.finished);
    return this.update({
      meanNodeSeconds,
      lastNodeTime: step === 'Done' ? timestamp(now) : lastNodeTime,
      estimatedEndTime: toTheSecond(now + remainingMs(this.spec, remaining, meanNodeSeconds)),
    });
  }

  private nextStatus(): RollStatus {
    const { phase, message, estimatedEndTime } = this.summary;
    const all = this.allNodes();
    return {
      ...this.summary,
      message: phase === 'Running' ? describeWork(all.filter(isUnderWay)) : message,
      progress: `${all.filter(isRolled).length}/${all.length}`,
      estimatedEndTime: isGoingOn({ status: this.summary }) ? estimatedEndTime : undefined,
      nodes: this.begunNodes(),
      revision: (this.stored.status?.revision ?? 0) + 1,
    };
  }

  /** A change of the spec is no reason to give up, and a status that an earlier coordinator wrote late is. */
  private async write(): Promise<void> {
    const { client, rolls } = this.deps;
    const before = this.stored;
    for (let base: Roll | undefined = this.roll; ; base = await client.get(ROLLS, before.metadata)) {
      if (base?.metadata.uid !== before.metadata.uid || base.status?.revision !== before.status?.revision)
        throw new Error('its status has been written by somebody else');
      const saved = await client.replace(ROLLS, { ...base, status: this.nextStatus() }, 'status').catch(ignoring(409));
      if (!saved) continue;
      this.stored = rolls.upsert(saved);
      return announce(this.deps, saved, before);
    }
  }
}
