// The coordinator's part in the audit trail: it adds how drains ended, ends what nobody repeats, and prunes.
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { type AuditRecord, type AuditSpec, OPEN_LABEL, OVERRIDE_LABEL } from '../../api/audit-record.js';
import { type Drain, isActive } from '../../api/drain.js';
import { DEFAULT_AUDIT } from '../../api/settings.js';
import { messageOf } from '../../api/text.js';
import { instant, parseDuration, timestamp } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { every } from '../../kube/clock.js';
import type { Informer } from '../../kube/informer.js';
import type { PolicySource } from '../../kube/policy-source.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import { concerns, withAttempts } from './content.js';
import { namePrefix, RecordStore } from './store.js';

const TICK_MS = 2000;
/** By then the gates have written the records that an attempt concerns. */
const RECORDS_ARRIVE_WITHIN_MS = 5000;
const CAP_EVERY_MS = 20_000;
const SWEEP_EVERY_MS = 5 * 60_000;
/** Small pages keep the heap from growing for records that are only passing through. */
const PAGE_SIZE = 100;
const CONCURRENT_WRITES = 4;

export interface UpkeepDeps {
  client: KubeClient;
  drains: Informer<Drain>;
  policy: PolicySource;
  log: Logger;
}

function hasJustEnded(current: Drain | undefined, previous: Drain | undefined): current is Drain {
  const { finishTime, goneTime } = current?.status ?? {};
  // An empty node that goes at once has nothing to add.
  const hasDrained =
    current?.status?.origin === 'User' || Boolean(current?.status?.requests ?? current?.status?.removedPods);
  return (
    hasDrained &&
    finishTime !== undefined &&
    (finishTime !== previous?.status?.finishTime || goneTime !== previous.status.goneTime)
  );
}

export class RecordUpkeep {
  private readonly store: RecordStore;
  /** Drains as they were when an attempt ended, since the next attempt or a deletion may follow at once. */
  private ended: { drain: Drain; at: number }[] = [];

  constructor(private readonly deps: UpkeepDeps) {
    this.store = new RecordStore(deps.client);
  }

  /** Runs until the client's signal aborts. */
  async run(): Promise<void> {
    const { client, drains, policy, log } = this.deps;
    const { clock, signal } = client;
    drains.subscribe((current, previous) => {
      if (hasJustEnded(current, previous)) this.ended.push({ drain: current, at: clock.monotonic() });
    }, signal);
    const last = { cap: -Infinity, sweep: -Infinity, policy: policy() };
    await every(clock, TICK_MS, signal, async () => {
      const now = clock.monotonic();
      if (last.policy !== policy()) Object.assign(last, { cap: -Infinity, sweep: -Infinity, policy: policy() });
      try {
        if (this.ended.length > 0) await this.addAttempts(now);
        if (now - last.sweep >= SWEEP_EVERY_MS) {
          last.sweep = now;
          await this.endQuietRecords();
          await this.pruneByAge();
        }
        if (now - last.cap >= CAP_EVERY_MS) {
          last.cap = now;
          await this.pruneToCap();
        }
      } catch (error) {
        if (!signal.aborted) log.warn(`audit records could not be kept up: ${messageOf(error)}`);
      }
    });
  }

  private async addAttempts(now: number): Promise<void> {
    const drains = this.ended.map(({ drain }) => drain);
    // Whatever fails here, the next sweep finds on the Drains.
    this.ended = this.ended.filter(({ at }) => now - at < RECORDS_ARRIVE_WITHIN_MS);
    await this.updateAll(await this.store.openWithDrains(), (spec) => this.withEnding(spec, drains));
  }

  private withEnding(spec: AuditSpec, drains: readonly Drain[]): AuditSpec {
    const updated = withAttempts(spec, drains);
    const own = drains.find((drain) => drain.metadata.name === spec.victims?.[0]?.drain && concerns(drain, spec));
    return spec.action === 'Remove' || !own
      ? updated
      : { ...updated, ending: own.status?.phase, endTime: own.status?.finishTime };
  }

  private async endQuietRecords(): Promise<void> {
    const { client, drains, policy } = this.deps;
    const now = client.clock.now();
    const end = (spec: AuditSpec): AuditSpec => {
      const own = spec.victims?.flatMap(({ drain }) => drains.get(drain) ?? []) ?? [];
      const updated = this.withEnding(spec, own);
      const quietMs = now - instant(spec.lastTime);
      const areGone = updated.victims?.every(({ ending }) => ending === 'Removed') ?? false;
      const isOver = quietMs > (areGone ? SWEEP_EVERY_MS : parseDuration(policy().abandonAfter)) && !own.some(isActive);
      return updated.ending || !isOver
        ? updated
        : { ...updated, ending: areGone ? 'Removed' : 'NotRepeated', endTime: timestamp(now) };
    };
    for await (const { items } of client.pages(AUDIT_RECORDS, { labelSelector: OPEN_LABEL }, PAGE_SIZE))
      await this.updateAll(items, end);
  }

  private async pruneByAge(): Promise<void> {
    const { client, policy } = this.deps;
    const cutoff = client.clock.now() - parseDuration(policy().audit.retention ?? DEFAULT_AUDIT.retention);
    const isOld = ({ spec }: AuditRecord): boolean => instant(spec.endTime ?? spec.lastTime) < cutoff;
    for await (const { items } of client.pages(AUDIT_RECORDS, {}, PAGE_SIZE)) {
      await this.deleteAll(items.filter(isOld));
      if (items.some(({ metadata }) => metadata.name > `${namePrefix(timestamp(cutoff))}~`)) return;
    }
  }

  /** The oldest go first, and overrides only once nothing else is left. */
  private async pruneToCap(): Promise<void> {
    const { client, policy } = this.deps;
    let excess = (await client.count(AUDIT_RECORDS)) - (policy().audit.maxRecords ?? DEFAULT_AUDIT.maxRecords);
    for (const labelSelector of [`!${OVERRIDE_LABEL}`, OVERRIDE_LABEL]) {
      if (excess <= 0) return;
      for await (const { items } of client.pages(AUDIT_RECORDS, { labelSelector }, Math.min(excess, PAGE_SIZE))) {
        await this.deleteAll(items.slice(0, excess));
        excess -= items.length;
        if (excess <= 0) return;
      }
    }
  }

  private async updateAll(records: readonly AuditRecord[], change: (spec: AuditSpec) => AuditSpec): Promise<void> {
    await pLimit(CONCURRENT_WRITES).map(records, (record) => this.store.update(record, change));
  }

  private async deleteAll(records: readonly AuditRecord[]): Promise<void> {
    await pLimit(CONCURRENT_WRITES).map(records, (record) => this.deps.client.delete(AUDIT_RECORDS, record));
  }
}
