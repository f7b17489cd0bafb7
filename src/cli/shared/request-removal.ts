// What `delete` and `scale` share: repeat a request that draingate denies until its drains have finished.
import { MAX_CAUSES } from '../../admission/review.js';
import { type Drain, isDrained } from '../../api/drain.js';
import { isTerminating } from '../../api/object.js';
import { messageOf } from '../../api/text.js';
import { ApiError, type Status } from '../../kube/client.js';
import type { Reply } from '../../kube/transport.js';
import type { Connection } from './connection.js';
import { DrainFirst } from './drain-first.js';
import { summary, viewsOf } from './drain-view.js';
import { EXIT, Stop } from './exit.js';
import { blockedBy, Follower } from './follower.js';
import type { Found } from './locate.js';
import type { RequestResult } from './results.js';

const RETRY_INTERVAL_MS = 2000;
/** How long a request is repeated while it gets no verdict. */
const MAX_OUTAGE_MS = 60_000;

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

/**
 * Whether the drain has failed or been cancelled since `before`, the Drain as it was when the command began. An earlier
 * failure or cancellation counts only if the coordinator has handled this command's request and started no new attempt.
 */
export function hasGivenUp({ status = {} }: Drain, before: Drain | undefined): boolean {
  if (status.phase !== 'Failed' && status.phase !== 'Cancelled') return false;
  const { handledRequest = 0, lastRequest } = status;
  const serialBefore = before?.status?.lastRequest?.serial ?? 0;
  const handledNewRequest = handledRequest === lastRequest?.serial && handledRequest > serialBefore;
  const endedSince = status.finishTime !== before?.status?.finishTime;
  return handledNewRequest || endedSince;
}

/** While somebody is cancelling or deleting the Drain, another request would start it again. */
function isBeingUndone(drain: Drain): boolean {
  const { command } = drain.spec;
  return isTerminating(drain) || (command?.action === 'Cancel' && command.id !== drain.status?.handledCommand);
}

class Undecided extends Error {}

function isRetryable(error: unknown): boolean {
  if (error instanceof ApiError) return error.status >= 500 || error.status === 429;
  return !(error instanceof Stop);
}

/** Makes the request once, or a dry run of it. */
export type Send = (dryRun: boolean) => Promise<Reply>;

/** The API server's reply, or the Drains that the command has itself started in place of the request. */
type Attempt = () => Promise<Reply | string[]>;

/** A dry run shows whether the gate still holds the request, since its mode can change while the command waits. */
function onlyIfDrained(send: Send, follower: Follower, drainFirst: DrainFirst): Attempt {
  let awaited: string[] = [];
  return async () => {
    const dryRun = await send(true);
    if (dryRun.status < 300) {
      const isProved = awaited.length > 0 && awaited.every((name) => isDrained(follower.drains.get(name)));
      const started = isProved ? [] : await drainFirst.start();
      if (started.length > 0) return started;
    } else if (dryRun.status !== 403 || isUndecided(dryRun)) return dryRun;
    const reply = await send(false);
    // A denial lists only so many Drains.
    awaited = drainsAwaited(reply).length < MAX_CAUSES ? drainsAwaited(reply) : [];
    return reply;
  };
}

/** The Drains to wait for before the next try. Throws if waiting would not help. */
function awaitedAfter(reply: Reply): string[] {
  const message = messageOf(new ApiError(reply));
  if (isUndecided(reply)) throw new Undecided(message);
  if (isRefusedByPolicy(reply))
    throw new Stop(EXIT.blocked, message.replace(/^admission webhook .*? denied the request: /, ''));
  const awaited = drainsAwaited(reply);
  if (awaited.length === 0 && reply.status !== 409) throw new ApiError(reply);
  return awaited;
}

/** Sends the request, follows the drains that the denial names, and sends it again until it is allowed. */
async function retryUntilAllowed(connection: Connection, follower: Follower, attempt: Attempt): Promise<Reply> {
  const { client, terminal } = connection;
  const { clock } = client;
  await follower.drains.start();
  const before = new Map(follower.drains.values().map((drain) => [drain.metadata.name, drain]));
  const ended = new Map<string, Drain>();
  let deleted: string | undefined;
  const recordIfEnded = (drain: Drain | undefined, previous?: Drain): void => {
    const name = (drain ?? previous)?.metadata.name ?? '';
    if (!follower.names.includes(name)) return;
    if (drain && hasGivenUp(drain, before.get(name))) ended.set(name, drain);
    if (!drain && !isTerminating(before.get(name))) deleted = name;
  };
  follower.drains.subscribe(recordIfEnded);
  const countDrained = (): number => follower.current().filter(({ status }) => status?.phase === 'Drained').length;

  const startTime = clock.now();
  let lastVerdictTime: number | undefined;
  for (;;) {
    const drainedBefore = countDrained();
    try {
      const reply = await attempt();
      if (!Array.isArray(reply) && reply.status < 300) return reply;
      const awaited = Array.isArray(reply) ? reply : awaitedAfter(reply);
      if (awaited.length > 0) follower.names = awaited;
      if (lastVerdictTime === undefined && follower.drains.error) {
        if (!Array.isArray(reply)) terminal.note(messageOf(new ApiError(reply)));
        throw new Error(`the request is denied, and its drain cannot be followed: ${messageOf(follower.drains.error)}`);
      }
      lastVerdictTime = clock.now();
    } catch (error) {
      // Until draingate has answered at all, any other error more likely means that it is down, or not reachable.
      const since = lastVerdictTime ?? (error instanceof Undecided ? startTime : -Infinity);
      if (!isRetryable(error) || clock.now() - since > MAX_OUTAGE_MS) throw error;
    }
    follower.current().forEach((drain) => recordIfEnded(drain));

    const retryTime = clock.now() + RETRY_INTERVAL_MS;
    while (ended.size === 0 && !deleted) {
      const isDue = clock.now() >= retryTime || countDrained() > drainedBefore;
      if (isDue && !follower.current().some(isBeingUndone)) break;
      const waitMs = isDue ? RETRY_INTERVAL_MS : retryTime - clock.now();
      await follower.waitForChange(({ status }) => status?.phase !== undefined, waitMs);
    }

    const views = viewsOf([...ended.values()]);
    const blocked = blockedBy(views, connection);
    if (blocked) {
      terminal.note(...views.flatMap(summary));
      throw blocked;
    }
    if (deleted) {
      const remedy = 'run the same command again to start a new drain';
      throw new Stop(EXIT.blocked, `somebody deleted drain/${deleted}, which undid it: ${remedy}`);
    }
  }
}

export async function requestRemoval(
  connection: Connection,
  found: Found,
  { replicas, drain }: { replicas?: number; drain: boolean },
  send: Send,
): Promise<void> {
  const { terminal, json } = connection;
  const object = found.id;
  const follower = new Follower(connection);
  const attempt = drain
    ? onlyIfDrained(send, follower, new DrainFirst(connection, follower.drains, found, replicas))
    : () => send(false);
  const result = (passed: boolean): RequestResult => ({
    object,
    replicas,
    passed,
    drains: viewsOf(follower.current()),
  });
  try {
    const { warning } = await retryUntilAllowed(connection, follower, attempt);
    if (warning) terminal.note({ text: `Warning: ${warning.replace(/^299 - "|"$/g, '')}`, style: 'yellow' });
  } catch (error) {
    if (json && error instanceof Stop && error.code !== EXIT.error) terminal.json(result(false));
    if (error instanceof Stop && error.code !== EXIT.blocked && follower.names.length > 0) {
      terminal.note(`Nothing is ${replicas === undefined ? 'deleted' : 'scaled'} unless you run this command again.`);
    }
    throw follower.reportUnfinished(error);
  }
  const done = replicas === undefined ? 'deleted' : `scaled to ${replicas}`;
  if (json) terminal.json(result(true));
  else terminal.print([`${object.kind.toLowerCase()}/${object.name} ${done}`]);
}
