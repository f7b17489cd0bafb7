// What the causes in the gate's denial tell a command.
import { messageOf } from '../../api/text.js';
import { ApiError, type Status } from '../../kube/client.js';
import type { Reply } from '../../kube/transport.js';
import { EXIT, Stop } from './exit.js';

export class Undecided extends Error {}

/** The Drains that a denial waits for; none for any other refusal, such as RBAC's. */
export function drainsAwaited({ status, body }: Reply): string[] {
  const causes = status === 403 ? ((body as Status | null)?.details?.causes ?? []) : [];
  return causes.flatMap(({ reason, message }) => (reason === 'Drain' && message ? [message] : []));
}

function isRefusedByPolicy({ body }: Reply): boolean {
  return (
    (body as Status | null)?.details?.causes?.some(({ reason }) => reason === 'RemovalRule' || reason === 'Paused') ??
    false
  );
}

/** Whether the webhook could reach no verdict, which is retried like any other outage. */
export function isUndecided({ body }: Reply): boolean {
  return (body as Status | null)?.details?.causes?.some(({ reason }) => reason === 'Undecided') ?? false;
}

/** The Drains to wait for before the next try. Throws if waiting would not help. */
export function awaitedAfter(reply: Reply): string[] {
  const message = messageOf(new ApiError(reply));
  if (isUndecided(reply)) throw new Undecided(message);
  if (isRefusedByPolicy(reply))
    throw new Stop(EXIT.blocked, message.replace(/^admission webhook .*? denied the request: /, ''));
  const awaited = drainsAwaited(reply);
  if (awaited.length === 0 && reply.status !== 409) throw new ApiError(reply);
  return awaited;
}
