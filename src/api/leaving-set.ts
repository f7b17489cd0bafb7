import { z } from 'zod';
import { objectName, time } from './fields.js';
import type { KubeObject } from './object.js';
import { clusterRef } from './target.js';

/** As many as a cluster can have. The nodes of a longer list are named as the earlier ones go. */
export const MAX_LEAVING_NODES = 5000;
/** The command renews its set this often, and the coordinator deletes one that has missed three renewals. */
export const LEAVING_SET_RENEW_MS = 15_000;

const leavingNode = z.object({
  name: objectName.describe("The Node's name."),
  cluster: clusterRef.optional().describe('Its cluster, if that is another one.'),
});
export type LeavingNode = z.infer<typeof leavingNode>;

export const leavingSetSpec = z.object({
  nodes: z.array(leavingNode).max(MAX_LEAVING_NODES).describe('The nodes that the command has yet to drain.'),
  renewTime: time.describe('Changes every 15 seconds while the command runs.'),
});

export interface LeavingSet extends KubeObject {
  spec: z.infer<typeof leavingSetSpec>;
}
