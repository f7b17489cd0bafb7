// A command that drains several nodes tells the coordinator which are still to come. That taints them, so a pod moves once.
import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { LEAVING_SET_RENEW_MS, type LeavingNode, type LeavingSet, MAX_LEAVING_NODES } from '../../api/leaving-set.js';
import { messageOf } from '../../api/text.js';
import { timestamp } from '../../api/time.js';
import { hasStatus } from '../../kube/client.js';
import { repeatDuring } from '../../kube/clock.js';
import { LEAVING_SETS } from '../../kube/resources.js';
import type { Connection } from './connection.js';

/**
 * Keeps a LeavingSet for as long as the work runs. `remaining` gives the nodes that it has yet to drain, and the work calls
 * `update` when those have changed. Without the set the work goes on all the same.
 */
export async function withLeavingSet<T>(
  { client, terminal }: Connection,
  remaining: () => readonly LeavingNode[],
  work: (update: () => Promise<void>) => Promise<T>,
): Promise<T> {
  if (remaining().length < 2) return work(() => Promise.resolve());
  const oneAtATime = pLimit(1);
  // The set is deleted after a Ctrl-C too.
  const writer = client.until(new AbortController().signal);
  let stored: LeavingSet | undefined;
  let isForbidden = false;

  const write = async (): Promise<void> => {
    if (isForbidden || client.signal.aborted) return;
    const spec = { nodes: remaining().slice(0, MAX_LEAVING_NODES), renewTime: timestamp(client.clock.now()) };
    const metadata = { name: `command-${randomUUID().slice(0, 8)}` };
    try {
      stored = await (stored
        ? writer.patch<LeavingSet>(LEAVING_SETS, stored, { spec })
        : writer.create(LEAVING_SETS, { metadata, spec }));
    } catch (error) {
      // The next write makes a new set, and the coordinator deletes one that nobody renews.
      if (hasStatus(error, 404, 409)) stored = undefined;
      isForbidden = hasStatus(error, 403);
      if (isForbidden) terminal.warn(`a pod may be moved more than once: ${messageOf(error)}`);
    }
  };
  // A write that is still queued will include this change.
  let queued = Promise.resolve();
  const update = (): Promise<void> => (oneAtATime.pendingCount > 0 ? queued : (queued = oneAtATime(write)));

  await update();
  try {
    return await repeatDuring(client.clock, LEAVING_SET_RENEW_MS, update, work(update));
  } finally {
    await oneAtATime(() => stored && writer.delete(LEAVING_SETS, stored)).catch(() => {});
  }
}
