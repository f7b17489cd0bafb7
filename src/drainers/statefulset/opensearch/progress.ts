import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import { blocked, type Blocker } from '../../../api/blocker.js';
import { largeRecord } from '../../../api/json.js';
import { count } from '../../../api/text.js';
import type { Clock } from '../../../kube/clock.js';
import { RecentReads } from '../../../kube/recent-reads.js';
import type { Progress } from '../../drainer.js';
import { nodeOf } from './condition.js';
import { isExcluded } from './exclusion-list.js';
import { explainStuck } from './explanation.js';
import { type Member, subjectOf } from '../../../kube/members.js';
import type { ClusterNode, View } from './view.js';

/** How often sizes and allocation explanations are read again. They cost the cluster more than a poll does. */
const DETAILS_REFRESH_MS = 10_000;

const storeReply = z.object({
  nodes: largeRecord(z.object({ indices: z.object({ store: z.object({ size_in_bytes: z.number() }) }) })),
});

async function readSize({ connection }: View, { id }: ClusterNode): Promise<string | undefined> {
  const path = `/_nodes/${id}/stats/indices/store?filter_path=nodes.*.indices.store.size_in_bytes`;
  const store = (await connection.call('GET', path, storeReply)).nodes[id]?.indices.store;
  return store && prettyBytes(store.size_in_bytes, { binary: true, maximumFractionDigits: 1, locale: 'en' });
}

/** Describes one member's progress. The size and the explanation are only for display, so a failed read is ignored. */
export class ProgressReporter {
  private readonly details: RecentReads<[size?: string, stuck?: string]>;

  constructor(clock: Clock) {
    this.details = new RecentReads(clock, DETAILS_REFRESH_MS, 1);
  }

  async describe(view: View, member: Member, blockers: Blocker[]): Promise<Progress> {
    const node = nodeOf(view, member.name);
    if (!node?.shards.length) return { message: node ? 'no shards left' : 'absent from the cluster', blockers };

    const notMoving = isExcluded(view.lists, node.id) && !node.shards.some(({ moving }) => moving);
    const [size, stuck] = await this.details.get(`${node.shards.length} ${notMoving}`, false, () =>
      Promise.all([
        readSize(view, node).catch(() => undefined),
        notMoving ? explainStuck(view.connection, node, 1).catch(() => undefined) : undefined,
      ]),
    );
    const message = `${count(node.shards.length, 'shard')}${size ? ` (${size})` : ''} left`;
    if (!stuck) return { message, blockers };
    const others = blockers.filter(({ reason }) => reason !== 'DataRemaining');
    return { message, blockers: [blocked(subjectOf(member), 'ShardsCannotMove', stuck), ...others] };
  }
}
