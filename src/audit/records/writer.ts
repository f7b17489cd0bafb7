import { groupBy } from 'es-toolkit';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { AuditRecord, AuditSpec } from '../../api/audit-record.js';
import { getOrInsert } from '../../api/map.js';
import { count } from '../../api/text.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { warnOf } from '../../kube/keep-current.js';
import type { AuditEvent } from '../audit-events.js';
import type { Metrics } from '../metrics.js';
import { Progress } from '../reducer/progress.js';
import { recordOf, requestKeyOf } from '../reducer/record-of.js';
import { concluded, withRecord } from '../reducer/reduce.js';
import { gap, noteAt } from './notes.js';
import { isOverride, RecordStore } from './store.js';

const FLUSH_EVERY_MS = 1500;
/** A verdict has a deadline and a record has none, so this many flushes in a row may give way to a burst of requests. */
const MAX_POSTPONED = 8;
/** Of overrides, and of the others. Past it an event is dropped, and only the log has it. */
const MAX_WAITING = 2000;
const CONCURRENT_WRITES = 4;
const REMEMBERED_EVENTS = 20;
/** Only the coordinator knows what has become of an attempt, and adds that later. */
const NO_PROGRESS = new Progress();

interface RecordWriterDeps {
  client: KubeClient;
  /** Whether verdicts are waiting for the API server. */
  isGateBusy: () => boolean;
  metrics: Metrics;
  log: Logger;
}

/** What one write adds to the records of a request key. The ID of its first event shows whether a lost reply hid a success. */
interface Batch {
  id: string;
  records: AuditSpec[];
}

/** Adds each record of the batch that is not in the stored ones yet. */
function withBatch(stored: AuditSpec[], { id, records }: Batch): AuditSpec[] {
  let all = stored;
  for (const [index, record] of records.entries()) {
    const event = `${id}/${index}`;
    if (stored.some(({ events }) => events?.includes(event))) continue;
    const before = all;
    all = withRecord(before, record, NO_PROGRESS).map((spec, at) =>
      spec === before[at]
        ? spec
        : { ...spec, events: [...(before[at]?.events ?? []), event].slice(-REMEMBERED_EVENTS) },
    );
  }
  return concluded(all, NO_PROGRESS);
}

/** Writes the records of events in the background. No verdict waits for it, and none fails by it. */
export class RecordWriter {
  /** By `sameAs`, or else by the event's ID. */
  private readonly waiting = new Map<unknown, { id: string; record: AuditSpec }>();
  private sizes = { overrides: 0, others: 0 };
  private dropped?: { count: number; from: string; until: string };
  /** By request key. These are tried again unchanged until they are written. */
  private readonly batches = new Map<string, Batch>();
  private readonly store: RecordStore;
  private readonly oneFlushAtATime = pLimit(1);
  private readonly warn: (error: unknown) => void;
  private isFlushing = false;

  constructor(private readonly deps: RecordWriterDeps) {
    this.store = new RecordStore(deps.client, 'Gate');
    this.warn = warnOf(deps, 'audit records could not be written');
  }

  /** `sameAs` stands for all events that differ from this one only in their ID and time. */
  add(event: AuditEvent, sameAs: unknown = event.id): void {
    const known = this.waiting.get(sameAs)?.record;
    if (known) {
      known.count++;
      known.lastTime = event.eventTime;
      return;
    }
    const record = recordOf(event);
    if (!record) return;
    const size = isOverride(record) ? 'overrides' : 'others';
    if (++this.sizes[size] > MAX_WAITING) return this.drop(record);
    this.waiting.set(sameAs, { id: event.id, record });
    if (!this.isFlushing) void this.flushUntilEmpty();
  }

  /** Resolves to whether all that had been added is written. The rest is kept for the next time. */
  flush(): Promise<boolean> {
    return this.oneFlushAtATime(async () => {
      if (!(await this.writeBatches())) return false;
      this.takeWaiting();
      return this.writeBatches();
    });
  }

  private drop({ firstTime, lastTime }: AuditSpec): void {
    const { count = 0, from = firstTime } = this.dropped ?? {};
    this.dropped = { count: count + 1, from, until: lastTime };
    this.deps.metrics.droppedRecords.inc();
  }

  private takeWaiting(): void {
    const taken = [...this.waiting.values()];
    if (this.dropped) {
      const { count: events, from, until } = this.dropped;
      const message = `${count(events, 'event')} could not be written, and only the log has them`;
      taken.push({ id: from, record: noteAt(this.deps.client.clock.now(), gap('Dropped', message, from, until)) });
    }
    this.waiting.clear();
    this.sizes = { overrides: 0, others: 0 };
    this.dropped = undefined;
    for (const { id, record } of taken) {
      const batch = getOrInsert(this.batches, requestKeyOf(record), () => ({ id, records: [] }));
      batch.records = withRecord(batch.records, record, NO_PROGRESS);
    }
  }

  private async writeBatches(): Promise<boolean> {
    if (this.batches.size === 0) return true;
    const stored = await this.store.recent([...this.batches.keys()]).catch(this.warn);
    if (!stored) return false;
    const byKey = groupBy(stored, ({ spec }) => requestKeyOf(spec));
    await pLimit(CONCURRENT_WRITES).map([...this.batches], ([key, batch]) => this.write(key, batch, byKey[key]));
    return this.batches.size === 0;
  }

  private async write(key: string, batch: Batch, stored: AuditRecord[] = []): Promise<void> {
    try {
      await this.store.update(stored, (specs) => withBatch(specs, batch));
    } catch (error) {
      this.warn(error);
      // One that the API server will never take must not hold up the others.
      if (!hasStatus(error, 400, 413, 422)) return;
      for (const record of batch.records) if (record.action !== 'Gap') this.drop(record);
    }
    this.batches.delete(key);
  }

  private async flushUntilEmpty(): Promise<void> {
    const { clock, signal } = this.deps.client;
    this.isFlushing = true;
    while ((this.waiting.size > 0 || this.batches.size > 0 || this.dropped) && !signal.aborted) {
      await pause(clock, FLUSH_EVERY_MS, signal);
      for (let postponed = 0; postponed < MAX_POSTPONED && this.deps.isGateBusy(); postponed++)
        await pause(clock, FLUSH_EVERY_MS, signal);
      await this.flush();
    }
    this.isFlushing = false;
  }
}
