import { isDeepStrictEqual } from 'node:util';
import { instant } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import { CHECKPOINT, noteAt } from '../records/notes.js';
import { putServerState } from '../records/store.js';

const NAME = 'checkpoint';
/** It is written whole, so a larger cluster's is written less often. */
const SAVE_AFTER_MS_PER_NODE = 20;

/** By UID. */
export type NodeNames = ReadonlyMap<string, string>;

/** The Nodes as a coordinator last saw them. It is an AuditRecord, so that it outlives an uninstall as they do. */
export class Checkpoint {
  private saved?: { nodes: NodeNames; at: number };

  async read(client: KubeClient): Promise<{ nodes: NodeNames; time: number } | undefined> {
    const { spec } = (await client.get(AUDIT_RECORDS, { name: NAME })) ?? {};
    const entries = spec?.nodes?.map((node) => node.split(' ').reverse() as [string, string]);
    return spec && { nodes: new Map(entries), time: instant(spec.lastTime) };
  }

  async saveIfDue(client: KubeClient, nodes: NodeNames): Promise<void> {
    const isDue = client.clock.monotonic() - (this.saved?.at ?? -Infinity) >= nodes.size * SAVE_AFTER_MS_PER_NODE;
    if (isDue && !isDeepStrictEqual(nodes, this.saved?.nodes)) await this.save(client, nodes);
  }

  async save(client: KubeClient, nodes: NodeNames): Promise<void> {
    const message = 'the Nodes as last seen, to tell which go while no server runs';
    const note = { action: CHECKPOINT, message, nodes: [...nodes].map(([uid, name]) => `${name} ${uid}`) };
    await putServerState(client, { name: NAME }, noteAt(client.clock.now(), note));
    this.saved = { nodes, at: client.clock.monotonic() };
  }
}
