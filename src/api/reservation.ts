// The one object through which all replicas keep the removal rules. Every write of it is guarded by its resourceVersion.
import { z } from 'zod';
import { time } from './fields.js';
import type { KubeObject } from './object.js';
import { machineRef } from './request.js';
import { clusterRef, type Target } from './target.js';

export const RESERVATION_SET_NAME = 'default';
/** Of removals under way, and of an autoscaler's refusals. These bounds keep the object within etcd's limit on size. */
export const MAX_RESERVATIONS = 2000;
/** Of the entries for nodes that have gone. Beyond it they are merged. */
export const MAX_PAST_REMOVALS = 500;

const node = z.object({
  name: z.string().describe("The Node's name."),
  uid: z.string().describe('Its UID.'),
  cluster: clusterRef.optional().describe('Its cluster, if that is another one.'),
  user: z.string().describe('Who asked to remove it.'),
});

const reservation = node.extend({
  time: time.describe('When it was reserved.'),
  afterSequence: z.int().describe('The highest sequence number of any Drain then. Only a later undo ends it.'),
  rules: z.array(z.string()).optional().describe('The rules whose maxRemovals it counts against.'),
  periods: z
    .array(z.object({ rule: z.string().describe('Its name.'), per: z.string().describe('Its longest period so far.') }))
    .optional()
    .describe('How long it is kept for each of those rules, whatever becomes of the rule.'),
  count: z.int().optional().describe('How many past removals it stands for, if earlier ones were merged into it.'),
  machine: machineRef.optional().describe('Its Machine.'),
  allowed: z.string().optional().describe('The step that has been allowed, such as "UPDATE MachineDeployment".'),
  idleTime: time.optional().describe('Since when no drain or removal has been under way.'),
  goneTime: time.optional().describe('When the Node was found gone.'),
});
export type Reservation = z.infer<typeof reservation>;

const refusal = node.extend({ groups: z.array(z.string()).describe("That user's groups.") });
export type AutoscalerRefusal = z.infer<typeof refusal>;

export const reservationSpec = z.object({
  reservations: z.array(reservation).optional().describe('The nodes whose removal has begun. They count as gone.'),
  autoscalerRefusals: z
    .array(refusal)
    .optional()
    .describe('The nodes that an autoscaler was refused, and is told to leave alone until it would be allowed.'),
});
export type Reservations = Required<z.infer<typeof reservationSpec>>;

export interface ReservationSet extends KubeObject {
  spec?: Partial<Reservations>;
}

export function contentOf(set: ReservationSet | undefined): Reservations {
  return { reservations: [], autoscalerRefusals: [], ...set?.spec };
}

export function countOf(reservations: readonly Reservation[]): number {
  return reservations.reduce((sum, { count = 1 }) => sum + count, 0);
}

export function nodeTargetOf({ name, cluster }: Reservation | AutoscalerRefusal): Target {
  return { kind: 'Node', name, cluster };
}
