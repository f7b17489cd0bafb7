// Shows a roll as it goes: a line on stdout for each node that it has finished with, and the progress on stderr.
import type { Drain } from '../../api/drain.js';
import { drainName } from '../../api/names.js';
import { isRolled, isUnderWay, newRollCommand, nodesOf, type Roll, type RolledNode } from '../../api/roll.js';
import { isObserved, isOfRoll } from '../../requests/drain-commands.js';
import { DRAINS } from '../../kube/resources.js';
import type { Connection } from '../client/connection.js';
import { Follower, NO_COORDINATOR, WARN_UNHANDLED_AFTER_MS } from '../client/follower.js';
import { rollLine, rollView } from '../client/rolls.js';
import { summary, viewOf } from '../terminal/drain-view.js';

const ENDINGS: Partial<Record<RolledNode['step'], string>> = {
  Done: 'is back in service',
  NotNeeded: 'needs nothing',
  Gone: 'is gone',
  Skipped: 'was skipped',
};

const drainNameOf = ({ name }: RolledNode): string => drainName({ kind: 'Node', name });

export function isPickedUp(roll: Roll): boolean {
  return roll.status?.phase !== undefined && !newRollCommand(roll);
}

export class RollDisplay {
  readonly follower: Follower;
  private readonly printed: Set<string>;
  private readonly beganAt: number;

  constructor(
    private readonly connection: Connection,
    first: Roll,
  ) {
    this.follower = new Follower(connection);
    this.printed = new Set(first.status?.nodes?.filter(isRolled).map(({ name }) => name));
    this.beganAt = connection.client.clock.monotonic();
  }

  show(roll: Roll): void {
    const { follower } = this;
    const nodes = isPickedUp(roll) ? nodesOf(roll) : [];
    this.printEndings(nodes);
    const underWay = nodes.filter((node) => isUnderWay(node) && !node.stopped);
    const isOwn = (drain: Drain | undefined): boolean =>
      drain !== undefined &&
      isOfRoll(drain, roll.metadata.uid) &&
      isObserved(drain) &&
      drain.spec.command?.action === 'Start';
    const hasDrainToShow = (node: RolledNode): boolean =>
      node.step === 'Draining' && isOwn(follower.drains.get(drainNameOf(node)));
    follower.names = underWay.filter(hasDrainToShow).map(drainNameOf);
    follower.activities = [
      ...this.headlines(roll),
      ...underWay.flatMap(({ name, runner, message = runner && 'running the command' }) =>
        message ? `node ${name}: ${message}` : [],
      ),
    ];
    follower.redraw();
  }

  /** The Roll's own message names only the first few blockers, and no remedy. */
  async explainFailedDrains(roll: Roll): Promise<void> {
    const { client, terminal } = this.connection;
    for (const node of nodesOf(roll).filter(({ step, stopped }) => stopped && step === 'Waiting')) {
      const drain = await client.get(DRAINS, { name: drainNameOf(node) });
      if (drain?.status?.phase === 'Failed') terminal.note(...summary(viewOf(drain)));
    }
  }

  private headlines(roll: Roll): string[] {
    const { client, terminal } = this.connection;
    if (!isPickedUp(roll))
      return client.clock.monotonic() - this.beganAt > WARN_UNHANDLED_AFTER_MS ? [NO_COORDINATOR] : [];
    if (roll.status?.phase === 'Held') return [`held: ${roll.status.message}`];
    return terminal.live ? [rollLine({ ...rollView(roll), message: undefined }, client.clock.now()).text] : [];
  }

  private printEndings(nodes: readonly RolledNode[]): void {
    const { terminal, json } = this.connection;
    const fresh = nodes.filter(({ name, step }) => ENDINGS[step] && !this.printed.has(name));
    let done = nodes.filter(isRolled).length - fresh.filter(isRolled).length;
    for (const node of json ? [] : fresh) {
      const { name, step, message } = node;
      if (isRolled(node)) done++;
      const ending = step === 'Done' && message ? 'is done' : ENDINGS[step];
      terminal.print([`node/${name} ${ending} (${done} of ${nodes.length} done)${message ? `: ${message}` : ''}`]);
      this.printed.add(name);
    }
  }
}
