import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { AuditRecord, AuditSpec } from '../../api/audit-record.js';
import type { Drain } from '../../api/drain.js';
import type { RequestTime } from '../../api/request.js';
import { timestamp } from '../../api/time.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import type { Informer } from '../../kube/informer.js';
import { warnOf } from '../../kube/keep-current.js';
import type { Metrics } from '../metrics.js';
import type { Override, Requester, Verdict } from '../trail.js';
import { endedBy, ends, merged, ofOverride, ofVerdict, withAttempts } from './content.js';
import { isOverride, RecordStore, requestKeyOf } from './store.js';

const FLUSH_EVERY_MS = 1500;
/** A verdict has a deadline and a record has none, so this many flushes in a row may give way to a burst of requests. */
const MAX_POSTPONED = 8;
/** A request that went through waits this long, so that another replica has written the refusals that it ends. */
const ENDING_WAITS_MS = 2500;
/** Of overrides, and of the others. Past it a record is dropped, and only the log has it. */
const MAX_WAITING = 2000;
const REQUESTS_PER_LIST = 100;
const CONCURRENT_WRITES = 4;

interface RecordBatchesDeps {
  client: KubeClient;
  drains: Informer<Drain>;
  sequence: { latest(): number };
  /** Whether verdicts are waiting for the API server. */
  isGateBusy: () => boolean;
  metrics: Metrics;
  log: Logger;
}

interface PendingRecord {
  spec: AuditSpec;
  /** On the monotonic clock. */
  dueAt: number;
  /** Set while further denials may join it. One that is repeated word for word is only counted here. */
  repeats?: { user: string; verdict: Verdict; count: number; lastAt: number };
}

/** The API server has a delete reviewed again if its object changed meanwhile, as a Node does when it gets its proof. */
function isSameRequest(last: AuditSpec | undefined, spec: AuditSpec): boolean {
  return spec.operation === 'DELETE' && last?.user === spec.user && last.verdict === spec.verdict;
}

/** Collects what is to be recorded, and writes it in the background. No verdict waits for it, and none fails by it. */
export class RecordBatches {
  /** By kind of request and object, in the order in which they came. */
  private readonly waiting = new Map<string, PendingRecord[]>();
  private readonly lastOf = new WeakMap<Verdict, PendingRecord>();
  private readonly sizes = { overrides: 0, others: 0 };
  private readonly store: RecordStore;
  private readonly oneFlushAtATime = pLimit(1);
  private readonly warn: (error: unknown) => void;
  private isFlushing = false;

  constructor(private readonly deps: RecordBatchesDeps) {
    this.store = new RecordStore(deps.client);
    this.warn = warnOf(deps, 'audit records could not be written');
  }

  addVerdict(requester: Requester, verdict: Verdict): void {
    const removesNothing = verdict.verdict === 'Allowed' && !verdict.victims?.length;
    if (requester.dryRun || removesNothing) return;
    const { repeats } = this.lastOf.get(verdict) ?? {};
    if (repeats?.user === requester.user) {
      repeats.count++;
      repeats.lastAt = this.deps.client.clock.now();
      return;
    }
    const spec = ofVerdict(requester, verdict, this.now());
    if (!spec.ending) return this.addDenial(spec, requester, verdict);
    const earlier = this.waiting.get(requestKeyOf(spec)) ?? [];
    if (isSameRequest(earlier.at(-1)?.spec, spec)) return;
    // What has been counted so far came before this, and what comes after it is another attempt.
    for (const pending of earlier) this.countRepeats(pending);
    this.add(
      withAttempts(spec, verdict.drains?.flatMap((name) => this.deps.drains.get(name) ?? []) ?? []),
      ENDING_WAITS_MS,
    );
  }

  addOverride(override: Override): void {
    this.add(ofOverride(override, this.now()), 0);
  }

  /** Writes what is due, or with `all` everything. What fails is kept for the next time. */
  flush(all = true): Promise<void> {
    return this.oneFlushAtATime(async () => {
      const dueBy = all ? Infinity : this.deps.client.clock.monotonic();
      const keys = [...this.waiting].filter(([, [first]]) => first && first.dueAt <= dueBy).map(([key]) => key);
      for (let at = 0; at < keys.length; at += REQUESTS_PER_LIST) {
        await this.writeRequests(keys.slice(at, at + REQUESTS_PER_LIST), dueBy).catch(this.warn);
      }
    });
  }

  private now(): RequestTime {
    return { time: this.deps.client.clock.now(), afterSequence: this.deps.sequence.latest() };
  }

  private addDenial(spec: AuditSpec, requester: Requester, verdict: Verdict): void {
    const known = this.waiting
      .get(requestKeyOf(spec))
      ?.find((pending) => pending.repeats && pending.spec.user === spec.user);
    if (known) known.spec = merged(this.countRepeats(known), spec);
    const pending = known ?? this.add(spec, 0);
    if (!pending) return;
    pending.repeats = { user: requester.user, verdict, count: 0, lastAt: 0 };
    this.lastOf.set(verdict, pending);
  }

  /** Counts its repeats in. Later ones begin another pending record. */
  private countRepeats(pending: PendingRecord): AuditSpec {
    const { spec, repeats } = pending;
    if (repeats) this.lastOf.delete(repeats.verdict);
    if (repeats?.count)
      pending.spec = { ...spec, count: spec.count + repeats.count, lastTime: timestamp(repeats.lastAt) };
    pending.repeats = undefined;
    return pending.spec;
  }

  private add(spec: AuditSpec, waitMs: number): PendingRecord | undefined {
    const size = isOverride(spec) ? 'overrides' : 'others';
    if (this.sizes[size] >= MAX_WAITING) return void this.deps.metrics.droppedRecords.inc();
    this.sizes[size]++;
    const [key, pending] = [requestKeyOf(spec), { spec, dueAt: this.deps.client.clock.monotonic() + waitMs }];
    if (!this.waiting.get(key)?.push(pending)) this.waiting.set(key, [pending]);
    if (!this.isFlushing) void this.flushUntilEmpty();
    return pending;
  }

  private async flushUntilEmpty(): Promise<void> {
    const { clock, signal } = this.deps.client;
    this.isFlushing = true;
    while (this.waiting.size > 0 && !signal.aborted) {
      await pause(clock, FLUSH_EVERY_MS, signal);
      for (let postponed = 0; postponed < MAX_POSTPONED && this.deps.isGateBusy(); postponed++)
        await pause(clock, FLUSH_EVERY_MS, signal);
      await this.flush(false);
    }
    this.isFlushing = false;
  }

  private async writeRequests(keys: readonly string[], dueBy: number): Promise<void> {
    const stored = await this.store.openOf(keys);
    await pLimit(CONCURRENT_WRITES).map(keys, async (key) => {
      let open = stored.filter(({ spec }) => spec.action === 'Remove' && requestKeyOf(spec) === key);
      const queue = this.waiting.get(key) ?? [];
      for (let [pending] = queue; pending && pending.dueAt <= dueBy; [pending] = queue) {
        try {
          open = await this.write(this.countRepeats(pending), open);
        } catch (error) {
          this.warn(error);
          // One that the API server will never take must not hold up the others.
          if (!hasStatus(error, 400, 413, 422)) return;
          this.deps.metrics.droppedRecords.inc();
        }
        queue.shift();
        this.sizes[isOverride(pending.spec) ? 'overrides' : 'others']--;
      }
      if (queue.length === 0) this.waiting.delete(key);
    });
  }

  /** Takes the open records of the same request, and returns them as they are afterwards. */
  private async write(spec: AuditSpec, open: AuditRecord[]): Promise<AuditRecord[]> {
    const { store } = this;
    if (spec.action !== 'Remove') return store.add(spec).then(() => open);
    const own = open.find((record) => record.spec.user === spec.user);
    if (!spec.ending) {
      const updated = own && (await store.update(own, (stored) => (stored.ending ? undefined : merged(stored, spec))));
      return [...open.filter((record) => record !== own), updated ?? (await store.add(spec))];
    }
    const ended = open.filter((record) => ends(spec, record.spec));
    for (const record of ended) await store.update(record, (stored) => endedBy(stored, spec));
    if (spec.verdict !== 'Allowed' || !own || !ended.includes(own)) await store.add(spec);
    return open.filter((record) => !ended.includes(record));
  }
}
