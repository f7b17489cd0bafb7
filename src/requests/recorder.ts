import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { type Drain, isActive, newDrain } from '../api/drain.js';
import { API_VERSION, drainName } from '../api/names.js';
import type { DrainRequest, RecordedRequest } from '../api/request.js';
import { messageOf } from '../api/text.js';
import { timestamp } from '../api/time.js';
import { hasStatus, type KubeClient, retryConflicts } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { DRAINS } from '../kube/resources.js';
import { type Arrival, covers, isForMachine, isPending } from './record.js';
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
  arrival: Arrival,
  empty?: boolean,
): RecordedRequest {
  const { serial = 0, afterSequence = 0, waveSequence } = drain?.status?.lastRequest ?? {};
  return {
    ...merged(drain, request),
    serial: serial + 1,
    time: timestamp(arrival.time),
    afterSequence: Math.max(arrival.afterSequence, afterSequence),
    waveSequence: request.scaleDown ? Math.max(arrival.afterSequence, waveSequence ?? 0) : waveSequence,
    empty: empty || undefined,
  };
}

/** The record once the same request has come again. Nothing if that request has since been replaced. */
export function repeated(drain: Drain, request: DrainRequest, arrival: Arrival): RecordedRequest | undefined {
  const { status = {} } = drain;
  const last = status.lastRequest;
  if (!covers(last, request)) return undefined;
  return { ...last, ...asked(drain, request, arrival, isPending(status) && last.empty) };
}

/** The record once a later scale-down has chosen other victims. */
export function withdrawn(last: RecordedRequest): RecordedRequest {
  return { ...last, scaleDown: undefined, empty: undefined, withdrawn: true, serial: last.serial + 1 };
}

/** Writes requests to `spec.request` of their Drains, which is all that a gate writes on a Drain. */
export class RequestRecorder {
  /** By Drain: the latest repeat that has yet to be written. */
  private readonly repeats = new Map<string, { request: DrainRequest; arrival: Arrival }>();
  private readonly writing = new Map<string, Promise<unknown>>();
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
    arrival: Arrival,
    empty: boolean,
    isNeeded: (drain: Drain) => boolean = () => true,
  ): Promise<number> {
    // A repeat can wait, and would compete with the start of the drain.
    this.nextFlushAt = this.client.clock.monotonic() + FLUSH_EVERY_MS;
    return this.write(drainName(target), (drain) => {
      if (drain) return isNeeded(drain) ? this.replace(drain, asked(drain, request, arrival, empty)) : drain;
      const first = asked(undefined, request, arrival, empty);
      return this.client.create(DRAINS, newDrain({ target, origin: 'Denial', request: first }));
    });
  }

  /** Records, with the next batch, that a request has come again. */
  recordLater(name: string, request: DrainRequest, arrival: Arrival): void {
    const { clock } = this.client;
    this.repeats.set(name, { request, arrival });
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
    await pLimit(CONCURRENT_WRITES).map(batch, ([name, { request, arrival }]) =>
      this.write(name, (drain) => this.replace(drain, drain && repeated(drain, request, arrival))).catch((error) => {
        if (!this.client.signal.aborted)
          this.log.warn({ drain: name }, `a repeat is not recorded: ${messageOf(error)}`);
      }),
    );
  }

  private async replace(drain: Drain | undefined, request: RecordedRequest | undefined): Promise<Drain | undefined> {
    if (!drain || !request) return drain;
    const spec = { ...drain.spec, request };
    return this.client.replace(DRAINS, { apiVersion: API_VERSION, kind: 'Drain', metadata: drain.metadata, spec });
  }

  /** One write at a time for each Drain, so that this replica does not conflict with itself. The first try trusts the cache. */
  private write(
    name: string,
    change: (drain?: Drain) => Promise<Drain | undefined> | Drain | undefined,
  ): Promise<number> {
    let tries = 0;
    const attempt = async (): Promise<number> => {
      try {
        const written = await change(tries++ === 0 ? this.drains.get(name) : await this.client.get(DRAINS, { name }));
        return (written && this.drains.upsert(written).status?.lastRequest?.serial) ?? 0;
      } catch (error) {
        if (hasStatus(error, 404) && tries === 1) return attempt();
        throw error;
      }
    };
    const result = (this.writing.get(name) ?? Promise.resolve()).then(() => retryConflicts(attempt));
    const done = (): void => {
      if (this.writing.get(name) === settled) this.writing.delete(name);
    };
    const settled: Promise<void> = result.then(done, done);
    this.writing.set(name, settled);
    return result;
  }
}
