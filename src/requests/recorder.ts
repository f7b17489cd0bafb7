import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import { type Drain, isActive, newDrain } from '../api/drain.js';
import { getOrInsert } from '../api/map.js';
import { drainName } from '../api/names.js';
import type { DrainRequest, RecordedRequest, RequestTime } from '../api/request.js';
import { timestamp } from '../api/time.js';
import { hasStatus, type KubeClient, retryConflicts } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { warnOf } from '../kube/keep-current.js';
import { DRAINS } from '../kube/resources.js';
import { covers, isForMachine, isPending } from './record.js';
import type { Victim } from './removal.js';

export const CONCURRENT_WRITES = 8;
const FLUSH_EVERY_MS = 2000;

/** A request for the Node must not erase what one for its Machine or its scale-down has said about this attempt. */
function merged(drain: Drain | undefined, request: DrainRequest): DrainRequest {
  const last = drain?.status?.lastRequest;
  if (!last || (request.uid ?? last.uid) !== last.uid) return request;
  const { uid } = last;
  if (!isActive(drain) && !isPending(drain.status ?? {})) return { ...request, uid };
  const { machine, group } = request.machine || request.group ? request : last;
  const { cause } = isForMachine(request) ? request : last;
  return { ...request, uid, machine, group, cause, scaleDown: request.scaleDown ?? last.scaleDown };
}

/** The record of a request. `empty` says that none of its victims has anything to move. */
export function asked(
  drain: Drain | undefined,
  request: DrainRequest,
  received: RequestTime,
  empty?: boolean,
): RecordedRequest {
  const { serial = 0, afterSequence = 0, waveSequence } = drain?.status?.lastRequest ?? {};
  return {
    ...merged(drain, request),
    serial: serial + 1,
    time: timestamp(received.time),
    afterSequence: Math.max(received.afterSequence, afterSequence),
    waveSequence: request.scaleDown ? Math.max(received.afterSequence, waveSequence ?? 0) : waveSequence,
    empty: empty || undefined,
  };
}

/** The record once the same request has come again. Nothing if that request has since been replaced. */
export function repeated(drain: Drain, request: DrainRequest, received: RequestTime): RecordedRequest | undefined {
  const { status = {} } = drain;
  const last = status.lastRequest;
  if (!covers(last, request)) return undefined;
  return { ...last, ...asked(drain, request, received, isPending(status) && last.empty) };
}

/** The record once a later scale-down has chosen other victims. */
export function withdrawn(last: RecordedRequest): RecordedRequest {
  return { ...last, scaleDown: undefined, empty: undefined, withdrawn: true, serial: last.serial + 1 };
}

/** Writes requests to `spec.request` of their Drains, which is all that a gate writes on a Drain. */
export class RequestRecorder {
  /** By Drain: the latest repeat that has yet to be written. */
  private readonly repeats = new Map<string, { request: DrainRequest; received: RequestTime }>();
  private readonly writing = new LRUCache<string, LimitFunction>({ max: 10_000 });
  private nextFlushAt = -Infinity;
  private cancelFlush?: () => void;

  constructor(
    private readonly client: KubeClient,
    private readonly drains: Informer<Drain>,
    private readonly log: Logger,
  ) {}

  /**
   * Records the request at once, on a new Drain if need be, unless `isNeeded` finds that another review has done so
   * meanwhile. Returns the serial of the Drain's latest request.
   */
  record(
    { target, request }: Victim,
    received: RequestTime,
    empty: boolean,
    isNeeded: (drain: Drain) => boolean = () => true,
  ): Promise<number> {
    // A repeat can wait, and would compete with the start of the drain.
    this.nextFlushAt = this.client.clock.monotonic() + FLUSH_EVERY_MS;
    // A repeat that came earlier is written later, and must not set the time of the latest request back.
    const repeat = this.repeats.get(drainName(target));
    if (repeat) repeat.received = { ...repeat.received, time: Math.max(repeat.received.time, received.time) };
    return this.write(drainName(target), (drain) => {
      if (drain) return isNeeded(drain) ? this.replace(drain, asked(drain, request, received, empty)) : drain;
      const first = asked(undefined, request, received, empty);
      return this.client.create(DRAINS, newDrain({ target, origin: 'Denial', request: first }));
    });
  }

  /** Records, with the next batch, that a request has come again. */
  recordLater(name: string, request: DrainRequest, received: RequestTime): void {
    const { clock } = this.client;
    this.repeats.set(name, { request, received });
    this.cancelFlush ??= clock.after(this.nextFlushAt - clock.monotonic(), () => void this.flush());
  }

  /** Tells a Drain that the scale-down no longer wants its victim. Returns the serial of its latest request. */
  withdraw(name: string): Promise<number> {
    return this.write(name, (drain) => {
      const last = drain?.status?.lastRequest;
      return last?.scaleDown ? this.replace(drain, withdrawn(last)) : drain;
    });
  }

  /** Writes the repeats. */
  async flush(): Promise<void> {
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    this.nextFlushAt = this.client.clock.monotonic() + FLUSH_EVERY_MS;
    const batch = [...this.repeats];
    this.repeats.clear();
    const warn = warnOf({ client: this.client, log: this.log }, 'a repeated request is not recorded');
    await pLimit(CONCURRENT_WRITES).map(batch, ([name, { request, received }]) =>
      this.write(name, (drain) => this.replace(drain, drain && repeated(drain, request, received))).catch(warn),
    );
  }

  private async replace(drain: Drain | undefined, request: RecordedRequest | undefined): Promise<Drain | undefined> {
    if (!drain || !request) return drain;
    const spec = { ...drain.spec, request };
    return this.client.replace(DRAINS, { metadata: drain.metadata, spec });
  }

  /** One write at a time for each Drain, so that this replica does not conflict with itself. The first try trusts the cache. */
  private write(
    name: string,
    change: (drain?: Drain) => Promise<Drain | undefined> | Drain | undefined,
  ): Promise<number> {
    const attempt = async (isCached: boolean): Promise<number> => {
      try {
        const written = await change(isCached ? this.drains.get(name) : await this.client.get(DRAINS, { name }));
        return (written && this.drains.upsert(written).status?.lastRequest?.serial) ?? 0;
      } catch (error) {
        if (hasStatus(error, 404) && isCached) return attempt(false);
        throw error;
      }
    };
    return getOrInsert(this.writing, name, () => pLimit(1))(() => retryConflicts(attempt));
  }
}
