// What `delete` and `scale` share: repeat a request that draingate denies until its drains have finished.
import type { Drain } from '../../api/drain.js';
import { isTerminating } from '../../api/object.js';
import { messageOf } from '../../api/text.js';
import { ApiError, type Status } from '../../kube/client.js';
import type { Reply } from '../../kube/transport.js';
import type { Connection } from './connection.js';
import { summary, viewsOf } from './drain-view.js';
import { EXIT, Stop } from './exit.js';
import { blockedBy, Follower } from './follower.js';
import type { Found } from './locate.js';
import type { RequestResult } from './results.js';

const ASK_EVERY_MS = 2000;
/** How long an API server or webhook may be out once the drain is under way. */
const OUTAGE_MS = 60_000;

/** The Drains that a denial waits for; none for any other refusal, such as RBAC's. */
export function drainsAwaited({ status, body }: Reply): string[] {
  const causes = status === 403 ? ((body as Status | null)?.details?.causes ?? []) : [];
  return causes.flatMap(({ reason, message }) => (reason === 'Drain' && message ? [message] : []));
}

/** The gate could reach no verdict, which is an outage like any other. */
export function isUndecided({ body }: Reply): boolean {
  return (body as Status | null)?.details?.causes?.some(({ reason }) => reason === 'Undecided') ?? false;
}

/**
 * Whether the attempt has ended without a proof since `before`, the Drain as it was when the command began. An older
 * ending counts once the coordinator has seen our request and let it stand.
 */
export function hasGivenUp({ status = {} }: Drain, before: Drain | undefined): boolean {
  if (status.phase !== 'Failed' && status.phase !== 'Cancelled') return false;
  const { handledRequest = 0, lastRequest } = status;
  const upheld = handledRequest === lastRequest?.serial && handledRequest > (before?.status?.lastRequest?.serial ?? 0);
  return upheld || status.finishTime !== before?.status?.finishTime;
}

/** Asking now would queue the drain again behind the back of whoever is undoing it. */
function isBeingUndone(drain: Drain): boolean {
  const { command } = drain.spec;
  return isTerminating(drain) || (command?.action === 'Cancel' && command.id !== drain.status?.handledCommand);
}

/** Asks, follows the drains that the denial names, and asks again until the request passes. */
async function retryUntilAllowed(
  connection: Connection,
  follower: Follower,
  ask: () => Promise<Reply>,
): Promise<Reply> {
  const { client, terminal } = connection;
  const { clock } = client;
  await follower.drains.start();
  const before = new Map(follower.drains.values().map((drain) => [drain.metadata.name, drain]));
  const ended = new Map<string, Drain>();
  let deleted: string | undefined;
  const notice = (drain: Drain | undefined, previous?: Drain): void => {
    const name = (drain ?? previous)?.metadata.name ?? '';
    if (!follower.names.includes(name)) return;
    if (drain && hasGivenUp(drain, before.get(name))) ended.set(name, drain);
    if (!drain && !isTerminating(before.get(name))) deleted = name;
  };
  follower.drains.subscribe(notice);
  const drained = (): number => follower.current().filter(({ status }) => status?.phase === 'Drained').length;

  for (let lastVerdict: number | undefined; ;) {
    const drainedBefore = drained();
    try {
      const reply = await ask();
      if (reply.status < 300) return reply;
      if (isUndecided(reply)) throw new Error(messageOf(new ApiError(reply)));
      const awaited = drainsAwaited(reply);
      if (awaited.length === 0 && reply.status !== 409) throw new ApiError(reply);
      if (awaited.length > 0) follower.names = awaited;
      if (lastVerdict === undefined && follower.drains.error) {
        terminal.note(messageOf(new ApiError(reply)));
        throw new Error(`the request is denied, and its drain cannot be followed: ${messageOf(follower.drains.error)}`);
      }
      lastVerdict = clock.now();
    } catch (error) {
      const final = error instanceof Stop || (error instanceof ApiError && error.status < 500 && error.status !== 429);
      if (final || lastVerdict === undefined || clock.now() - lastVerdict > OUTAGE_MS) throw error;
    }
    follower.current().forEach((drain) => notice(drain));
    const nextAsk = clock.now() + ASK_EVERY_MS;
    const due = (): boolean => clock.now() >= nextAsk || drained() > drainedBefore;
    while (ended.size === 0 && !deleted && (!due() || follower.current().some(isBeingUndone))) {
      await follower.pause(({ status }) => status?.phase !== undefined, due() ? ASK_EVERY_MS : nextAsk - clock.now());
    }
    const views = viewsOf([...ended.values()]);
    const blocked = blockedBy(views, connection);
    if (blocked) terminal.note(...views.flatMap(summary));
    if (blocked) throw blocked;
    if (deleted)
      throw new Stop(EXIT.blocked, `somebody deleted drain/${deleted}, which undid it: ask again to restart`);
  }
}

export async function requestRemoval(
  connection: Connection,
  { id: object }: Found,
  replicas: number | undefined,
  ask: () => Promise<Reply>,
): Promise<void> {
  const { terminal, json } = connection;
  const follower = new Follower(connection);
  const result = (passed: boolean): RequestResult => ({
    object,
    replicas,
    passed,
    drains: viewsOf(follower.current()),
  });
  try {
    const { warning } = await retryUntilAllowed(connection, follower, ask);
    if (warning) terminal.note({ text: `Warning: ${warning.replace(/^299 - "|"$/g, '')}`, style: 'yellow' });
  } catch (error) {
    if (json && error instanceof Stop && error.code !== EXIT.error) terminal.json(result(false));
    if (error instanceof Stop && error.code !== EXIT.blocked && follower.names.length > 0) {
      terminal.note(`Nothing is ${replicas === undefined ? 'deleted' : 'scaled'} unless you run this command again.`);
    }
    throw follower.withWhatRuns(error);
  }
  const done = replicas === undefined ? 'deleted' : `scaled to ${replicas}`;
  if (json) terminal.json(result(true));
  else terminal.print([`${object.kind.toLowerCase()}/${object.name} ${done}`]);
}
