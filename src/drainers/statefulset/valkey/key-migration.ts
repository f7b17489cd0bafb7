// Moves slots by the commands that every version has. The values go from server to server: draingate sees only the names of one batch.
// A Lua script could keep the names on the server too, but SLOWLOG would show the password among its arguments. It hides that of MIGRATE.
import { requireIp } from '../peers.js';
import type { Cluster, Node } from './cluster.js';
import { type Connection, type Connector, ignoringRefusal, LONG_CALL } from './connection.js';
import { databasesIn } from './replies.js';
import type { Command } from './socket.js';

/** A batch is always finished, also past a deadline, and its clients are redirected meanwhile. So it is kept short. */
const SLOTS_PER_BATCH = 512;
const KEYS_PER_BATCH = 25_000;
const KEYS_PER_CALL = 100;
/** The source serves nobody while it waits for the target. Both calls together wait less than the default cluster-node-timeout. */
const MIGRATE_TIMEOUT_MS = 7000;
const MIGRATES_IN_FLIGHT = 2;

export interface Move {
  source: Node;
  target: Node;
  slots: number[];
}

function setSlots(slots: readonly number[], state: string, { id }: Node): Command[] {
  return slots.map((slot) => ['CLUSTER', 'SETSLOT', String(slot), state, id]);
}

/** The first few of its slots. */
export async function firstBatchOf(connector: Connector, move: Move): Promise<Move> {
  const slots = move.slots.slice(0, SLOTS_PER_BATCH);
  const counting = slots.map((slot) => ['CLUSTER', 'COUNTKEYSINSLOT', String(slot)]);
  const counts = await connector.use(move.source.peer, (connection) => connection.read(counting));
  let keys = 0;
  const last = counts.findIndex((count) => (keys += Number(count)) >= KEYS_PER_BATCH);
  return { ...move, slots: last < 0 ? slots : slots.slice(0, last + 1) };
}

/** A slot that is migrating gets no new key on its source, so once it is empty there it stays so. */
async function moveKeys(
  { port, access }: Connector,
  from: Connection,
  target: Node,
  slots: readonly number[],
): Promise<void> {
  const login = access.password === undefined ? [] : ['AUTH2', access.username ?? 'default', access.password];
  const [keyspace] = await from.read([['INFO', 'keyspace']]);
  for (const database of databasesIn(keyspace)) {
    await from.read([['SELECT', database]]);
    // A key is on both only after an interrupted call, and then clients have gone on using the source's.
    const migrate = [
      'MIGRATE',
      requireIp(target.peer),
      String(port),
      '',
      database,
      String(MIGRATE_TIMEOUT_MS),
      'REPLACE',
      ...login,
    ];
    for (let left = slots; left.length > 0;) {
      const listing = left.map((slot) => ['CLUSTER', 'GETKEYSINSLOT', String(slot), String(KEYS_PER_CALL)]);
      const keysBySlot = (await from.read(listing, LONG_CALL)) as Buffer[][];
      const waiting = keysBySlot.filter((keys) => keys.length > 0);
      const sendInTurn = async (): Promise<void> => {
        for (let keys; (keys = waiting.shift());) await from.write([[...migrate, 'KEYS', ...keys]]);
      };
      // After a failure no further call is sent.
      await Promise.all(Array.from({ length: MIGRATES_IN_FLIGHT }, sendInTurn)).finally(() => waiting.splice(0));
      left = left.filter((_, index) => keysBySlot[index]?.length);
    }
  }
}

/**
 * Moves the slots, from whatever step an earlier try had reached. An open slot is never closed in any other way:
 * SETSLOT STABLE would lose the keys that have moved.
 */
export async function moveSlots(cluster: Cluster, { source, target, slots }: Move): Promise<void> {
  const { connector } = cluster;
  const handedOver = new Set(target.slots);
  const toEmpty = slots.filter((slot) => !handedOver.has(slot));
  await connector.use(source.peer, (from) =>
    connector.use(target.peer, async (to) => {
      await to.write(setSlots(toEmpty, 'IMPORTING', source));
      await from.write(setSlots(toEmpty, 'MIGRATING', target));
      await moveKeys(connector, from, target, toEmpty);
      // This fails on a source that has become a replica meanwhile, whose slots may only look empty.
      await from.write(setSlots(toEmpty.slice(0, 1), 'MIGRATING', target));
      await to.write(setSlots(slots, 'NODE', target));
      await from.write(setSlots(slots, 'NODE', target));
    }),
  );
  // The rest would hear of it by gossip, only later.
  const others = cluster.nodes.filter((node) => node.slots.length > 0 && node !== source && node !== target);
  await Promise.all(
    others.map(({ peer }) => connector.write(peer, setSlots(slots, 'NODE', target)).catch(ignoringRefusal)),
  );
}
