import { type Blocker, blockerFor, summarize } from '../api/blocker.js';
import { type Drain, type DrainStatus, type Outcome, siblingsOf } from '../api/drain.js';
import { readProof } from '../api/proof.js';
import { instant, parseDuration, timestamp } from '../api/time.js';
import type { Drainer, Holder } from '../drainers/drainer.js';
import { hasStatus, retryConflicts } from '../kube/client.js';
import { DRAINS } from '../kube/resources.js';
import { markHolder, markMachine, needsProof, readMachine } from './marks.js';
import { type CoordinatorDeps, DrainRecord } from './record.js';
import { Run } from './run.js';
import { answered, drained, ended, queued, requestOf, resumed, timeoutOf } from './status.js';
import { type Facts, isLeaving } from './transitions.js';

/** How long past its deadline a drain that may proceed keeps trying to issue the proof, before it fails. */
const CONCLUDE_WITHIN_MS = 10_000;
const RETRY_MS = 500;

/**
 * What is done to a victim from the start of its drain to its removal. It remembers nothing that a restart could not
 * do without. Each step returns the milliseconds until it wants to be looked at again.
 */
export class Attempt {
  private run?: Run;
  private overdueSince?: number;
  private verifiedAt = -Infinity;

  constructor(
    private readonly drainer: Drainer,
    private readonly deps: CoordinatorDeps,
    private readonly wake: () => void,
  ) {}

  /** Resolves once the drainer has let go of the victim. */
  async stop(): Promise<void> {
    const { run } = this;
    this.run = this.overdueSince = undefined;
    run?.stop();
    await run?.done;
  }

  async drain(record: DrainRecord, facts: Facts): Promise<number> {
    this.overdueSince = undefined;
    if (this.run?.state === 'finished') {
      const blockers = await this.issue(record, facts, 'Complete');
      await this.stop();
      if (blockers.length === 0) return 0;
      await record.save({ ...answered(record.status), ...summarize(blockers) });
      return RETRY_MS;
    }
    const trouble = facts.fault && !this.run?.report ? summarize([facts.fault]) : {};
    await record.save({ ...answered(record.status), ...this.run?.report, ...trouble });
    const deadline = instant(record.status.deadline);
    if (!facts.fault) {
      await this.mark(record.drain, facts.sighting?.holder, facts);
      if (!this.run || this.run.state === 'stopped') this.run = this.begin(record.drain);
    }
    this.run?.stopAt(deadline);
    return Math.min(this.drainer.pollMs, deadline - this.now());
  }

  async expire(record: DrainRecord, facts: Facts): Promise<number> {
    const { run } = this;
    const finished = run?.state === 'finished';
    run?.stop();
    await run?.done;
    if (!finished) record.status = { ...record.status, ...run?.report };
    await record.save();
    this.overdueSince ??= this.now();
    const { onTimeout } = timeoutOf(record.drain, facts.settings);
    let trouble: Blocker[] = [];
    try {
      // The victim may have emptied while no coordinator was running.
      const empty = finished || (!run && (await this.drainer.isEmpty(record.drain.spec.target)));
      if (empty && (await this.issue(record, facts, 'Complete')).length === 0) return 0;
      const outcome = ({ Fail: undefined, Proceed: 'TimedOut', Force: 'Forced' } as const)[onTimeout];
      if (outcome) await this.drainer.conclude(record.drain, outcome);
      if (!record.status.blockers) record.status = { ...record.status, ...summarize(await this.whatIsLeft(record)) };
      if (outcome) {
        trouble = await this.issue(record, facts, outcome);
        if (trouble.length === 0) return 0;
      }
    } catch (error) {
      if (hasStatus(error, 409)) throw error;
      trouble = [blockerFor(error, record.drain.spec.target)];
    }
    if (onTimeout !== 'Fail' && this.now() - this.overdueSince < CONCLUDE_WITHIN_MS) return RETRY_MS;
    const blockers = record.status.blockers ? {} : summarize(trouble);
    const left = finished ? 'the proof could not be issued' : record.status.message;
    const cause: [string, string] = ['DeadlineExceeded', `the deadline passed: ${left}`];
    await record.save(ended({ ...answered(record.status), ...blockers }, 'Failed', cause, this.now()));
    return 0;
  }

  async declareDead(record: DrainRecord, facts: Facts): Promise<number> {
    await this.stop();
    await record.save({ ...record.status, held: true, pool: facts.settings.pool?.name });
    await this.drainer.conclude(record.drain, 'NodeDead');
    return (await this.issue(record, facts, 'NodeDead')).length === 0 ? 0 : RETRY_MS;
  }

  /** Checks the proof now and then, and whenever a request waits for it; and hands it to whoever lacks it. */
  async keep(record: DrainRecord, facts: Facts): Promise<number> {
    const { sighting, machine, settings, fault } = facts;
    const { status, drain } = record;
    const { pollMs } = this.drainer;
    if (fault) {
      await record.save(answered(status));
      return pollMs;
    }
    let holder = sighting?.holder;
    // A workload cluster may run a draingate of its own, which proves the Node's deletion once the Machine is going.
    const issuer = holder && readProof(holder.object)?.drain;
    const theirs = isLeaving(facts) && issuer !== undefined && issuer !== drain.metadata.name;
    const lacking = needsProof(drain, machine) || (!theirs && needsProof(drain, holder?.object));
    const asked = status.lastRequest?.serial !== status.handledRequest && status.lastRequest?.waitUntil !== undefined;
    const revived = status.outcome === 'NodeDead' && (sighting?.node?.deadAt ?? 0) > this.now();
    if (lacking || asked || revived || this.now() - this.verifiedAt >= pollMs) {
      const live = await this.drainer.verify(drain, status.outcome as Outcome, status.finishTime ?? '');
      this.verifiedAt = this.now();
      if (live.uid !== status.uid) return RETRY_MS;
      if (live.blockers.length > 0) {
        // A node that comes back to life never had a turn, so it queues for one.
        const again = status.outcome === 'NodeDead' && !isLeaving(facts);
        await record.save(
          again
            ? queued(status, status.origin ?? 'User', status.uid, this.now())
            : resumed(drain, settings, live.blockers, this.now()),
        );
        return 0;
      }
      holder = live.holder;
    }
    await this.mark(drain, theirs ? undefined : holder, facts);
    const proofUids = [holder?.object, machine].flatMap((object) => object?.metadata.uid ?? []);
    await record.save({ ...answered(status), proofUids });
    return pollMs;
  }

  /**
   * Issues the proof if its live condition holds, and otherwise returns what stands in the way. The status is written
   * last: an annotation without it is worthless, and whoever sees Drained can rely on the annotation.
   */
  private async issue(record: DrainRecord, facts: Facts, outcome: Outcome): Promise<Blocker[]> {
    const result = await retryConflicts(async (): Promise<Blocker[] | DrainStatus> => {
      const time = timestamp(this.now());
      const [live, machine] = await Promise.all([
        this.drainer.verify(record.drain, outcome, time),
        readMachine(this.deps.client, record.status.machine),
      ]);
      if (live.blockers.length > 0) return live.blockers;
      if (live.uid !== record.status.uid) throw new Error('the target has been replaced');
      const uids = [live.holder?.object, machine].flatMap((object) => object?.metadata.uid ?? []);
      const status = drained(answered(record.status), outcome, time, uids);
      const drain = { ...record.drain, status };
      await markHolder(drain, live.holder);
      await markMachine(this.deps.client, drain, machine, this.wantsPin(status, facts));
      return status;
    });
    if (Array.isArray(result)) return result;
    await record.save(result);
    this.verifiedAt = this.now();
    return [];
  }

  /** For an attempt that ends before any drainer has reported on it, as when no coordinator was running. */
  private whatIsLeft({ drain }: DrainRecord): Promise<Blocker[]> {
    return this.drainer.verify(drain, 'Complete', timestamp(this.now())).then(
      ({ blockers }) => blockers,
      (error: unknown) => [blockerFor(error, drain.spec.target)],
    );
  }

  private async mark(drain: Drain, holder: Holder | undefined, facts: Facts): Promise<void> {
    await markHolder(drain, holder);
    await markMachine(this.deps.client, drain, facts.machine, this.wantsPin(drain.status ?? {}, facts));
  }

  /** A user's drain outlives a scale-down that was given up, but the pin does not. */
  private wantsPin(status: DrainStatus, facts: Facts): boolean {
    const request = requestOf(status);
    if (!request?.scaleDown) return false;
    const lapsed = this.now() - instant(request.time) >= parseDuration(facts.settings.abandonAfter);
    return status.origin === 'Denial' || isLeaving(facts) || !lapsed;
  }

  private begin(first: Drain): Run {
    const { client, drains, policy } = this.deps;
    const drain = (): Drain => drains.get(first.metadata.name) ?? first;
    // A sibling that waits for a person is not about to join in.
    const mayJoin = ({ status }: Drain): boolean =>
      status?.phase !== 'Queued' || (policy().autoDrain && drain().status?.origin === 'Denial');
    const record = (change: DrainStatus): Promise<void> =>
      retryConflicts(async () => {
        const live = await client.get(DRAINS, first.metadata);
        if (live?.status?.phase !== 'Draining' || live.status.attempt !== first.status?.attempt) {
          throw new Error('the attempt is over');
        }
        await new DrainRecord(live, this.deps).save({ ...live.status, ...change });
      });
    const siblings = (): Drain[] => siblingsOf(drain(), drains.values()).filter(mayJoin);
    return new Run(this.drainer, { drain, siblings, record, signal: client.signal }, client.clock, this.wake);
  }

  private now(): number {
    return this.deps.client.clock.now();
  }
}
