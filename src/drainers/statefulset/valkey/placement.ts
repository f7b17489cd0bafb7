// Which staying primary takes which slot, as a pure function.
import { maxBy, minBy, partition, sumBy } from 'es-toolkit';
import { getOrInsert } from '../../../api/map.js';

export interface SizedSlot {
  slot: number;
  bytes: number;
}

export interface Capacity {
  /** How many it serves now. */
  slots: number;
  freeBytes: number;
}

/** A slot with more than this share of the data is placed first, while there is still room for it. */
const LARGE_SHARE = 0.01;

/** The slots for each target: runs of neighbours that even out the counts, as far as memory allows. Nothing if they do not fit. */
export function placeSlots<Target extends Capacity>(
  slots: readonly SizedSlot[],
  targets: readonly Target[],
): Map<Target, number[]> | undefined {
  const shares = targets.map((target) => ({ target, wanted: 0, freeBytes: target.freeBytes }));
  for (let left = slots.length; left > 0; left--) {
    const smallest = minBy(shares, ({ target, wanted }) => target.slots + wanted);
    if (smallest) smallest.wanted++;
  }

  const total = sumBy(slots, ({ bytes }) => bytes);
  const [large, small] = partition(slots, ({ bytes }) => bytes > total * LARGE_SHARE);
  const placed = new Map<Target, number[]>();
  for (const { slot, bytes } of [...large.sort((a, b) => b.bytes - a.bytes), ...small]) {
    const share =
      shares.find(({ wanted, freeBytes }) => wanted > 0 && freeBytes >= bytes) ??
      maxBy(shares, ({ freeBytes }) => freeBytes);
    if (!share || share.freeBytes < bytes) return undefined;
    share.wanted--;
    share.freeBytes -= bytes;
    getOrInsert(placed, share.target, () => []).push(slot);
  }
  return placed;
}
