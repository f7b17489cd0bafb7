import { maxBy } from 'es-toolkit';
import { z } from 'zod';
import { rules, time } from './fields.js';
import type { KubeObject, Labels } from './object.js';
import { labelSelector, matches } from './selector.js';
import { plain } from './text.js';
import { instant, isValidTime } from './time.js';

export const pauseSpec = z
  .object({
    reason: z.string().min(1).max(256).describe('Why. Every refusal quotes it.'),
    from: time.optional().describe('When it begins. Default: at once.'),
    until: time.optional().describe('When it ends. Default: when it is deleted.'),
    nodeSelector: labelSelector.optional().describe('The nodes that it is about. Default: all, and all members.'),
  })
  .meta(rules(['!has(self.from) || !has(self.until) || self.from < self.until', 'until must be later than from']));

export interface DrainPause extends KubeObject {
  spec: z.infer<typeof pauseSpec>;
}

/** A time that the API server takes and JavaScript cannot read must not cut a pause short. */
export function periodOf({ metadata, spec: { from, until } }: DrainPause): { from: number; until: number } {
  return {
    from: Math.max(instant(metadata.creationTimestamp), from && isValidTime(from) ? instant(from) : 0),
    until: until && isValidTime(until) ? instant(until) : Infinity,
  };
}

/** One with no start of its own is in force whatever this clock says of its creation. */
export function isInForce(pause: DrainPause, now: number): boolean {
  const { from } = pause.spec;
  const hasBegun = !from || !isValidTime(from) || instant(from) <= now;
  return hasBegun && now < periodOf(pause).until;
}

/**
 * Of these pauses, the one that holds a target for longest. A member has no labels, and only a pause of everything holds
 * it. A node whose labels are unknown may be any.
 */
export function pauseOf(
  inForce: readonly DrainPause[],
  labels: Labels | 'Unknown' | undefined,
): DrainPause | undefined {
  const covers = ({ spec: { nodeSelector } }: DrainPause): boolean =>
    !nodeSelector || labels === 'Unknown' || (labels !== undefined && matches(nodeSelector, labels));
  return maxBy(inForce.filter(covers), (pause) => periodOf(pause).until);
}

/** Such as "paused until 2030-01-01T06:00:00Z by DrainPause freeze: the sale". */
export function describePause(pause: DrainPause): string {
  const { metadata, spec } = pause;
  const end = periodOf(pause).until < Infinity ? `until ${spec.until}` : 'with no end set';
  return plain(`paused ${end} by DrainPause ${metadata.name}: ${spec.reason.replace(/\.$/, '')}`);
}
