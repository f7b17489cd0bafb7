import { groupBy } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { attemptId, type AuditRecord, type AuditSpec } from '../../api/audit-record.js';
import { type Drain, isActive } from '../../api/drain.js';
import { describeTarget } from '../../api/names.js';
import { timestamp } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import type { Informer } from '../../kube/informer.js';
import { isServerState } from '../records/notes.js';
import { RecordStore } from '../records/store.js';
import { listedAttempts, Progress, progressOf, withEarliestEnds } from '../reducer/progress.js';
import { hasLapsed, requestKeyOf } from '../reducer/record-of.js';
import { concluded } from '../reducer/reduce.js';
import { type Trail, victimOf } from '../trail.js';

/** By then every gate has written the records of its verdicts. */
export const RECORDS_ARRIVE_WITHIN_MS = 20_000;
const REMEMBER_MS = 10 * 60_000;

/** Who began an attempt that no record names, as far as its Drain says. */
function requesterOf({ status = {} }: Drain): string {
  return (status.origin === 'Denial' && (status.lastRequest?.cause?.user ?? status.requests?.[0]?.user)) || '';
}

/**
 * What this replica, as the coordinator, has lately seen of attempts. A gate may write a record after the attempt that it
 * names has ended, and an Eviction call may end after the replica's term.
 */
export class Attempts {
  readonly progress = new Progress();
  /** The attempts that have removed a pod which no record is known to list, each with the time of the first. */
  private readonly unlisted = new Map<string, { drain: Drain; since: number }>();
  /** For an attempt that began when a proof failed: the one that it carries on. */
  private readonly earlierOf = new LRUCache<string, string>({ max: 1000 });

  constructor(
    /** It outlives the term. */
    private readonly client: KubeClient,
    private readonly drains: Informer<Drain>,
    private readonly trail: Trail,
  ) {
    trail.subscribe((event, drain) => {
      this.progress.add(event);
      if (drain) this.expectRecord(drain);
    });
  }

  /** Makes an event of each new phase, until the signal aborts. */
  follow(signal: AbortSignal): void {
    for (const drain of this.drains.values().filter(isActive)) this.takeUp(drain);
    this.drains.subscribe((current, previous) => {
      if (current && !previous) return this.takeUp(current);
      const [now, before] = [current, previous].map((drain) => drain?.status?.phase && progressOf(drain));
      if (previous && before && isActive(previous) && now?.attempt !== before.attempt) {
        const carriesOn = current?.metadata.uid === previous.metadata.uid && previous.status?.phase === 'Drained';
        if (carriesOn) this.earlierOf.set(attemptId(current), attemptId(previous));
        this.announce(previous, carriesOn ? 'Restarted' : 'Cancelled');
      }
      if (current && now && (now.attempt !== before?.attempt || now.state !== before?.state)) this.announce(current);
    }, signal);
  }

  /** For an attempt that an earlier coordinator ran: what its Drain says of it. That coordinator has logged the pods. */
  takeUp(drain: Drain): void {
    const { phase, removedPods: pods, startTime } = drain.status ?? {};
    const [{ name }, attempt] = [drain.metadata, attemptId(drain)];
    const known = this.progress.of(name).findLast((change) => change.attempt === attempt && change.state);
    if (!phase || known?.state === progressOf(drain).state) return;
    this.announce(drain);
    if (!pods || !startTime) return;
    this.progress.addChange({ drain: name, attempt, pods, eventTime: startTime });
    if (phase === 'Draining') this.expectRecord(drain);
  }

  noteListedIn(spec: AuditSpec): void {
    if (!hasLapsed(spec)) for (const attempt of listedAttempts(spec)) this.unlisted.delete(attempt ?? '');
  }

  /**
   * Finds a record for each pod that no open one has taken within `waitMs`. That is one which has just been closed, or
   * else a new one, as for a retry that nobody had to ask for.
   */
  async recordUnlisted(waitMs = RECORDS_ARRIVE_WITHIN_MS): Promise<void> {
    const dueBy = this.client.clock.monotonic() - waitMs;
    if (![...this.unlisted.values()].some(({ since }) => since <= dueBy)) return;
    const records = await this.addToRecentRecords();
    for (const [attempt, { drain, since }] of this.unlisted) {
      if (since > dueBy) continue;
      this.unlisted.delete(attempt);
      const own = [attempt, this.earlierOf.get(attempt) ?? attempt];
      const named = records.find(({ spec }) => spec.victims?.some((victim) => own.includes(victim.attempt ?? '')));
      const { target } = drain.spec;
      this.trail.note({
        action: 'Evict',
        key: `Evict/${attempt}`,
        user: named?.spec.user ?? requesterOf(this.drains.get(drain.metadata.name) ?? drain),
        object: { kind: 'Drain', name: drain.metadata.name, uid: drain.metadata.uid },
        message: `drained ${describeTarget(target)}, in an attempt whose pods no other record lists`,
        firstTime: drain.status?.startTime ?? timestamp(this.client.clock.now()),
        victims: [victimOf(target, drain.status?.uid, attempt)],
      });
    }
  }

  /** For a replica whose term is over, so that it loses nothing that it has seen. Returns the records as they were. */
  async addToRecentRecords(): Promise<AuditRecord[]> {
    if (this.progress.isEmpty) return [];
    // Only the coordinator closes a refusal, once it has counted it on the Drain.
    const store = new RecordStore(this.client, 'Gate');
    const records = (await store.recent()).filter(({ spec }) => !isServerState(spec));
    for (const group of Object.values(groupBy(records, ({ spec }) => requestKeyOf(spec))))
      await store.update(group, (specs) =>
        concluded(
          specs.map((spec) => withEarliestEnds(spec, this.progress)),
          this.progress,
        ),
      );
    for (const { spec } of records) this.noteListedIn(spec);
    return records;
  }

  /** Before the process ends. The gates have by now written the records that were waiting at the end of its term. */
  async flush(): Promise<void> {
    await (this.unlisted.size > 0 ? this.recordUnlisted(0) : this.addToRecentRecords());
  }

  forgetOld(): void {
    this.progress.forget(timestamp(this.client.clock.now() - REMEMBER_MS), (name, attempt) => {
      const drain = this.drains.get(name);
      return drain !== undefined && isActive(drain) && attemptId(drain) === attempt;
    });
  }

  private expectRecord(drain: Drain): void {
    const attempt = attemptId(drain);
    if (!this.unlisted.has(attempt)) this.unlisted.set(attempt, { drain, since: this.client.clock.monotonic() });
  }

  private announce(drain: Drain, state = progressOf(drain).state): void {
    this.trail.emit({ ...progressOf(drain), state }, `the attempt on ${describeTarget(drain.spec.target)} is ${state}`);
  }
}
