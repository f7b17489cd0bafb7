// What `delete` and `scale` share: repeat a request that draingate denies until its drains have finished.
import { type Drain, isDrained } from '../../api/drain.js';
import { isTerminating } from '../../api/object.js';
import { messageOf } from '../../api/text.js';
import { newCommand } from '../../controller/reasons.js';
import { ApiError, isTransient } from '../../kube/client.js';
import { DRAINS } from '../../kube/resources.js';
import type { Reply } from '../../kube/transport.js';
import type { Connection } from './connection.js';
import { awaitedAfter, Undecided } from './denial.js';
import { DrainFirst, type RemovalRequest } from './drain-first.js';
import { summary, viewsOf } from '../terminal/drain-view.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { blockedBy, Follower } from './follower.js';
import type { RequestResult } from '../terminal/results.js';
import { takeBackRestart } from './take-back.js';

const RETRY_INTERVAL_MS = 2000;
/** With more requests under way than this, each is repeated that much less often. */
export const REQUESTS_AT_ONCE = 20;
/** How long a request is repeated while it gets no verdict. One of several waits as long as a roll does. */
const MAX_OUTAGE_MS = 60_000;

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
  return isTerminating(drain) || newCommand(drain) === 'Cancel';
}

/** The API server has answered before, since it listed the objects. So it is restarting. */
function isConnectionLost(error: unknown): boolean {
  return ['ECONNRESET', 'ECONNREFUSED', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** Sends the request, follows the drains that the denial names, and sends it again until it is allowed. */
async function retryUntilAllowed(connection: Connection, follower: Follower, request: RemovalRequest): Promise<Reply> {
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
  follower.subscribe(recordIfEnded);
  // A running drain is never abandoned, so it needs no request. A queued one does.
  const isRepeatNeedless = (): boolean => {
    const drains = follower.current();
    const areAllRunning = drains.length > 0 && drains.every(({ status }) => status?.phase === 'Draining');
    return areAllRunning || ended.size > 0 || deleted !== undefined || drains.some(isBeingUndone);
  };
  const guarded = new DrainFirst(connection, follower.drains, request, isRepeatNeedless);
  const countDrained = (): number => follower.current().filter(({ status }) => status?.phase === 'Drained').length;

  const startTime = clock.now();
  const { batch = { underWay: 1 } } = request;
  for (;;) {
    const drainedBefore = countDrained();
    try {
      const reply = await guarded.send();
      if (!Array.isArray(reply) && reply.status < 300) {
        follower.names = [...new Set([...follower.names, ...guarded.started])];
        batch.lastVerdictTime = clock.now();
        return reply;
      }
      const awaited = Array.isArray(reply) ? reply : awaitedAfter(reply);
      if (awaited.length > 0) follower.names = awaited;
      if (batch.lastVerdictTime === undefined && follower.drains.error) {
        if (!Array.isArray(reply)) terminal.note(messageOf(new ApiError(reply)));
        throw new Error(`the request is denied, and its drain cannot be followed: ${messageOf(follower.drains.error)}`);
      }
      batch.lastVerdictTime = clock.now();
    } catch (error) {
      if (request.batch && isConnectionLost(error)) batch.connectionLostTime ??= clock.now();
      // Until draingate has answered at all, any other error more likely means that it is down, or not reachable.
      const since =
        batch.lastVerdictTime ?? batch.connectionLostTime ?? (error instanceof Undecided ? startTime : -Infinity);
      if (error instanceof Stop || !isTransient(error) || clock.now() - since > (batch.maxOutageMs ?? MAX_OUTAGE_MS))
        throw error;
    }
    follower.current().forEach((drain) => recordIfEnded(drain));

    const retryTime = clock.now() + RETRY_INTERVAL_MS * Math.max(1, batch.underWay / REQUESTS_AT_ONCE);
    while (ended.size === 0 && !deleted) {
      request.whileWaiting?.();
      const isDue = clock.now() >= retryTime || countDrained() > drainedBefore;
      if (isDue && !follower.current().some(isBeingUndone)) break;
      const waitMs = isDue ? RETRY_INTERVAL_MS : retryTime - clock.now();
      await follower.waitForChange(({ status }) => status?.phase !== undefined, waitMs);
    }

    for (const drain of guarded.hasJustAsked ? [...ended.values()] : [])
      await takeBackRestart(connection, follower, drain);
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

/** Returns once the API server has accepted the request. */
export async function remove(connection: Connection, follower: Follower, request: RemovalRequest): Promise<void> {
  const { warning } = await retryUntilAllowed(connection, follower, request);
  // The gate may have seen a drain's end before this command's watch has.
  for (const { metadata } of connection.json ? follower.current().filter((drain) => !isDrained(drain)) : []) {
    const live = await connection.client.get(DRAINS, metadata).catch(() => undefined);
    if (live) follower.drains.upsert(live);
  }
  if (warning) connection.terminal.note({ text: `Warning: ${warning.replace(/^299 - "|"$/g, '')}`, style: 'yellow' });
}

export async function requestRemoval(connection: Connection, request: RemovalRequest): Promise<void> {
  const { terminal, json } = connection;
  const [object, replicas] = [request.found.id, request.replicas];
  const follower = new Follower(connection);
  const result = (passed: boolean): RequestResult => ({
    object,
    replicas,
    passed,
    drains: viewsOf(follower.current()),
  });
  try {
    await remove(connection, follower, request);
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
