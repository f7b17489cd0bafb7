import { blockerFor, summarize } from '../api/blocker.js';
import { type Drain, isActive, type Target } from '../api/drain.js';
import { isTerminating } from '../api/object.js';
import { messageOf } from '../api/text.js';
import type { Drainer } from '../drainers/drainer.js';
import { hasStatus } from '../kube/client.js';
import { backoff, Notifier, pause } from '../kube/clock.js';
import { DRAINS } from '../kube/resources.js';
import { holdBack, limitsOf } from './admission.js';
import { Attempt } from './attempt.js';
import { gatherFacts } from './facts.js';
import type { Queue } from './queue.js';
import { type CoordinatorDeps, DrainRecord } from './record.js';
import { answered, started } from './status.js';
import { abandonedAt, type Facts, forgetAt, isFirstTry, nextStep, type Step } from './transitions.js';
import { undoDrain } from './undo.js';

const QUEUED_POLL_MS = 15_000;
const IDLE_POLL_MS = 10 * 60_000;
const TROUBLE_POLL_MS = 2000;
/** A controller may ask every second, and the question whether a failed drain is still blocked costs calls. */
const RETRY_CHECK_EVERY_MS = 15_000;
/**
 * A scale-down that the gate has just allowed needs a moment to show. Lifting the member's exclusion meanwhile would
 * send shards to a member that is leaving.
 */
const VERDICT_SETTLES_MS = 1000;

/** Takes one Drain through its life, one pass at a time. */
export class Worker {
  readonly notifier: Notifier;
  private readonly drainer: Drainer;
  private readonly attempt: Attempt;
  private retryCheckedAt = -Infinity;
  /** It has been Drained since its last undo. */
  private hadProof = false;

  constructor(
    private readonly name: string,
    private readonly target: Target,
    private readonly queue: Queue,
    private readonly deps: CoordinatorDeps,
  ) {
    this.notifier = new Notifier(deps.client.clock);
    this.drainer = deps.drainers[target.kind];
    this.attempt = new Attempt(this.drainer, deps, this.notifier.notify);
  }

  /** Ends when the Drain is gone. `doubtful` says that the informer may lag behind an earlier write. */
  async work(doubtful: boolean, passed: () => void): Promise<void> {
    const { client, drains } = this.deps;
    for (let failures = 0; !client.signal.aborted;) {
      try {
        const drain = doubtful ? await this.read() : drains.get(this.name);
        if (!drain || drain.spec.target.kind !== this.target.kind) {
          await this.sweep(drain);
          break;
        }
        const waitMs = await this.pass(new DrainRecord(drain, this.deps));
        [failures, doubtful] = [0, false];
        passed();
        if (waitMs > 0) await this.notifier.wait(waitMs, client.signal);
      } catch (error) {
        doubtful = true;
        if (hasStatus(error, 409) && ++failures < 5) continue;
        this.queue.stepAside(this.name);
        passed();
        await this.complain(error);
        await pause(client.clock, backoff(client.clock, ++failures, 100, TROUBLE_POLL_MS), client.signal);
      }
    }
    await this.attempt.stop();
    this.queue.forget(this.name);
  }

  private async read(): Promise<Drain | undefined> {
    const drain = await this.deps.client.get(DRAINS, { name: this.name });
    return drain && this.deps.drains.upsert(drain);
  }

  /** A Drain whose finalizer was stripped, or a write that landed after its undo, leaves marks on a node. */
  private async sweep(other: Drain | undefined): Promise<void> {
    await this.attempt.stop();
    if (other || this.target.kind !== 'Node') return;
    const stub = { metadata: { name: this.name }, spec: { target: this.target } } as Drain;
    const sighting = await this.drainer.observe(stub).catch(() => undefined);
    if (sighting?.marked && !sighting.leaving && !(await this.read())) await this.drainer.undo(stub);
  }

  private async pass(record: DrainRecord): Promise<number> {
    const facts = await gatherFacts(record.drain, this.deps);
    if (record.status.phase === 'Drained') this.hadProof = true;
    record.status = { ...record.status, error: facts.fault?.message };
    let step = nextStep(record.drain, facts, this.now());
    for (; step.do === 'become'; step = nextStep(record.drain, facts, this.now())) {
      record.status = step.status;
      if (step.stop) break;
    }
    if (record.status.phase !== 'Draining') await this.attempt.stop();
    if (step.do !== 'wait') this.queue.stepAside(this.name);
    if (isActive(record.drain) && !isTerminating(record.drain)) await record.setFinalizer(true);
    const waitMs = await this.act(step, record, facts);
    const deadAt = isActive(record.drain) ? facts.sighting?.node?.deadAt : undefined;
    const ahead = [deadAt ?? 0, abandonedAt(record.status, facts.settings), forgetAt(record.status, facts.settings)]
      .map((time) => time - this.now())
      .filter((ms) => ms > 0);
    const troubled = facts.fault && (isActive(record.drain) || record.status.held);
    return Math.min(waitMs, troubled ? TROUBLE_POLL_MS : Infinity, ...ahead);
  }

  private async act(step: Step, record: DrainRecord, facts: Facts): Promise<number> {
    switch (step.do) {
      case 'become':
        await record.save();
        return 0;
      case 'wait':
        return this.awaitTurn(record, facts);
      case 'drain':
        return this.attempt.drain(record, facts);
      case 'expire':
        return this.attempt.expire(record, facts);
      case 'declare dead':
        return this.attempt.declareDead(record, facts);
      case 'keep':
        return this.attempt.keep(record, facts);
      case 'retry': {
        const due = this.now() - this.retryCheckedAt >= RETRY_CHECK_EVERY_MS;
        if (due) this.retryCheckedAt = this.now();
        const free = due && !facts.fault && !(await this.drainer.stillBlocked(record.drain));
        await record.save(free ? step.status : answered(record.status));
        return 0;
      }
      case 'undo':
        // The status goes first: it voids the proof before the victim is given back.
        await record.save();
        if (this.hadProof && this.target.kind === 'Pod' && !record.status.goneTime) {
          this.hadProof = false;
          await pause(this.deps.client.clock, VERDICT_SETTLES_MS, this.deps.client.signal);
          return 0;
        }
        if (!(await undoDrain(record.drain, this.deps))) return TROUBLE_POLL_MS;
        await record.save({ ...record.status, held: undefined, exclusion: undefined });
        return facts.sighting?.marked ? 10 : 0;
      case 'release':
        await record.setFinalizer(false);
        return IDLE_POLL_MS;
      case 'forget':
        await this.deps.client.delete(DRAINS, record.drain);
        return IDLE_POLL_MS;
      case 'rest':
        // A request that arrives while the undo is pending keeps its claim to the next attempt.
        await record.save(record.status.held ? record.status : answered(record.status));
        return record.status.held ? Math.min(this.drainer.pollMs, TROUBLE_POLL_MS) : IDLE_POLL_MS;
    }
  }

  private async awaitTurn(record: DrainRecord, facts: Facts): Promise<number> {
    const { drain } = record;
    const hold = holdBack(drain, facts, this.now());
    if (hold) this.queue.stepAside(this.name);
    let turn = hold ?? this.queue.turnOf(drain, limitsOf(facts), this.now());
    // Nothing is evicted from an empty victim. One that somebody else has cordoned and emptied is drained already.
    const mayGoRound = !facts.fault && (isFirstTry(record.status, this.now()) || facts.sighting?.node?.cordoned);
    if (turn !== 'now' && mayGoRound && (await this.drainer.isEmpty(drain.spec.target))) turn = 'now';
    if (turn === 'now') {
      record.status = started(drain, facts.settings, this.now());
      this.queue.reserve(record.drain);
      return this.attempt.drain(record, facts);
    }
    const { reason, message } = turn;
    await record.save({ ...answered(record.status), reason, message, ...summarize(facts.fault ? [facts.fault] : []) });
    return Math.min(QUEUED_POLL_MS, (hold?.until ?? Infinity) - this.now());
  }

  /** Shows an error on the Drain, if the Drain can be written at all. */
  private async complain(error: unknown): Promise<void> {
    const { client, log } = this.deps;
    if (client.signal.aborted) return;
    log.warn({ drain: this.name }, `retrying after an error: ${messageOf(error)}`);
    try {
      const drain = await this.read();
      if (!drain) return;
      const { status = {} } = drain;
      const blocker = blockerFor(error, this.target);
      const shown = status.phase === 'Queued' || status.phase === 'Draining' ? summarize([blocker]) : {};
      await new DrainRecord(drain, this.deps).save({ ...status, ...shown, error: blocker.message });
    } catch {
      // The log has it.
    }
  }

  private now(): number {
    return this.deps.client.clock.now();
  }
}
