import { z } from 'zod';
import { largeArray } from '../api/json.js';
import type { Verdict } from '../audit/trail.js';
import { type Removal, reviewedObject } from '../requests/removal.js';
import { type Route, routeOf } from '../requests/routes.js';

const text = z.string().max(1024);

const review = z.object({
  apiVersion: z.literal('admission.k8s.io/v1'),
  kind: z.literal('AdmissionReview'),
  request: z.object({
    uid: text.min(1),
    operation: text,
    resource: z.object({ group: text.default(''), version: text.regex(/^v[0-9a-z]+$/), resource: text }),
    subResource: text.optional(),
    namespace: text.optional(),
    name: text.optional(),
    userInfo: z.object({ username: z.string().default(''), groups: largeArray(z.string()).nullish() }),
    dryRun: z.boolean().nullish(),
    object: reviewedObject.nullish(),
    oldObject: reviewedObject.nullish(),
    options: z.object({ propagationPolicy: text.optional(), orphanDependents: z.boolean().optional() }).nullish(),
  }),
});

export type Review = { id: string; removal: Removal; route?: Route };

/** Returns an error message if the body is not an AdmissionReview. A review that lacks a needed field has no route. */
export function decodeReview(body: unknown): Review | string {
  const parsed = review.safeParse(body);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    return `not an admission.k8s.io/v1 AdmissionReview: ${issue?.path.join('.') || 'the body'}: ${issue?.message}`;
  }
  const { request } = parsed.data;
  const { operation, resource, subResource: subresource, object, oldObject } = request;
  const route = routeOf({ operation, ...resource, subresource });
  const removal: Removal = {
    operation: operation as Removal['operation'],
    ...resource,
    subresource,
    kind: route?.kind ?? 'Unknown',
    namespace: request.namespace || undefined,
    // A DELETE by collection names its items only in oldObject.
    name: oldObject?.metadata.name ?? (request.name || object?.metadata.name) ?? '',
    uid: oldObject?.metadata.uid,
    user: request.userInfo.username,
    groups: request.userInfo.groups ?? [],
    // kubectl asks for a dry-run eviction in the body, which the review's own flag does not reflect.
    dryRun: request.dryRun === true || Boolean(object?.deleteOptions?.dryRun?.length),
    object: object ?? undefined,
    oldObject: oldObject ?? undefined,
    options: request.options ?? undefined,
  };
  const lacksObject = operation !== 'DELETE' && !object;
  const lacksUid = operation !== 'CREATE' && !removal.uid;
  const isComplete = removal.name !== '' && !lacksObject && !lacksUid;
  return route && isComplete ? { id: request.uid, removal, route } : { id: request.uid, removal };
}

export const MAX_CAUSES = 100;
const UNDECIDED = ['Error', 'NotReady', 'NoLongerWanted'];
/** The API server cuts a warning beyond this. */
const MAX_WARNING_LENGTH = 256;

/**
 * A denial is 403, with no Retry-After: client-go would block through ten retries, 404 reads as success, and 409 or
 * 422 makes `kubectl apply --force` delete the object. Whoever evicts expects 429, and retries it.
 */
export function encodeReview(
  { id, route }: Review,
  { verdict, reason, message, warns, refusedBy, drains = [] }: Verdict,
): object {
  const shown = drains.slice(0, MAX_CAUSES);
  const refusal = route?.refusesWith429 ? { code: 429, reason: 'TooManyRequests' } : { code: 403, reason: 'Forbidden' };
  // A program reads these to learn which Drains to follow, which rule, pause or claim refuses, or that no verdict could be reached this time.
  const causes = [
    ...(UNDECIDED.includes(reason) ? [{ reason: 'Undecided', message: reason }] : []),
    ...(refusedBy ? [{ reason, message: refusedBy }] : []),
    ...shown.map((name) => ({ reason: 'Drain', message: name })),
  ];
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: {
      uid: id,
      allowed: verdict !== 'Denied',
      status: verdict === 'Denied' ? { status: 'Failure', ...refusal, message, details: { causes } } : undefined,
      warnings: verdict === 'WouldDeny' || warns ? [message.slice(0, MAX_WARNING_LENGTH)] : undefined,
      auditAnnotations: { verdict, reason, drains: shown.join(',') || undefined },
    },
  };
}
