// What `delete` and `scale` share: repeat a request that draingate denies until its drains have finished.
import { isDeepStrictEqual } from 'node:util';
import type { LimitFunction } from 'p-limit';
import { MAX_CAUSES } from '../../admission/review.js';
import { type Drain, isDrained } from '../../api/drain.js';
import { drainName } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import { messageOf } from '../../api/text.js';
import { newCommand } from '../../controller/reasons.js';
import { ApiError, isTransient } from '../../kube/client.js';
import { DRAINS } from '../../kube/resources.js';
import type { Reply } from '../../kube/transport.js';
import { summary, viewsOf } from '../terminal/drain-view.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { RequestResult } from '../terminal/results.js';
import type { Connection } from './connection.js';
import { awaitedAfter, drainsAwaited, hasValidProofs, isUndecided, Undecided } from './denial.js';
import type { DrainChoices } from '../../requests/drain-commands.js';
import { OwnDrains } from './drain-first.js';
import { blockedBy, Follower, LONG_OUTAGE_MS } from './follower.js';
import type { Found } from './locate.js';
import { takeBackRestart } from './take-back.js';
import { findVictims } from './victims.js';

const RETRY_INTERVAL_MS = 2000;
/** With more requests under way than this, each is repeated that much less often. */
export const REQUESTS_AT_ONCE = 20;
/** How long a request is repeated while it gets no verdict. One of several waits as long as a roll does. */
const MAX_OUTAGE_MS = 60_000;

/** What the requests of one command share. */
export interface Batch {
  /** So that each first dry run sees what the others have reserved. */
  oneAtATime?: LimitFunction;
  underWay: number;
  /** When the gate last answered any of them. */
  lastVerdictTime?: number;
  connectionLostTime?: number;
}

export interface RemovalRequest {
  found: Found;
  /** Missing for a delete. */
  replicas?: number;
  /** False if what is undrained may go where the gate does not enforce. */
  drain: boolean;
  /** With these the command starts the drain itself, also where the gate enforces. */
  choices?: DrainChoices;
  reason?: string;
  batch?: Batch;
  /** Called at least once a second while the request waits for its drains. */
  whileWaiting?: () => void;
  /** Makes the request once, or a dry run of it. */
  send: (dryRun: boolean) => Promise<Reply>;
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
  return isTerminating(drain) || newCommand(drain) === 'Cancel';
}

/** The API server has answered before, since it listed the objects. So it is restarting. */
function isConnectionLost(error: unknown): boolean {
  return ['ECONNRESET', 'ECONNREFUSED', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** Sends a request, follows the drains that the denial names, and sends it again until it is allowed. */
class RepeatedRequest {
  private readonly ownDrains: OwnDrains;
  private readonly batch: Batch;
  /** The Drains as they were when the command began. */
  private readonly before: Map<string, Drain>;
  private readonly ended = new Map<string, Drain>();
  private deleted?: string;
  /** The Drains that the gate named when it last denied the request itself, and not its dry run. */
  private denied: string[] = [];
  private hasJustAsked = false;
  /** The Drains that have been given the --reason. */
  private readonly haveReason = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly follower: Follower,
    private readonly request: RemovalRequest,
  ) {
    this.ownDrains = new OwnDrains(connection, follower.drains, request);
    this.batch = request.batch ?? { underWay: 1 };
    this.before = new Map(follower.drains.values().map((drain) => [drain.metadata.name, drain]));
    follower.subscribe((current, previous) => this.noteIfEnded(current, previous));
  }

  async untilAllowed(): Promise<Reply> {
    const { follower, batch } = this;
    const { clock } = this.connection.client;
    const startTime = clock.now();
    for (let oneAtATime = batch.oneAtATime; ; oneAtATime = undefined) {
      const drainedBefore = this.countDrained();
      try {
        const allowed = await (oneAtATime ? oneAtATime(() => this.tryOnce()) : this.tryOnce());
        batch.lastVerdictTime = clock.now();
        if (allowed) return allowed;
      } catch (error) {
        this.throwUnlessOutage(error, startTime);
      }
      follower.current().forEach((drain) => this.noteIfEnded(drain));
      await this.waitForNextTry(drainedBefore);
      await this.stopIfEnded();
    }
  }

  /** Returns the reply if the request has been allowed. Otherwise the follower has the Drains to wait for. */
  private async tryOnce(): Promise<Reply | undefined> {
    const { follower, ownDrains, request } = this;
    this.hasJustAsked = false;
    // Each time, since the gate's mode can change while the command waits.
    const dryRun = request.drain || request.choices ? await request.send(true) : undefined;
    if (dryRun && dryRun.status >= 300) {
      if (dryRun.status !== 403 || isUndecided(dryRun) || this.isRepeatNeedless(dryRun)) return this.follow(dryRun);
      if (request.choices && ownDrains.started.size === 0 && drainsAwaited(dryRun).length > 0)
        await ownDrains.startWithChoices();
    } else if (dryRun && request.drain && !hasValidProofs(dryRun)) {
      const awaited = await ownDrains.startInPlaceOfGate();
      if (awaited.length > 0) return void (follower.names = awaited);
    } else if (dryRun && request.reason !== undefined && this.haveReason.size === 0) {
      const { victims } = await findVictims(this.connection, follower.drains, request);
      await this.giveReason(victims.map(({ target }) => drainName(target)));
    }

    this.hasJustAsked = true;
    const reply = await request.send(false);
    this.denied = drainsAwaited(reply);
    // The Drain of an empty node is made, and the request allowed, in the same call.
    const giving = this.giveReason([...ownDrains.started, ...(dryRun ? drainsAwaited(dryRun) : []), ...this.denied]);
    if (reply.status >= 300) return giving.then(() => this.follow(reply));
    await giving.catch(() => {});
    if (request.reason !== undefined && this.haveReason.size === 0)
      this.connection.terminal.warn('this needed no drain, so the audit trail does not have the --reason.');
    follower.names = [...new Set([...follower.names, ...ownDrains.started])];
    return reply;
  }

  private follow(denial: Reply): undefined {
    const { follower } = this;
    const awaited = awaitedAfter(denial);
    if (awaited.length > 0) follower.names = awaited;
    if (this.batch.lastVerdictTime !== undefined || !follower.drains.error) return;
    this.connection.terminal.note(messageOf(new ApiError(denial)));
    throw new Error(`the request is denied, and its drain cannot be followed: ${messageOf(follower.drains.error)}`);
  }

  /** A running drain is never abandoned, so it needs no request. One that somebody is stopping would start again. */
  private isRepeatNeedless(dryRun: Reply): boolean {
    const [drains, { denied }] = [this.follower.current(), this];
    const isSameDenial =
      denied.length > 0 && denied.length < MAX_CAUSES && isDeepStrictEqual(drainsAwaited(dryRun), denied);
    const areAllRunning = drains.length > 0 && drains.every(({ status }) => status?.phase === 'Draining');
    return isSameDenial && (areAllRunning || this.hasEnded() || drains.some(isBeingUndone));
  }

  /** A delete or a scale-down cannot carry a reason. It goes on their Drains, whose changes the audit trail records. */
  private async giveReason(names: readonly string[]): Promise<void> {
    const [{ client }, { reason }] = [this.connection, this.request];
    for (const name of new Set(reason === undefined ? [] : names)) {
      if (this.haveReason.has(name)) continue;
      const drain = await client.update(DRAINS, { name }, ({ spec }) => spec.reason !== reason && { spec: { reason } });
      if (drain) this.haveReason.add(name);
    }
  }

  private throwUnlessOutage(error: unknown, startTime: number): void {
    const [{ batch }, now] = [this, this.connection.client.clock.now()];
    const isOfSeveral = this.request.batch !== undefined;
    if (isOfSeveral && isConnectionLost(error)) batch.connectionLostTime ??= now;
    // Until draingate has answered at all, any other error more likely means that it is down, or not reachable.
    const since =
      batch.lastVerdictTime ?? batch.connectionLostTime ?? (error instanceof Undecided ? startTime : -Infinity);
    if (error instanceof Stop || !isTransient(error) || now - since > (isOfSeveral ? LONG_OUTAGE_MS : MAX_OUTAGE_MS))
      throw error;
  }

  private async waitForNextTry(drainedBefore: number): Promise<void> {
    const [{ follower }, { clock }] = [this, this.connection.client];
    const retryTime = clock.now() + RETRY_INTERVAL_MS * Math.max(1, this.batch.underWay / REQUESTS_AT_ONCE);
    while (!this.hasEnded()) {
      this.request.whileWaiting?.();
      const isDue = clock.now() >= retryTime || this.countDrained() > drainedBefore;
      if (isDue && !follower.current().some(isBeingUndone)) return;
      const waitMs = isDue ? RETRY_INTERVAL_MS : retryTime - clock.now();
      await follower.waitForChange(({ status }) => status?.phase !== undefined, waitMs);
    }
  }

  private async stopIfEnded(): Promise<void> {
    const [{ connection, deleted }, ended] = [this, [...this.ended.values()]];
    for (const drain of this.hasJustAsked ? ended : []) await takeBackRestart(connection, this.follower, drain);
    const blocked = blockedBy(viewsOf(ended), connection);
    if (blocked) {
      connection.terminal.note(...viewsOf(ended).flatMap(summary));
      throw blocked;
    }
    const remedy = 'run the same command again to start a new drain';
    if (deleted) throw new Stop(EXIT.blocked, `somebody deleted drain/${deleted}, which undid it: ${remedy}`);
  }

  private noteIfEnded(drain: Drain | undefined, previous?: Drain): void {
    const name = (drain ?? previous)?.metadata.name ?? '';
    if (!this.follower.names.includes(name)) return;
    if (drain && hasGivenUp(drain, this.before.get(name))) this.ended.set(name, drain);
    if (!drain && !isTerminating(this.before.get(name))) this.deleted = name;
  }

  private hasEnded(): boolean {
    return this.ended.size > 0 || this.deleted !== undefined;
  }

  private countDrained(): number {
    return this.follower.current().filter(({ status }) => status?.phase === 'Drained').length;
  }
}

/** Returns once the API server has accepted the request. */
export async function remove(connection: Connection, follower: Follower, request: RemovalRequest): Promise<void> {
  await follower.drains.start();
  const { warning } = await new RepeatedRequest(connection, follower, request).untilAllowed();
  // The gate may have seen a drain's end before this command's watch has.
  for (const { metadata } of connection.json ? follower.current().filter((drain) => !isDrained(drain)) : []) {
    const live = await connection.client.get(DRAINS, metadata).catch(() => undefined);
    if (live) follower.drains.upsert(live);
  }
  if (warning) connection.terminal.warn(warning.replace(/^299 - "|"$/g, ''));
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
