import { z } from 'zod';
import { blocker, type Subject } from './blocker.js';
import { plain } from './text.js';

export const WARNING_REASONS = [
  'NodeBound',
  'NoRoom',
  'Downtime',
  'JobFails',
  'NotSafeToEvict',
  'InvalidNotice',
  'EmptyDir',
] as const;
export type WarningReason = (typeof WARNING_REASONS)[number];

const MAX_WARNINGS = 50;

/** Harm that evicting a pod may do. It does not hold the drain. */
export const warning = blocker.pick({ namespace: true, name: true, uid: true }).extend({
  kind: z.string().describe('What is harmed: Pod.'),
  reason: z.string().describe('NoRoom, NodeBound, Downtime, JobFails, NotSafeToEvict or InvalidNotice. An open set.'),
  message: z.string().describe('What would be lost.'),
});
export type Warning = z.infer<typeof warning>;

export function warned(subject: Subject, reason: WarningReason, message: string): Warning {
  return { ...subject, reason, message: plain(message) };
}

export function summarizeWarnings(all: readonly Warning[]): { warnings?: Warning[]; moreWarnings?: number } {
  const rank = ({ reason }: Warning): number => WARNING_REASONS.indexOf(reason as WarningReason);
  return {
    warnings: all.length > 0 ? all.toSorted((a, b) => rank(a) - rank(b)).slice(0, MAX_WARNINGS) : undefined,
    moreWarnings: all.length > MAX_WARNINGS ? all.length - MAX_WARNINGS : undefined,
  };
}
