import { hasEnded, isOutOfService, isRolled, nodesOf, type Roll } from '../../api/roll.js';
import { count, firstFew } from '../../api/text.js';
import { ignoring } from '../../kube/client.js';
import { Notifier } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import { ROLLS } from '../../kube/resources.js';
import { readTemplate, UnusableTemplate } from '../../roll/job-template.js';
import { waysOn } from '../../roll/ways-on.js';
import type { Connection } from '../client/connection.js';
import { LONG_OUTAGE_MS, REDRAW_MS } from '../client/follower.js';
import { rollView } from '../client/rolls.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { RollResult } from '../terminal/results.js';
import { isPickedUp, RollDisplay } from './display.js';
import { assertRunnable } from './node-command.js';
import { Runner } from './runner.js';
import { abortRoll, beginRoll, resumeRoll, type RollChoice, type RollOptions } from './stored-roll.js';

/** A roll that has stopped only because this process was out of touch goes on by itself. */
function isSettled(roll: Roll, runner: Runner | undefined): boolean {
  const { phase, reason } = roll.status ?? {};
  const missesThisRunner = reason === 'NoRunner' && runner !== undefined && roll.spec.command?.action !== 'Abort';
  return hasEnded(roll) || (isPickedUp(roll) && phase === 'Stopped' && !missesThisRunner);
}

/** Follows one Roll, and runs its command if this process is its runner. */
class RollFollower {
  private readonly rolls: Informer<Roll>;
  private readonly changed: Notifier;
  private readonly display: RollDisplay;

  constructor(
    private readonly connection: Connection,
    /** As last seen. */
    public roll: Roll,
    private readonly runner: Runner | undefined,
  ) {
    const { client } = connection;
    this.rolls = new Informer(client, ROLLS, { fieldSelector: `metadata.name=${roll.metadata.name}` });
    this.changed = new Notifier(client.clock);
    this.display = new RollDisplay(connection, roll);
    this.rolls.subscribe((current) => {
      // Another process may delete the Roll as soon as it has ended.
      if (current?.metadata.uid === roll.metadata.uid && hasEnded(current)) this.roll = current;
      this.changed.notify();
    });
  }

  /** Until it has ended or stopped. Throws on Ctrl-C, when --max-wait runs out, and when the Roll is taken away. */
  async follow(): Promise<void> {
    const { client, waitUntil } = this.connection;
    const { rolls, runner, display } = this;
    await Promise.all([rolls.start(), display.follower.drains.start()]);
    for (let connectedAt = client.clock.monotonic(); ; await this.changed.wait(REDRAW_MS, client.signal)) {
      client.signal.throwIfAborted();
      if (!rolls.error) connectedAt = client.clock.monotonic();
      else if (client.clock.monotonic() - connectedAt > LONG_OUTAGE_MS && (runner?.isIdle ?? true)) throw rolls.error;
      if (rolls.hasListed && !hasEnded(this.roll)) this.takeLatest();
      display.show(this.roll);
      if (isSettled(this.roll, runner)) return display.explainFailedDrains(this.roll);
      const isOverdue = client.clock.now() >= waitUntil;
      if (isOverdue) runner?.finish();
      runner?.serve(this.roll);
      if (isOverdue && (runner?.isIdle ?? true)) throw new Stop(EXIT.stillRunning, '--max-wait ran out');
    }
  }

  private takeLatest(): void {
    const { name, uid } = this.roll.metadata;
    const latest = this.rolls.get(name);
    if (latest?.metadata.uid !== uid) throw new LostRoll('somebody has deleted this roll');
    if (this.runner && latest.spec.runner?.id !== this.runner.id)
      throw new LostRoll('somebody else has resumed this roll');
    this.roll = latest;
  }
}

class LostRoll extends Stop {
  constructor(message: string) {
    super(EXIT.blocked, message);
  }
}

function printResult({ terminal, json }: Connection, roll: Roll, lines: string[] = []): void {
  if (json) terminal.json({ ...rollView(roll), complete: nodesOf(roll).every(isRolled) } satisfies RollResult);
  else if (lines.length > 0) terminal.print(lines);
}

function noteWhatIsLeft({ terminal, suggest }: Connection, roll: Roll): void {
  const nodes = nodesOf(roll);
  const out = nodes.filter(isOutOfService).map(({ name }) => name);
  const goesOn = roll.spec.job && roll.status?.phase !== 'Stopped';
  terminal.note(
    `${nodes.filter(isRolled).length} of ${count(nodes.length, 'node')} done.`,
    ...(out.length > 0 ? [`Out of service: ${firstFew(out, 10)}`] : []),
    ...(goesOn
      ? [`The roll goes on. To follow it: ${suggest('status')}`, ...waysOn(roll, suggest).slice(-1)]
      : waysOn(roll, suggest)),
  );
}

/** The server checks the template too, with its own rights. The caller may have none in that namespace. */
async function assertUsableTemplate({ client }: Connection, { job }: RollOptions): Promise<void> {
  try {
    if (job) await readTemplate(client, job);
  } catch (error) {
    if (!(error instanceof UnusableTemplate && error.reason === 'NotBound')) throw error;
  }
}

async function followToEnd(
  connection: Connection,
  first: Roll,
  command: readonly string[],
  options: RollOptions,
): Promise<void> {
  const { client } = connection;
  const runner = command.length > 0 ? new Runner(connection, first, command) : undefined;
  const follower = new RollFollower(connection, first, runner);
  const interruption = await follower.follow().then(
    () => undefined,
    (error: Error) => error,
  );
  await runner?.leave();
  const { roll } = follower;
  const { phase, message = '' } = roll.status ?? {};
  printResult(connection, roll, phase === 'Aborted' && options.abort ? [`roll/${roll.metadata.name} aborted`] : []);

  // A Roll of Jobs stays, since they and their logs would go with it.
  if (hasEnded(roll) && !roll.spec.job) await client.delete(ROLLS, roll).catch(ignoring(409));
  if (phase === 'Complete' || (phase === 'Aborted' && options.abort)) return;
  if (phase === 'Aborted') throw new Stop(EXIT.blocked, `somebody has aborted this roll: ${message}`);
  if (!(interruption instanceof LostRoll)) noteWhatIsLeft(connection, roll);
  throw interruption ?? new Stop(EXIT.blocked, message);
}

export async function roll(
  connection: Connection,
  choice: RollChoice,
  command: readonly string[],
  options: RollOptions,
): Promise<void> {
  if (command.length > 0) await assertRunnable(command);
  await assertUsableTemplate(connection, options);
  const written = options.abort
    ? await abortRoll(connection, choice, options)
    : await (options.resume ? resumeRoll : beginRoll)(connection, choice, command, options);

  if (options.dryRun)
    return printResult(
      connection,
      written,
      written.spec.nodes.map(({ name }) => `node/${name} would be rolled`),
    );
  if (!options.wait) return printResult(connection, written, [`roll/${written.metadata.name} requested`]);
  await followToEnd(connection, written, command, options);
}
