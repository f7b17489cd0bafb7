// One node of a roll, from its recorded step to Done. Each step is recorded before it begins, and can be repeated.
import { isTerminating } from '../api/object.js';
import { isOutOfService, type JobTemplate, resultKey, type RolledNode } from '../api/roll.js';
import { firstFew, messageOf, plain } from '../api/text.js';
import { timestamp } from '../api/time.js';
import { hasStatus, isTransient } from '../kube/client.js';
import { backoff, pause } from '../kube/clock.js';
import { isCordoned, readyStatusOf } from '../kube/nodes.js';
import { type Node, NODES } from '../kube/resources.js';
import type { RollDeps } from './deps.js';
import { type JobEnd, NodeJob } from './job.js';
import { NodeDrain } from './node-drain.js';
import type { RollProgress } from './progress.js';
import { bootIdOf, containerStartsOn, heartbeatOf, NodeRecovery, podsToAwait, workloadsNotBack } from './recovery.js';
import { asBlocked, Interrupted, NodeBlocked, NodeFailed, NodeGone, NodeWaits } from './waiting.js';

export interface RollContext {
  deps: RollDeps;
  progress: RollProgress;
  /** No further command or Job is to start. A node whose command has yet to start is then given back. */
  isStopping(): boolean;
  /** The process that runs the local command is there. */
  hasRunner(): boolean;
}

const NOT_ASKED = { runner: undefined, job: undefined };

export class NodeRoll {
  private readonly progress: RollProgress;
  private readonly client: RollDeps['client'];
  private readonly waits: NodeWaits;
  private readonly drain: NodeDrain;

  constructor(
    private readonly context: RollContext,
    private readonly name: string,
  ) {
    this.progress = context.progress;
    this.client = context.deps.client;
    this.waits = new NodeWaits(this.client, this.progress, name);
    this.drain = new NodeDrain(context, name, this.waits, () => this.readNode());
  }

  /** Resolves when the node is finished, given back, or has stopped the roll. An outage is waited out. */
  async run(): Promise<void> {
    const { clock, signal } = this.client;
    for (let failures = 1; ; failures++) {
      try {
        return await this.takeSteps().catch((error: unknown) => this.endEarly(error));
      } catch (error) {
        signal.throwIfAborted();
        await this.waits.show(`retrying after an error: ${messageOf(error)}`);
        await pause(clock, backoff(clock, failures, 200, 10_000), signal);
      }
    }
  }

  wake(): void {
    this.waits.wake();
  }

  /** For an abort: the node goes back into service as it is. */
  async giveUp(): Promise<void> {
    await this.drain.release();
    if (this.isAt('AwaitingWorkloads')) return this.progress.finish(this.name, 'Done', this.node.message);
    await this.progress.reset(this.name, isOutOfService(this.node) ? { message: 'it was put back as it was' } : {});
  }

  private async takeSteps(): Promise<void> {
    if (this.isAt('Waiting')) await this.begin();
    if (this.isAt('Checking')) await this.check();
    if (this.isAt('Draining') || (this.isAt('Running') && !this.isCommandAskedFor()))
      await this.askForCommand(await this.drain.empty());
    if (this.isAt('Running')) await this.awaitCommand();
    if (this.isAt('AwaitingNode')) await this.awaitNode();
    if (this.isAt('AwaitingWorkloads')) await this.putBackInService();
  }

  private async begin(): Promise<void> {
    const { plan, checkJob, reboot } = this.progress.spec;
    const node = await this.readNode();
    const condition = plan?.nodeCondition;
    if (condition && !node.status?.conditions?.some(({ type, status }) => type === condition && status === 'True'))
      return this.progress.finish(this.name, 'NotNeeded', `its condition ${condition} is no longer true`);
    if (reboot && !bootIdOf(node)) throw new NodeBlocked('it reports no boot ID, so a reboot could not be seen');
    const begun = { uid: node.metadata.uid, startTime: timestamp(this.client.clock.now()) };
    await (checkJob ? this.record({ ...begun, step: 'Checking' }) : this.goOnToDrain(begun));
  }

  private async check(): Promise<void> {
    const { checkJob } = this.progress.spec;
    if (!checkJob) return this.goOnToDrain();
    if (!this.node.job) await this.record({ job: 'Creating', run: this.nextRun() });
    const job = this.jobFrom(checkJob);
    const { failure, exitCode } = await this.awaitJob(job).catch(asBlocked);
    if (failure && exitCode !== 1) throw new NodeBlocked(`its check ${job.describe()} ${failure}`);
    await (failure ? this.progress.finish(this.name, 'NotNeeded') : this.goOnToDrain());
    await job.delete();
  }

  private async goOnToDrain(change?: Partial<RolledNode>): Promise<void> {
    await this.record({ ...change, ...NOT_ASKED, ...(await podsToAwait(this.client, this.name)), step: 'Draining' });
  }

  /** A process that has left, or has been replaced, will report no result. */
  private isCommandAskedFor(): boolean {
    const { runner, results } = this.progress.spec;
    const { node } = this;
    if (node.runner === undefined) return node.job !== undefined;
    return node.runner === runner?.id || results?.[resultKey(node)] !== undefined;
  }

  private async askForCommand(node: Node): Promise<void> {
    const containerStarts = await containerStartsOn(this.client, this.node);
    const { job, runner } = this.progress.spec;
    await this.record({
      step: 'Running',
      run: this.nextRun(),
      job: job && 'Creating',
      runner: job ? undefined : runner?.id,
      bootId: bootIdOf(node),
      containerStarts,
    });
  }

  private async awaitCommand(): Promise<void> {
    const { job } = this.progress.spec;
    await (job ? this.awaitNodeJob(this.jobFrom(job)) : this.awaitLocalCommand());
    // The command may have restarted containers. After a reboot, though, these reads could show the new ones.
    const restarted = await containerStartsOn(this.client, this.node);
    const hasRebooted = restarted && bootIdOf(await this.readNode()) !== this.node.bootId;
    await this.record({
      ...NOT_ASKED,
      step: 'AwaitingNode',
      heartbeat: await heartbeatOf(this.client, this.name),
      containerStarts: hasRebooted ? this.node.containerStarts : restarted,
    });
  }

  private async awaitLocalCommand(): Promise<void> {
    for (; ; await this.waits.forChange()) {
      const result = this.progress.spec.results?.[resultKey(this.node)];
      if (result?.failure) throw new NodeFailed(`its command ${plain(result.failure)}`);
      if (result) return;
      if (!this.context.hasRunner() || !this.isCommandAskedFor()) throw new Interrupted();
    }
  }

  private async awaitNodeJob(job: NodeJob): Promise<void> {
    // A coordinator that takes over may find that long after the node was last seen drained.
    const isInService = this.node.job === 'Creating' && !isCordoned(await this.readNode());
    if (isInService && !(await job.exists())) throw new NodeFailed('somebody uncordoned it before its Job began');
    const { failure, wasCutShort } = await this.awaitJob(job);
    // The next step makes sure that a reboot is what cut it short.
    if (!failure || (wasCutShort && this.progress.spec.reboot)) return;
    const hint = wasCutShort ? ' (a Job that reboots its node needs --reboot, or reboot: true)' : '';
    throw new NodeFailed(`its ${job.describe()} ${failure}${hint}`);
  }

  /** A Job that runs on a Ready node has only its template's deadline. One that is given up on must not start later. */
  private async awaitJob(job: NodeJob): Promise<JobEnd> {
    if (this.node.job === 'Creating') {
      await job.create();
      await this.record({ job: 'Created' });
    }
    let end: JobEnd = {};
    let isAtWork = false;
    const look = async (): Promise<string | undefined> => {
      const [state, node] = await Promise.all([job.read(), this.readNode()]);
      if (typeof state === 'object') return void (end = state);
      isAtWork = state === 'Running' && readyStatusOf(node) === 'True';
      if (isAtWork) return `its ${job.describe()} to end`;
      return state === 'Running' ? 'it to be Ready' : `the pod of its ${job.describe()} to start`;
    };
    try {
      await this.waits.while(look, () => !isAtWork);
    } catch (error) {
      if (error instanceof NodeFailed) await job.delete();
      throw error;
    }
    return end;
  }

  private async awaitNode(): Promise<void> {
    const { job, reboot } = this.progress.spec;
    const recovery = new NodeRecovery(this.client, this.node, reboot, () => this.readNode());
    await this.waits.while(
      () => recovery.whatIsAwaited(),
      () => !recovery.isCountingUptime,
    );
    // Monitoring would take a Job that the reboot cut short for a failure.
    if (job && recovery.hasRebooted) await this.jobFrom(job).deleteIfFailed();
    await this.record({ step: 'AwaitingWorkloads', rebooted: recovery.hasRebooted });
  }

  private async putBackInService(): Promise<void> {
    await this.drain.release();
    let { workloads = [] } = this.node;
    await this.waits.while(async () => {
      workloads = await workloadsNotBack(this.client, workloads);
      const names = firstFew(workloads.map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`));
      return names ? `the pods of ${names} to be Ready` : undefined;
    });
    const message = isCordoned(await this.readNode())
      ? 'it stays cordoned, since that cordon is not of this roll'
      : undefined;
    await this.progress.finish(this.name, 'Done', message);
  }

  /** Records why the node's turn has ended. An error that may pass is thrown on. */
  private async endEarly(error: unknown): Promise<void> {
    const { progress, name } = this;
    this.client.signal.throwIfAborted();
    const isFailure = error instanceof NodeFailed || !(isTransient(error) || hasStatus(error, 401, 409));
    if (error instanceof NodeGone || (isFailure && !(await this.findNode()))) return progress.finish(name, 'Gone');
    if (!isFailure && !(error instanceof Interrupted)) throw error;

    const hasRunCommand = this.isAt('Running', 'AwaitingNode', 'AwaitingWorkloads');
    if (!hasRunCommand) await this.drain.release();
    if (!isFailure)
      return hasRunCommand ? this.waits.show('its command has no result, and it stays drained') : progress.reset(name);
    const staysDrained = isOutOfService(this.node) && isCordoned(await this.readNode());
    const message = plain(`${messageOf(error)}${staysDrained ? ', and it stays drained' : ''}`);
    if (hasRunCommand) return this.record({ ...NOT_ASKED, stopped: true, message });
    const isSkipped = error instanceof NodeBlocked && progress.spec.skipBlocked;
    await progress.reset(name, isSkipped ? { step: 'Skipped', message } : { stopped: true, message });
  }

  private get node(): RolledNode {
    return this.progress.node(this.name);
  }

  private isAt(...steps: RolledNode['step'][]): boolean {
    return steps.includes(this.node.step);
  }

  private record(change: Partial<RolledNode>): Promise<void> {
    return this.progress.record(this.name, change);
  }

  private nextRun(): number {
    return (this.node.run ?? 0) + 1;
  }

  private jobFrom(template: JobTemplate): NodeJob {
    return new NodeJob(this.client, this.progress.roll, template, this.node);
  }

  /** Nothing if the Node with which the roll began has been deleted. */
  private async findNode(): Promise<Node | undefined> {
    const node = await this.client.get(NODES, { name: this.name });
    const { uid = node?.metadata.uid } = this.node;
    return node?.metadata.uid === uid && !isTerminating(node) ? node : undefined;
  }

  private async readNode(): Promise<Node> {
    const node = await this.findNode();
    if (!node) throw new NodeGone();
    return node;
  }
}
