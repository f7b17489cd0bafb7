import { z } from 'zod';
import { rules } from './fields.js';
import type { Labels } from './object.js';

const NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
/** A CRD has no pattern for a map's keys, so the chart's selectors.yaml checks those of matchLabels. */
export const LABEL_KEY = new RegExp(`^(${DNS_LABEL}([.]${DNS_LABEL})*/)?${NAME}$`);
export const LABEL_VALUE = new RegExp(`^(${NAME})?$`);

const labelValue = z.string().max(63).regex(LABEL_VALUE);

const requirement = z
  .object({
    key: z.string().max(317).regex(LABEL_KEY).describe('The label.'),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label relates to the values.'),
    values: z.array(labelValue).max(256).optional().describe('The values, for In and NotIn.'),
  })
  .meta(
    rules([
      "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      'In and NotIn need values; Exists and DoesNotExist take none',
    ]),
  );

export const labelSelector = z.object({
  matchLabels: z.record(z.string(), labelValue).optional().describe('Labels that must all be present.'),
  matchExpressions: z.array(requirement).max(32).optional().describe('Requirements that must all hold.'),
});
export type LabelSelector = z.infer<typeof labelSelector>;

/** An empty selector matches everything. */
export function matches({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels = {}): boolean {
  // A plan calls this millions of times, so it makes no array of the labels.
  for (const key in matchLabels) if (labels[key] !== matchLabels[key]) return false;
  return matchExpressions.every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const listed = value !== undefined && values.includes(value);
    if (operator === 'In') return listed;
    if (operator === 'NotIn') return !listed;
    return operator === 'Exists' ? value !== undefined : operator === 'DoesNotExist' && value === undefined;
  });
}

/** As a list call takes it. */
export function selectorText({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(({ key, operator, values = [] }) => {
      const list = `(${values.join(',')})`;
      return { In: `${key} in ${list}`, NotIn: `${key} notin ${list}`, Exists: key, DoesNotExist: `!${key}` }[operator];
    }),
  ].join(',');
}
