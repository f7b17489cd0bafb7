// What CLUSTER NODES and INFO say. Whatever does not parse throws.
import { range } from 'es-toolkit';

export const SLOT_COUNT = 16_384;

export type SlotRange = [first: number, last: number];

/** A slot that is being moved by the old commands. Only the node's own line shows it. */
export interface SlotMarker {
  slot: number;
  isImporting: boolean;
  /** The ID of the node at the other end. */
  otherId: string;
}

export interface TableEntry {
  id: string;
  /** Set for a replica. */
  primaryId?: string;
  isMyself: boolean;
  ranges: SlotRange[];
  markers: SlotMarker[];
}

const NODE_ID = /^[0-9a-f]{40}$/;
const RANGE = /^(\d+)(?:-(\d+))?$/;
const MARKER = /^\[(\d+)-([<>])-([0-9a-f]{40})\]$/;

function parseEntry(line: string): TableEntry {
  const [id = '', , flags = '', primaryId = '', , , , , ...slots] = line.trim().split(' ');
  if (!NODE_ID.test(id) || !(primaryId === '-' || NODE_ID.test(primaryId))) throw new Error('no node ID');
  const isMyself = flags.split(',').includes('myself');
  const entry: TableEntry = {
    id,
    primaryId: primaryId === '-' ? undefined : primaryId,
    isMyself,
    ranges: [],
    markers: [],
  };
  for (const text of slots) {
    const [, slot, direction, otherId] = MARKER.exec(text) ?? [];
    const [, first, last = first] = RANGE.exec(text) ?? [];
    const isAscending = Number(first) > (entry.ranges.at(-1)?.[1] ?? -1) && Number(first) <= Number(last);
    if (otherId) entry.markers.push({ slot: Number(slot), isImporting: direction === '<', otherId });
    else if (isAscending && Number(last) < SLOT_COUNT) entry.ranges.push([Number(first), Number(last)]);
    else throw new Error('no slot');
  }
  return entry;
}

/** A node in a handshake has a random ID until it has answered, and is left out. */
export function parseNodeTable(reply: unknown): TableEntry[] {
  const lines = String(reply).trim().split('\n');
  return lines.filter((line) => !line.split(' ')[2]?.includes('handshake')).map(parseEntry);
}

export function slotsIn(ranges: readonly SlotRange[]): number[] {
  return ranges.flatMap(([first, last]) => range(first, last + 1));
}

export function rangesOf(slots: readonly number[]): SlotRange[] {
  const ranges: SlotRange[] = [];
  for (const slot of slots.toSorted((a, b) => a - b)) {
    const latest = ranges.at(-1);
    if (latest?.[1] === slot - 1) latest[1] = slot;
    else ranges.push([slot, slot]);
  }
  return ranges;
}

export interface Info {
  /** The bytes that count toward `maxmemory`. */
  usedBytes: number;
  /** Those of them that are keys and values. */
  dataBytes: number;
  /** 0 if there is no limit. */
  maxBytes: number;
  /** For a replica: it has finished its first sync, and is connected. */
  isInSync: boolean;
  offset: number;
}

export function parseInfo(reply: unknown): Info {
  const text = String(reply);
  const numberOf = (field: string): number => {
    const digits = new RegExp(`^${field}:(\\d+)`, 'm').exec(text)?.[1];
    if (digits === undefined) throw new Error(`no ${field}`);
    return Number(digits);
  };
  return {
    usedBytes: numberOf('used_memory') - numberOf('mem_not_counted_for_evict'),
    dataBytes: numberOf('used_memory_dataset'),
    maxBytes: numberOf('maxmemory'),
    isInSync: /^master_link_status:up/m.test(text),
    offset: numberOf('master_repl_offset'),
  };
}

/** The numbers of the databases that hold keys, from INFO. Since Valkey 9 a cluster can have more than one. */
export function databasesIn(reply: unknown): string[] {
  return [...String(reply).matchAll(/^db(\d+):/gm)].map(([, number]) => number as string);
}
