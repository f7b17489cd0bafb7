// Finds room for the slots of the leaving primaries. A server that is short of memory would accept them, and evict other keys.
import { chunk, sum, sumBy } from 'es-toolkit';
import prettyBytes from 'pretty-bytes';
import { blocked, type Blocker } from '../../../api/blocker.js';
import { thousandthsOf } from '../../../api/quantity.js';
import type { Clock } from '../../../kube/clock.js';
import { subjectOf } from '../../../kube/members.js';
import { RecentReads } from '../../../kube/recent-reads.js';
import type { Node } from './cluster.js';
import type { LeavingGroup } from './condition.js';
import { type Connection, LONG_CALL } from './connection.js';
import type { Move } from './key-migration.js';
import { placeSlots, type SizedSlot } from './placement.js';
import { databasesIn } from './replies.js';

/** The rest is for buffers, and for what clients write meanwhile. */
const USABLE_SHARE = 0.9;
const SAMPLED_KEYS_PER_SLOT = 200;
const SLOTS_PER_CALL = 32;
/** For its entries in the server's tables, which double as they grow. */
const OVERHEAD_BYTES_PER_KEY = 48;
const MEASURE_EVERY_MS = 60_000;

interface Sizes {
  bytesBySlot: Map<number, number>;
  /** What any target must keep free: the data that the samples have missed could be in any slot, and a key that arrives is held twice. */
  reserveBytes: number;
}

function freeBytesOf({ info, peer }: Node, port: number): number {
  const containers = peer.pod?.spec?.containers ?? [];
  const server =
    containers.find(({ ports }) => ports?.some(({ containerPort }) => containerPort === port)) ?? containers[0];
  const limit = server?.resources?.limits?.memory;
  const maxBytes = Math.min(info.maxBytes || Infinity, limit ? thousandthsOf(limit) / 1000 : Infinity);
  return maxBytes * USABLE_SHARE - info.usedBytes;
}

async function measure(connection: Connection, { slots, info }: Node, signal: AbortSignal): Promise<Sizes> {
  const bytesBySlot = new Map<number, number>();
  let [explained, largest] = [0, 0];
  const [keyspace] = await connection.read([['INFO', 'keyspace']]);
  for (const database of databasesIn(keyspace)) {
    await connection.read([['SELECT', database]]);
    for (const some of chunk(slots, SLOTS_PER_CALL)) {
      signal.throwIfAborted();
      const counts = await connection.read(some.map((slot) => ['CLUSTER', 'COUNTKEYSINSLOT', String(slot)]));
      const listing = some.map((slot) => ['CLUSTER', 'GETKEYSINSLOT', String(slot), String(SAMPLED_KEYS_PER_SLOT)]);
      const samples = (await connection.read(listing, LONG_CALL)) as Buffer[][];
      const usages = await connection.read(
        samples.flat().map((key) => ['MEMORY', 'USAGE', key]),
        LONG_CALL,
      );
      for (const [index, slot] of some.entries()) {
        const sampled = usages.splice(0, samples[index]?.length).map(Number);
        const keys = Number(counts[index]);
        const bytes = sampled.length > 0 ? (sum(sampled) / sampled.length) * keys : 0;
        bytesBySlot.set(slot, (bytesBySlot.get(slot) ?? 0) + bytes + keys * OVERHEAD_BYTES_PER_KEY);
        explained += bytes;
        largest = Math.max(largest, ...sampled);
      }
    }
  }
  return { bytesBySlot, reserveBytes: Math.max(0, info.dataBytes - explained) + largest };
}

/** Plans for the whole group, so that no slot moves unless all of them fit. */
export class MovePlanner {
  private readonly sizes: RecentReads<Sizes>;

  constructor(
    clock: Clock,
    private readonly signal: AbortSignal,
  ) {
    this.sizes = new RecentReads(clock, MEASURE_EVERY_MS);
  }

  /** Some of this source's slots and their target, or why there is no room. */
  async nextMove(group: LeavingGroup, source: Node): Promise<Move | Blocker> {
    const { sources, cluster } = group;
    // A replica gets all that its primary does.
    const targets = group.stayingPrimaries.map((node) => {
      const free = [node, ...group.stayingReplicasOf(node)].map((each) => freeBytesOf(each, cluster.connector.port));
      return { node, slots: node.slots.length, freeBytes: Math.max(0, Math.min(...free)) };
    });
    const neededBytes = sumBy(sources, ({ info }) => info.dataBytes);
    const freeBytes = sumBy(targets, (target) => target.freeBytes);
    // Measuring costs the source time, and is not needed if any one target could take everything twice.
    const isRoomy = targets.every((target) => target.freeBytes >= 2 * sumBy(sources, ({ info }) => info.usedBytes));

    if (neededBytes <= freeBytes) {
      const slots: SizedSlot[] = [];
      for (const node of new Set([source, ...sources])) {
        const sizes = isRoomy ? undefined : await this.sizesOf(group, node);
        for (const slot of node.slots) slots.push({ slot, bytes: sizes?.bytesBySlot.get(slot) ?? 0 });
        for (const target of targets) target.freeBytes -= sizes?.reserveBytes ?? 0;
      }
      const own = new Set(source.slots);
      for (const [{ node: target }, placed] of placeSlots(slots, targets) ?? []) {
        if (placed.some((slot) => own.has(slot)))
          return { source, target, slots: placed.filter((slot) => own.has(slot)) };
      }
    }
    const [needed, free] = [neededBytes, freeBytes].map((bytes) =>
      prettyBytes(bytes, { binary: true, maximumFractionDigits: 0, locale: 'en' }),
    );
    const message = `The primaries that stay have ${free} to spare, and the slots that must move, with ${needed} of data, do not fit into that. Raise maxmemory and the memory limit, or delete keys.`;
    return blocked(subjectOf(source.peer), 'NotEnoughMemory', message);
  }

  private sizesOf({ cluster }: LeavingGroup, node: Node): Promise<Sizes> {
    return this.sizes.get(node.id, false, () =>
      cluster.connector.use(node.peer, (connection) => measure(connection, node, this.signal)),
    );
  }
}
