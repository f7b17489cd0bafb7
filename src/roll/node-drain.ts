// A roll's use of one node's Drain: it has the node emptied, and later gives it back.
import { type Drain, isActive, isDrained } from '../api/drain.js';
import { describeSubject, obstacles } from '../api/blocker.js';
import { drainName } from '../api/names.js';
import { describePause, pauseOf } from '../api/pause.js';
import { isDrainedForRoll } from '../api/roll.js';
import { firstFew } from '../api/text.js';
import { isCordoned } from '../kube/nodes.js';
import { DRAINS, type Node } from '../kube/resources.js';
import { hasAutoscalerTaint } from '../providers/autoscalers.js';
import { endDrain, isObserved, isOfRoll, isUndone, startDrain } from '../requests/drain-commands.js';
import type { RollContext } from './node-roll.js';
import { ASK_EVERY_MS, askPrometheus } from './prometheus.js';
import { asBlocked, Interrupted, NodeBlocked, type NodeWaits } from './waiting.js';

/** Its taint was allowed before the roll had the node, and nothing stops that removal. */
const AUTOSCALER = 'its autoscaler to remove it, or to take its taint off';

function isUnfinished(drain: Drain | undefined): boolean {
  return drain !== undefined && (!isObserved(drain) || (isActive(drain) && !isDrained(drain)));
}

function whyNotEmpty(drain: Drain | undefined, roll: string): string | undefined {
  if (!drain) return 'somebody deleted its Drain';
  if (!isOfRoll(drain, roll)) return 'somebody else has taken over its drain';
  const { phase, outcome, reason, goneTime, leavingTime, blockers = [] } = drain.status ?? {};
  if (goneTime || leavingTime) return 'it is being removed';
  if (isDrainedForRoll(drain)) return undefined;
  const held = firstFew(obstacles(blockers, phase).map((each) => `${describeSubject(each)} (${each.reason})`));
  return `its drain ended as ${phase} (${outcome ?? reason})${held && `, held by ${held}`}`;
}

export class NodeDrain {
  private readonly drainName: string;
  private readonly rollUid: string;

  constructor(
    private readonly context: RollContext,
    private readonly name: string,
    private readonly waits: NodeWaits,
    /** A live read, which throws NodeGone. */
    private readonly readNode: () => Promise<Node>,
  ) {
    this.drainName = drainName({ kind: 'Node', name });
    this.rollUid = context.progress.roll.metadata.uid;
  }

  /** Returns the Node once live reads show it empty, cordoned and free for its command. */
  async empty(): Promise<Node> {
    await this.start();
    for (;;) {
      await this.waitForEnd();
      const drain = await this.readDrain();
      if (isUnfinished(drain)) continue;
      const problem = whyNotEmpty(drain, this.rollUid);
      if (problem) throw new NodeBlocked(problem);
      const node = await this.readNode();
      const hold = await this.whatHoldsCommand(node);
      this.assertWanted();
      if (!hold) return node;
      await this.waits.show(hold);
      await this.waits.forChange();
    }
  }

  /** Resolves when the node is uncordoned. It leaves alone a drain that is not this roll's. */
  async release(): Promise<void> {
    const { client, drains } = this.context.deps;
    const written = await endDrain(client, this.drainName, {
      reason: this.context.progress.spec.reason,
      roll: this.rollUid,
    });
    if (written) drains.upsert(written);
    const isOver = (drain: Drain | undefined): boolean =>
      !drain || !isOfRoll(drain, this.rollUid) || (isObserved(drain) && isUndone(drain));
    while (!isOver(drains.get(this.drainName))) await this.waits.forChange();
  }

  private async start(): Promise<void> {
    const { client, drains } = this.context.deps;
    let found: Drain | undefined;
    await this.waits
      .while(async () => {
        this.assertWanted();
        const [node, drain] = await Promise.all([this.readNode(), this.readDrain()]);
        found = drain;
        if (hasAutoscalerTaint(node)) return AUTOSCALER;
        const isForRemoval = drain && isActive(drain) && isObserved(drain) && drain.status?.origin === 'Denial';
        return isForRemoval ? 'the removal that somebody has asked for, or the end of its drain' : undefined;
      })
      .catch(asBlocked);
    if (found && (isActive(found) || !isObserved(found))) {
      // At its end the roll would give back a node that somebody else wants kept out.
      if (!isOfRoll(found, this.rollUid))
        throw new NodeBlocked(
          `it has a drain that this roll did not start: end that with draingate cancel ${this.name}`,
        );
      if (found.spec.command?.action !== 'Release') return;
      await this.release();
    }
    const { timeout, noRoom = 'Pace', reason } = this.context.progress.spec;
    const choices = { timeout, noRoom, reason, onTimeout: 'Fail', roll: this.rollUid } as const;
    drains.upsert(await startDrain(client, { kind: 'Node', name: this.name }, choices));
  }

  /** A drain can be queued for hours, as for a window. It must not start then if holdWhile has come to hold. */
  private async waitForEnd(): Promise<void> {
    const { deps, progress } = this.context;
    const { clock } = deps.client;
    let askedAt = clock.monotonic();
    for (let drain; isUnfinished((drain = deps.drains.get(this.drainName))); await this.waits.forChange()) {
      this.assertWanted();
      const isQueued = drain?.status?.phase === 'Queued';
      if (isQueued && clock.monotonic() - askedAt < ASK_EVERY_MS) continue;
      await this.waits.show(isQueued ? drain?.status?.message : undefined);
      const isFirstDrain = progress.node(this.name).step === 'Draining';
      if (isQueued && isFirstDrain && (await askPrometheus(deps, progress.spec.holdWhile?.prometheus)))
        throw new Interrupted();
      askedAt = clock.monotonic();
    }
  }

  private async whatHoldsCommand(node: Node): Promise<string | undefined> {
    if (!isCordoned(node)) return 'waiting for its drain to be cancelled, since its cordon has gone';
    if (hasAutoscalerTaint(node)) return `waiting for ${AUTOSCALER}`;
    const pause = pauseOf(await this.context.deps.drainPauses.readInForce(), node.metadata.labels ?? {});
    return pause && `its command is ${describePause(pause)}`;
  }

  private assertWanted(): void {
    if (this.context.isStopping() || !this.context.progress.isInSpec(this.name)) throw new Interrupted();
  }

  private async readDrain(): Promise<Drain | undefined> {
    const { client, drains } = this.context.deps;
    const drain = await client.get(DRAINS, { name: this.drainName });
    return drain && drains.upsert(drain);
  }
}
