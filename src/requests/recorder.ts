import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { type Drain, type DrainStatus, newDrain } from '../api/drain.js';
import { API_VERSION, drainName } from '../api/names.js';
import type { DrainRequest } from '../api/request.js';
import { messageOf } from '../api/text.js';
import type { Requester } from '../audit/trail.js';
import { hasStatus, type KubeClient, retryConflicts } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { DRAINS } from '../kube/resources.js';
import { denialCounter, type DenialCounts, withCounts } from './denial-counts.js';
import { type Arrival, asked, repeated, withdrawn } from './record.js';
import type { Victim } from './removal.js';

export const CONCURRENT_WRITES = 8;
const FLUSH_EVERY_MS = 2000;
/** However many victims a scale-down has, counting its denials costs ten writes a second at most. */
const COUNTS_PER_FLUSH = 20;

/** All that the gate ever writes: Drains, the requests on them, and the counts of denials. */
export class RequestRecorder {
  /** What has yet to be written, by Drain, oldest first. */
  private readonly counts = new Map<string, DenialCounts>();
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
   * Creates the victim's Drain if need be, and records the request at once, unless `isNeeded` finds that another
   * review has done so meanwhile. Returns the serial of the Drain's latest request.
   */
  async record(
    { target, request }: Victim,
    arrival: Arrival,
    empty: boolean,
    isNeeded: (drain: Drain) => boolean = () => true,
  ): Promise<number> {
    // The count of this denial can wait, and would compete with the start of the drain.
    this.nextFlushAt = this.client.clock.monotonic() + FLUSH_EVERY_MS;
    const create = (): Promise<Drain> => this.client.create(DRAINS, newDrain({ target, origin: 'Denial' }));
    const status = await this.update(drainName(target), create, (drain) =>
      isNeeded(drain) ? { ...drain.status, lastRequest: asked(drain, request, arrival, empty) } : undefined,
    );
    return status?.lastRequest?.serial ?? 0;
  }

  /** Records, with the next batch, that a request has come again. */
  recordLater(name: string, request: DrainRequest, arrival: Arrival): void {
    this.repeats.set(name, { request, arrival });
    this.scheduleFlush();
  }

  /** Tells a Drain that the scale-down no longer wants its victim. Returns the serial of its latest request. */
  async withdraw(name: string): Promise<number> {
    const status = await this.update(name, undefined, ({ status }) =>
      status?.lastRequest?.scaleDown ? { ...status, lastRequest: withdrawn(status.lastRequest) } : undefined,
    );
    return status?.lastRequest?.serial ?? 0;
  }

  /** Counts a denial, which never counts as a request. Counts reach the Drains in batches; the log has each at once. */
  countDenial(names: readonly string[], requester: Requester, time: number): void {
    const count = denialCounter(requester, time);
    for (const name of names) {
      const counts: DenialCounts = this.counts.get(name) ?? new Map<string, never>();
      count(counts);
      this.counts.set(name, counts);
    }
    this.scheduleFlush();
  }

  /** Writes the repeated requests, and the counts of up to `maxCounts` Drains. */
  async flush(maxCounts = Infinity): Promise<void> {
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    this.nextFlushAt = this.client.clock.monotonic() + FLUSH_EVERY_MS;
    const names = new Set([...this.repeats.keys(), ...[...this.counts.keys()].slice(0, maxCounts)]);
    const batch = [...names].map((name) => ({ name, repeat: this.repeats.get(name), counts: this.counts.get(name) }));
    this.repeats.clear();
    for (const name of names) this.counts.delete(name);
    if (this.counts.size > 0 && !this.client.signal.aborted) this.scheduleFlush();

    await pLimit(CONCURRENT_WRITES).map(batch, async ({ name, repeat, counts }) => {
      try {
        await this.update(name, undefined, ({ status = {} }) => ({
          ...status,
          requests: counts ? withCounts(status.requests, counts) : status.requests,
          lastRequest: repeat ? repeated(status, repeat.request, repeat.arrival) : status.lastRequest,
        }));
      } catch (error) {
        if (!this.client.signal.aborted) this.log.warn({ drain: name }, `denials not recorded: ${messageOf(error)}`);
      }
    });
  }

  private scheduleFlush(): void {
    const { clock } = this.client;
    this.cancelFlush ??= clock.after(this.nextFlushAt - clock.monotonic(), () => void this.flush(COUNTS_PER_FLUSH));
  }

  /** One guarded write at a time for each Drain, so that this replica does not conflict with itself. */
  private update(
    name: string,
    create: (() => Promise<Drain>) | undefined,
    change: (drain: Drain) => DrainStatus | undefined,
  ): Promise<DrainStatus | undefined> {
    let tries = 0;
    const write = async (): Promise<DrainStatus | undefined> => {
      const known = tries++ === 0 ? this.drains.get(name) : await this.client.get(DRAINS, { name });
      const drain = known ?? (await create?.());
      const status = drain && change(drain);
      if (!drain || !status) return drain?.status;
      try {
        const body = { ...drain, apiVersion: API_VERSION, kind: 'Drain', status };
        return this.drains.upsert(await this.client.replace(DRAINS, body, 'status')).status;
      } catch (error) {
        if (hasStatus(error, 404) && tries === 1) return write();
        throw error;
      }
    };
    const result = (this.writing.get(name) ?? Promise.resolve()).then(() => retryConflicts(write));
    const done = (): void => {
      if (this.writing.get(name) === settled) this.writing.delete(name);
    };
    const settled: Promise<void> = result.then(done, done);
    this.writing.set(name, settled);
    return result;
  }
}
