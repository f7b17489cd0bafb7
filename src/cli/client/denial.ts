// What the gate's answer tells a command.
import { PROOFS_ARE_VALID } from '../../admission/messages.js';
import { messageOf } from '../../api/text.js';
import { ApiError, type Status } from '../../kube/client.js';
import type { Reply } from '../../kube/transport.js';
import { EXIT, Stop } from '../terminal/exit.js';

export class Undecided extends Error {}

/** The messages of the causes that have one of these reasons. */
function causesOf({ body }: Reply, ...reasons: string[]): string[] {
  const causes = (body as Status | null)?.details?.causes ?? [];
  return causes.flatMap(({ reason = '', message = '' }) => (reasons.includes(reason) ? message : []));
}

/** The Drains that a denial waits for; none for any other refusal, such as RBAC's. */
export function drainsAwaited(reply: Reply): string[] {
  return reply.status === 403 ? causesOf(reply, 'Drain') : [];
}

/** Whether a dry run has passed because the gate found its proofs valid. It also passes a gate that is not there. */
export function hasValidProofs({ warning }: Reply): boolean {
  return warning?.includes(`"${PROOFS_ARE_VALID}`) ?? false;
}

/** Whether the webhook could reach no verdict, which is retried like any other outage. */
export function isUndecided(reply: Reply): boolean {
  return causesOf(reply, 'Undecided').length > 0;
}

/** The Drains to wait for before the next try. Throws if waiting would not help. */
export function awaitedAfter(reply: Reply): string[] {
  const message = messageOf(new ApiError(reply));
  if (isUndecided(reply)) throw new Undecided(message);
  if (causesOf(reply, 'RemovalRule', 'Paused', 'Roll', 'LocalData').length > 0)
    throw new Stop(EXIT.blocked, message.replace(/^admission webhook .*? denied the request: /, ''));
  const awaited = drainsAwaited(reply);
  if (awaited.length === 0 && reply.status !== 409) throw new ApiError(reply);
  return awaited;
}
