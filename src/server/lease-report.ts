// People may not read the webhook configuration, and a cluster may have no DrainPolicy to carry a condition. So the
// coordinator tells `status` what it sees on its Lease, with each renewal. The Lease then also shows how old that is.
import { z } from 'zod';
import { GROUP } from '../api/names.js';
import { readAnnotation } from '../api/object.js';
import { webhookState } from '../audit/enforcement.js';
import type { Lease } from '../kube/lease.js';

const REPORT_ANNOTATION = `${GROUP}/report`;

const leaseReport = z.object({
  /** The server's flag --mode. */
  mode: z.enum(['Enforce', 'Audit']),
  webhook: webhookState.optional(),
  /** Why the coordinator's own replica gives no verdicts, if it gives none. */
  unready: z.string().optional(),
});
export type LeaseReport = z.infer<typeof leaseReport>;

export function reportAnnotations(report: LeaseReport): Record<string, string> {
  return { [REPORT_ANNOTATION]: JSON.stringify(report) };
}

/** Nothing if there is none, or it is damaged. */
export function reportOn(lease: Lease | undefined): LeaseReport | undefined {
  return lease && readAnnotation(lease, REPORT_ANNOTATION, leaseReport);
}
