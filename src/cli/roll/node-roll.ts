import { type Drain, isActive, isDrained } from '../../api/drain.js';
import { drainName } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import { describePause, isInForce, pauseOf } from '../../api/pause.js';
import type { RolledNode } from '../../api/roll.js';
import { firstFew, messageOf } from '../../api/text.js';
import { parseDuration } from '../../api/time.js';
import { isCordoned } from '../../kube/nodes.js';
import { isTransient } from '../../kube/client.js';
import { repeatDuring } from '../../kube/clock.js';
import { DRAINS, NODES, PAUSES } from '../../kube/resources.js';
import { hasAutoscalerTaint } from '../../providers/autoscalers.js';
import type { Connection } from '../client/connection.js';
import { type DrainChoices, endDrain, isObserved, isOfRoll, isUndone, startDrain } from '../client/drain-commands.js';
import { stateOf, summary, viewOf } from '../terminal/drain-view.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { type Follower, LONG_OUTAGE_MS, REDRAW_MS } from '../client/follower.js';
import { runCommand } from './node-command.js';
import { heartbeatOf, whatNodeLacks, workloadsNotBack, workloadsOn } from './recovery.js';
import type { StoredRoll } from './stored-roll.js';

export interface NodeRollOptions extends Pick<DrainChoices, 'timeout' | 'noRoom' | 'reason'> {
  command: string[];
  readyTimeout: string;
}

/** Its taint was allowed before the roll had the node, and nothing stops that removal. */
const AWAITS_AUTOSCALER = 'waiting for its autoscaler to remove it, or to take its taint off';

/** The node could not be emptied, and the command has never been run for it. */
export class NotDrained extends Stop {}

/** Takes one node from its recorded step to Done. Each step is recorded before it begins, and can be repeated. */
export class NodeRoll {
  private readonly drainName: string;
  private readonly rollUid: string;

  constructor(
    private readonly connection: Connection,
    private readonly stored: StoredRoll,
    private readonly follower: Follower,
    private readonly name: string,
    private readonly options: NodeRollOptions,
    /** Whether another node has stopped the roll. A node whose command has yet to start is then given back. */
    private readonly isStopping: () => boolean,
  ) {
    this.drainName = drainName({ kind: 'Node', name });
    this.rollUid = stored.roll.metadata.uid;
  }

  async run(): Promise<void> {
    const isAt = (...steps: RolledNode['step'][]): boolean => steps.includes(this.stored.node(this.name).step);
    if (isAt('Waiting', 'Skipped')) await this.begin();
    if (isAt('Draining', 'Running') && (await this.drain())) await this.runCommand();
    if (isAt('AwaitingNode')) await this.awaitNode();
    if (isAt('AwaitingWorkloads')) await this.putBackInService();
  }

  private async begin(): Promise<void> {
    const workloads = await this.retrying(() => workloadsOn(this.connection.client, this.name));
    await this.record({ step: 'Draining', workloads });
  }

  /** Returns whether the node is empty and the command is to run. */
  private async drain(): Promise<boolean> {
    const { client, terminal } = this.connection;
    const { name } = this;
    const hasRunCommand = this.stored.node(name).step === 'Running';
    await this.waitWhile(async () => {
      const found = await client.get(NODES, { name });
      return hasAutoscalerTaint(found) && !isTerminating(found) ? AWAITS_AUTOSCALER : undefined;
    }, this.options.readyTimeout);
    const node = await this.retrying(() => client.get(NODES, { name }));
    if (!node || isTerminating(node)) return this.record({ step: 'Gone', workloads: undefined }).then(() => false);
    if (this.stored.roll.spec.reboot && !node.status?.nodeInfo?.bootID)
      throw new Error('it reports no boot ID, so --reboot cannot tell when it is back');

    let problem = await this.retrying(() => this.startOwnDrain());
    await this.waitWhile(async () => {
      if (problem || (this.isStopping() && !hasRunCommand)) return undefined;
      const cached = this.follower.drains.get(this.drainName);
      if (cached && (!isObserved(cached) || (isActive(cached) && !isDrained(cached)))) return 'Drain';
      const drain = await client.get(DRAINS, { name: this.drainName });
      if (drain && isActive(drain) && !(isObserved(drain) && isDrained(drain))) return 'Drain';
      problem = this.whyNotEmpty(drain);
      if (problem && drain) terminal.note(...summary(viewOf(drain)));
      return problem ? undefined : this.whatHoldsCommand();
    });
    if (hasRunCommand) {
      if (problem) throw new Stop(EXIT.blocked, `its command must run again, but ${problem}`);
      return true;
    }
    if (!problem && !this.isStopping()) return true;
    await this.release();
    await this.record({ step: 'Waiting', workloads: undefined });
    if (problem) throw new NotDrained(EXIT.blocked, problem);
    return false;
  }

  /** At its end the roll would give back a node that somebody else wants kept out, or is about to remove. */
  private async startOwnDrain(): Promise<string | undefined> {
    const { timeout, noRoom, reason } = this.options;
    const found = await this.connection.client.get(DRAINS, { name: this.drainName });
    if (found && (isActive(found) || !isObserved(found)) && !isOfRoll(found, this.rollUid))
      return `it already has a drain that this roll did not start: end that with ${this.connection.suggest(`cancel ${this.name}`)}`;
    const choices = { timeout, noRoom, reason, onTimeout: 'Fail', roll: this.rollUid } as const;
    this.follower.drains.upsert(await startDrain(this.connection, { kind: 'Node', name: this.name }, choices));
    return undefined;
  }

  private whyNotEmpty(drain: Drain | undefined): string | undefined {
    if (!drain) return 'somebody deleted its Drain';
    if (!isOfRoll(drain, this.rollUid)) return 'somebody else has taken over its drain';
    if (drain.status?.goneTime || drain.status?.leavingTime) return 'it is being removed';
    const isEmpty = isDrained(drain) && drain.status?.outcome === 'Complete';
    return isEmpty ? undefined : `its drain ended as ${stateOf(viewOf(drain))}`;
  }

  /** The coordinator may be down, or may not have seen an uncordon yet. */
  private async whatHoldsCommand(): Promise<string | undefined> {
    const { client } = this.connection;
    const [node, pauses] = await Promise.all([client.get(NODES, { name: this.name }), client.list(PAUSES)]);
    if (!node || !isCordoned(node)) return 'waiting for the coordinator, since its cordon has gone';
    if (hasAutoscalerTaint(node)) return AWAITS_AUTOSCALER;
    const inForce = pauses.items.filter((each) => isInForce(each, client.clock.now()));
    const pause = pauseOf(inForce, node.metadata.labels ?? {});
    return pause && `its command is ${describePause(pause)}`;
  }

  private async runCommand(): Promise<void> {
    const { client } = this.connection;
    const { name, stored } = this;
    const node = await this.retrying(() => client.get(NODES, { name }));
    await this.record({
      step: 'Running',
      bootId: stored.roll.spec.reboot ? node?.status?.nodeInfo?.bootID : undefined,
    });
    this.show('running the command');
    this.follower.redraw();
    const running = runCommand(this.connection, this.options.command, name);
    const failure = await repeatDuring(client.clock, REDRAW_MS, () => this.follower.redraw(), running);
    // A command that was told to stop may exit with 0 having done half of its work.
    client.signal.throwIfAborted();
    if (failure) throw new Stop(EXIT.blocked, `its command ${failure}, and it stays drained`);
    await this.record({ step: 'AwaitingNode', heartbeat: await this.retrying(() => heartbeatOf(client, name)) });
  }

  private async awaitNode(): Promise<void> {
    await this.waitWhile(async () => {
      const lack = await whatNodeLacks(this.connection.client, this.stored.node(this.name));
      return lack && `waiting for it ${lack}`;
    }, this.options.readyTimeout);
    await this.record({ step: 'AwaitingWorkloads', bootId: undefined, heartbeat: undefined });
  }

  private async putBackInService(): Promise<void> {
    const { client } = this.connection;
    const { name } = this;
    await this.release();
    let { workloads = [] } = this.stored.node(name);
    await this.waitWhile(async () => {
      workloads = await workloadsNotBack(client, name, workloads);
      const names = firstFew(workloads.map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`));
      return names ? `waiting for the pods of ${names} to be Ready` : undefined;
    }, this.options.readyTimeout);
    const node = await this.retrying(() => client.get(NODES, { name }));
    const message = node && isCordoned(node) ? 'it stays cordoned, since that cordon is not of this roll' : undefined;
    await this.record({ step: 'Done', workloads: undefined, message });
  }

  private async release(): Promise<void> {
    const { drains } = this.follower;
    const ending = { reason: this.options.reason, roll: this.rollUid };
    const written = await this.retrying(() => endDrain(this.connection, this.drainName, ending));
    if (written) drains.upsert(written);
    await this.waitWhile(() => {
      const drain = drains.get(this.drainName);
      const isOver = !drain || !isOfRoll(drain, this.rollUid) || (isObserved(drain) && isUndone(drain));
      return Promise.resolve(isOver ? undefined : 'Drain');
    });
  }

  private record(change: Partial<RolledNode>): Promise<void> {
    return this.retrying(() => this.stored.record(this.name, change));
  }

  private async retrying<T>(work: () => Promise<T>): Promise<T> {
    let result: T | undefined;
    await this.waitWhile(async () => void (result = await work()));
    return result as T;
  }

  /** `look` says what is still awaited, or 'Drain' to show the Drain's own progress. An outage is waited out. */
  private async waitWhile(look: () => Promise<string | undefined>, timeout?: string): Promise<void> {
    const { clock, signal } = this.connection.client;
    const end = timeout ? clock.monotonic() + parseDuration(timeout) : Infinity;
    for (let lastAnswer = clock.monotonic(); ;) {
      let awaited: string | undefined;
      try {
        awaited = await look();
        lastAnswer = clock.monotonic();
      } catch (error) {
        const mayPass = isTransient(error) && !(error instanceof Stop) && !signal.aborted;
        if (!mayPass || clock.monotonic() - lastAnswer > LONG_OUTAGE_MS) throw error;
        awaited = `retrying after an error: ${messageOf(error)}`;
      }
      if (awaited === undefined) return;
      if (clock.monotonic() >= end) throw new Stop(EXIT.blocked, `gave up after ${timeout} of ${awaited}`);
      this.show(awaited);
      await this.follower.waitForChange();
    }
  }

  private show(awaited: string): void {
    this.follower.names = awaited === 'Drain' ? [this.drainName] : [];
    this.follower.activity = awaited === 'Drain' ? undefined : `node ${this.name}: ${awaited}`;
  }
}
