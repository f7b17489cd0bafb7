// One Roll, from its stored progress until it ends or stops: which node is next, and when.
import {
  isOutOfService,
  isRolled,
  isUnderWay,
  newRollCommand,
  type Roll,
  type RolledNode,
  type RollSpec,
  type RollStatus,
  unfinishedAmong,
} from '../api/roll.js';
import { count, firstFew } from '../api/text.js';
import { instant, parseDuration, timestamp, toTheSecond } from '../api/time.js';
import { Notifier, pause } from '../kube/clock.js';
import { zoneOf } from '../kube/nodes.js';
import { NODES } from '../kube/resources.js';
import type { RollDeps } from './deps.js';
import { whyJobsCannotRun } from './job-template.js';
import { NodeRoll, type RollContext } from './node-roll.js';
import { RollProgress } from './progress.js';
import { askPrometheus, ASK_EVERY_MS } from './prometheus.js';
import { TICK_MS } from './waiting.js';

/** A runner that has not renewed for this long, by the coordinator's clock, has died or lost its connection. */
const RUNNER_SILENT_MS = 30_000;

type Cause = Required<Pick<RollStatus, 'reason' | 'message'>>;

/** Why a roll that has nothing under way is not complete. */
function causeOfStop(nodes: readonly RolledNode[]): Cause {
  const failed = nodes.filter(({ stopped }) => stopped);
  if (failed.length > 0)
    return { reason: 'NodeFailed', message: firstFew(failed.map(({ name, message }) => `node ${name}: ${message}`)) };
  const left = nodes.filter((node) => !isRolled(node));
  if (left.some(({ step }) => step !== 'Skipped'))
    return { reason: 'NoRunner', message: 'no process runs its command' };
  const names = firstFew(left.map(({ name }) => name));
  return { reason: 'Skipped', message: `${count(left.length, 'node')} skipped: ${names}` };
}

export class RollRun implements RollContext {
  readonly progress: RollProgress;
  private readonly changed: Notifier;
  private readonly underWay = new Map<string, { node: NodeRoll; done: Promise<void> }>();
  private readonly zones = new Map<string, string | undefined>();
  private renewal?: { of: string; seenAt: number };
  private hasFailedNode = false;
  private jobProblem?: Cause;

  constructor(
    roll: Roll,
    readonly deps: RollDeps,
    private readonly life: AbortController,
    /** The UIDs of the Rolls that this coordinator has let begin. */
    private readonly begun: Set<string>,
  ) {
    this.progress = new RollProgress(roll, deps, life);
    this.changed = new Notifier(deps.client.clock);
    deps.rolls.subscribe(() => this.wakeAll(), life.signal);
    deps.drains.subscribe((current, previous) => {
      this.underWay.get((current ?? previous)?.spec.target.name ?? '')?.node.wake();
    }, life.signal);
  }

  async run(): Promise<void> {
    const { progress } = this;
    try {
      const command = newRollCommand(progress.roll);
      if (command) await this.take(command);
      if (progress.summary.phase !== 'Stopped') {
        await this.waitForOtherRolls();
        await this.rollNodes();
        await this.conclude();
      }
      if (progress.summary.phase === 'Stopped') await this.waitForRunner();
    } catch (error) {
      this.life.abort(error);
      await Promise.all([...this.underWay.values()].map(({ done }) => done));
      throw error;
    }
  }

  hasRunner(): boolean {
    const { runner } = this.progress.spec;
    const [of, now] = [this.latestRenewal(), this.deps.client.clock.monotonic()];
    if (this.renewal?.of !== of) this.renewal = { of, seenAt: now };
    return runner !== undefined && now - this.renewal.seenAt < RUNNER_SILENT_MS;
  }

  isStopping(): boolean {
    const { job, runner } = this.progress.spec;
    const lacksRunner = !job && (!this.hasRunner() || runner?.finishing === true);
    return this.hasFailedNode || this.jobProblem !== undefined || this.isAborting() || lacksRunner;
  }

  /** A new command applies to the nodes at which the roll has stopped. Any others simply go on. */
  private async take({ action, id }: NonNullable<RollSpec['command']>): Promise<void> {
    const { progress } = this;
    const hasStopped = (node: RolledNode): boolean => node.stopped ?? progress.summary.phase === 'Stopped';
    const takeFor = async (node: RolledNode): Promise<void> => {
      const { name, step } = node;
      if (action === 'Abort') return hasStopped(node) ? new NodeRoll(this, name).giveUp() : undefined;
      if (!isUnderWay(node) || (hasStopped(node) && !progress.isInSpec(name))) return progress.reset(name);
      const runsAgain = action === 'Rerun' && step === 'AwaitingNode';
      return progress.record(name, { stopped: undefined, step: runsAgain ? 'Running' : step });
    };
    const unfinished = progress.begunNodes().filter((node) => !isRolled(node));
    const taking = Promise.all(unfinished.map(takeFor));
    // A Rerun must not be taken twice, so it is marked as handled in the same write. An Abort can be repeated.
    if (action === 'Abort') await taking;
    await Promise.all([taking, progress.update({ phase: 'Running', reason: undefined, handledCommand: id })]);
  }

  /** Two rolls of the same nodes would each undo the other's care to take one at a time. */
  private async waitForOtherRolls(): Promise<void> {
    const { progress, begun } = this;
    const { client, rolls } = this.deps;
    const { uid } = progress.roll.metadata;
    const isInTheWay = (other: Roll): boolean =>
      other.metadata.uid !== uid &&
      (other.status?.startTime !== undefined || begun.has(other.metadata.uid)) &&
      unfinishedAmong(other, progress.spec.nodes).length > 0;
    while (!progress.summary.startTime && !this.isAborting()) {
      const other = rolls.values().find(isInTheWay);
      if (other) {
        const shared = firstFew(unfinishedAmong(other, progress.spec.nodes));
        await this.show({ reason: 'OtherRoll', message: `roll/${other.metadata.name} has yet to finish ${shared}` });
        await this.waitForChange();
      } else {
        begun.add(uid);
        await progress.update({ phase: 'Running', reason: undefined, startTime: timestamp(client.clock.now()) });
      }
    }
  }

  /** After the first failure no further node begins, and those whose command has started are allowed to finish. */
  private async rollNodes(): Promise<void> {
    const { client } = this.deps;
    const begunNodes = this.progress.begunNodes();
    this.hasFailedNode = begunNodes.some(({ stopped }) => stopped);
    for (const node of begunNodes) if (isUnderWay(node) && !node.stopped) this.start(node.name);

    for (let next = this.nextNode(); next || this.underWay.size > 0; next = this.nextNode()) {
      if (!next || !(await this.hasRoomFor(next))) {
        await this.waitForChange();
        continue;
      }
      const hold = await this.whatHolds();
      await this.show(hold);
      if (hold) {
        await pause(client.clock, Math.min(ASK_EVERY_MS, hold.forMs ?? Infinity), client.signal);
        client.signal.throwIfAborted();
        continue;
      }
      this.jobProblem = await whyJobsCannotRun(client, this.progress.spec, next);
      if (!this.isStopping() && this.progress.isInSpec(next)) this.start(next);
    }
  }

  private nextNode(): string | undefined {
    const { progress } = this;
    const isWaiting = ({ name }: { name: string }): boolean =>
      progress.node(name).step === 'Waiting' && !this.underWay.has(name);
    return this.isStopping() ? undefined : progress.spec.nodes.find(isWaiting)?.name;
  }

  private async hasRoomFor(name: string): Promise<boolean> {
    const { parallel = 1, byZone } = this.progress.spec;
    if (this.underWay.size >= parallel) return false;
    const [other] = this.underWay.keys();
    return !byZone || other === undefined || (await this.zoneOf(other)) === (await this.zoneOf(name));
  }

  private async zoneOf(name: string): Promise<string | undefined> {
    if (!this.zones.has(name)) {
      const node = await this.deps.client.get(NODES, { name });
      this.zones.set(name, node && zoneOf(node));
    }
    return this.zones.get(name);
  }

  private async whatHolds(): Promise<(Cause & { forMs?: number }) | undefined> {
    const { spec, summary } = this.progress;
    const dueAt = summary.lastNodeTime && spec.delay ? instant(summary.lastNodeTime) + parseDuration(spec.delay) : 0;
    const forMs = dueAt - this.deps.client.clock.now();
    if (forMs > 0) return { reason: 'Delay', message: `the next node starts at ${toTheSecond(dueAt)}`, forMs };
    return askPrometheus(this.deps, spec.holdWhile?.prometheus);
  }

  private start(name: string): void {
    const node = new NodeRoll(this, name);
    const done = node
      .run()
      .catch((error: unknown) => this.life.abort(error))
      .then(() => {
        this.underWay.delete(name);
        this.hasFailedNode ||= this.progress.node(name).stopped === true;
        if (this.hasFailedNode) this.wakeAll();
        this.changed.notify();
      });
    this.underWay.set(name, { node, done });
  }

  private async conclude(): Promise<void> {
    const { progress } = this;
    const { client } = this.deps;
    client.signal.throwIfAborted();
    const nodes = progress.allNodes();
    const done = `${nodes.filter(({ step }) => step === 'Done').length} of ${count(nodes.length, 'node')}`;
    const ending = { reason: undefined, finishTime: timestamp(client.clock.now()) };
    if (nodes.every(isRolled))
      return progress.update({ ...ending, phase: 'Complete', message: `${done} rolled and back in service` });
    if (this.isAborting() && !nodes.some(isOutOfService))
      return progress.update({ ...ending, phase: 'Aborted', message: `it was given up after ${done}` });
    const cause = this.hasFailedNode ? undefined : this.jobProblem;
    return progress.update({ phase: 'Stopped', ...(cause ?? causeOfStop(nodes)) });
  }

  /** A stopped roll waits for a person's command, which ends this run. Only a runner that had gone silent needs none. */
  private async waitForRunner(): Promise<void> {
    const { progress } = this;
    const atStop = this.latestRenewal();
    const isBack = (): boolean => this.latestRenewal() !== atStop && !this.isStopping();
    while (progress.summary.reason !== 'NoRunner' || !isBack()) await this.waitForChange();
    await this.show(undefined);
  }

  private async show(hold: Cause | undefined): Promise<void> {
    const { phase, message } = this.progress.summary;
    if (hold ? phase === 'Held' && message === hold.message : phase === 'Running') return;
    await this.progress.update({ phase: hold ? 'Held' : 'Running', reason: hold?.reason, message: hold?.message });
  }

  private isAborting(): boolean {
    return this.progress.spec.command?.action === 'Abort';
  }

  private latestRenewal(): string {
    const { runner } = this.progress.spec;
    return `${runner?.id} ${runner?.renewTime}`;
  }

  private wakeAll(): void {
    this.changed.notify();
    for (const { node } of this.underWay.values()) node.wake();
  }

  private async waitForChange(): Promise<void> {
    const { signal } = this.deps.client;
    await this.changed.wait(TICK_MS, signal);
    signal.throwIfAborted();
  }
}
