import { z } from 'zod';
import { DURATION_PATTERN, MAX_DURATION_LENGTH } from './time.js';

/** Schema metadata for checks that the API server runs, each a CEL rule with the message for its failure. */
export function rules(...checks: [rule: string, message: string][]): Record<string, unknown> {
  return { 'x-kubernetes-validations': checks.map(([rule, message]) => ({ rule, message })) };
}

export const duration = z
  .string()
  .max(MAX_DURATION_LENGTH)
  .meta(
    rules([
      `self.matches('${DURATION_PATTERN}') && duration(self) > duration('0s')`,
      'must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)',
    ]),
  );

export const time = z.string().meta({ format: 'date-time' });

export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

export const namespaceName = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

export const onTimeout = z.enum(['Fail', 'Proceed', 'Force']);
export type OnTimeout = z.infer<typeof onTimeout>;

export const noRoom = z.enum(['Warn', 'Pace']);
export type NoRoom = z.infer<typeof noRoom>;

const condition = z.object({
  type: z.string().describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('The cause, in one word.'),
  message: z.string().describe('The cause, for a person.'),
  observedGeneration: z.int().optional().describe('The generation of the spec that it was computed from.'),
  lastTransitionTime: time.describe('When the status last changed.'),
});
export type Condition = z.infer<typeof condition>;

export const conditions = z
  .array(condition)
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

/** A condition keeps its earlier transition time for as long as its status stays the same. */
export function withTransitionTime(
  next: Omit<Condition, 'lastTransitionTime'>,
  before: Condition[] = [],
  now: string,
): Condition {
  const same = before.find(({ type, status }) => type === next.type && status === next.status);
  return { ...next, lastTransitionTime: same?.lastTransitionTime ?? now };
}
