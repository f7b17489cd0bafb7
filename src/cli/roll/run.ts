import type { LeavingNode } from '../../api/leaving-set.js';
import { isRolled, isUnderWay, type RolledNode } from '../../api/roll.js';
import { count, firstFew, messageOf } from '../../api/text.js';
import { childOf, repeatDuring } from '../../kube/clock.js';
import type { Connection } from '../client/connection.js';
import { codeOf, EXIT, Stop, worstOf } from '../terminal/exit.js';
import { Follower, LONG_OUTAGE_MS } from '../client/follower.js';
import { withLeavingSet } from '../client/leaving-set.js';
import type { RollResult } from '../terminal/results.js';
import { rollView } from '../client/rolls.js';
import { assertRunnable } from './node-command.js';
import { NodeRoll, type NodeRollOptions, NotDrained } from './node-roll.js';
import { heartbeatOf } from './recovery.js';
import { LostRoll, RENEW_MS, StoredRoll, howToResume } from './stored-roll.js';

export interface RollOptions extends NodeRollOptions {
  selector: string;
  parallel: number;
  skipBlocked?: boolean;
  reboot?: boolean;
  resume?: boolean;
}

interface Failure {
  node: string;
  error: unknown;
}

/** After the first failure no further node begins, and those whose command has started are allowed to finish. */
async function rollNodes(
  connection: Connection,
  stored: StoredRoll,
  options: RollOptions,
  updateLeavingSet: () => Promise<void>,
): Promise<Failure[]> {
  const { client, terminal, json, waitUntil } = connection;
  const follower = new Follower(connection, undefined, undefined, LONG_OUTAGE_MS);
  await follower.drains.start();
  const failures: Failure[] = [];
  const isStopping = (): boolean => failures.length > 0;

  const rollOne = async ({ name }: RolledNode): Promise<void> => {
    try {
      await follower.withPart((part) => new NodeRoll(connection, stored, part, name, options, isStopping).run());
    } catch (thrown) {
      const error: unknown = client.signal.aborted ? client.signal.reason : thrown;
      const isSkipped = error instanceof NotDrained && options.skipBlocked;
      if (!isSkipped) failures.push({ node: name, error });
      await stored.record(name, { message: messageOf(error), ...(isSkipped && { step: 'Skipped' }) }).catch(() => {});
    }
    await updateLeavingSet();
    const { step, message } = stored.node(name);
    const position = `${stored.roll.spec.nodes.filter(isRolled).length} of ${stored.roll.spec.nodes.length} done`;
    if (!json && ['Done', 'Gone', 'Skipped'].includes(step))
      terminal.print([`node/${name} ${step.toLowerCase()} (${position})${message ? `: ${message}` : ''}`]);
  };

  const running = new Set<Promise<unknown>>();
  const start = (node: RolledNode): void => {
    const rolling: Promise<unknown> = rollOne(node).then(() => running.delete(rolling));
    running.add(rolling);
  };
  const { nodes } = stored.roll.spec;
  // Those that an earlier run left drained hold queue slots, so each goes on at once.
  nodes.filter(isUnderWay).forEach(start);
  for (const node of nodes.filter((each) => !isRolled(each) && !isUnderWay(each))) {
    while (running.size >= options.parallel) await Promise.race(running);
    if (isStopping()) break;
    if (client.clock.now() < waitUntil) start(node);
    else failures.push({ node: node.name, error: new Stop(EXIT.stillRunning, '--max-wait ran out') });
  }
  await Promise.all(running);
  return failures;
}

function whyUnfinished(connection: Connection, { roll }: StoredRoll, failures: readonly Failure[]): unknown {
  const { terminal, suggest } = connection;
  const lost = failures.find(({ error }) => error instanceof LostRoll);
  if (lost) return lost.error;
  const { nodes } = roll.spec;
  const out = nodes.filter((node) => isUnderWay(node) && node.step !== 'AwaitingWorkloads').map(({ name }) => name);
  if (out.length > 0)
    terminal.note(
      `Out of service: ${firstFew(out, 10)}. To put them back as they are: ${suggest(`cancel ${out.join(' ')}`)}`,
    );
  terminal.note(
    `${nodes.filter(isRolled).length} of ${count(nodes.length, 'node')} done: ${howToResume(connection, roll)}`,
  );
  const code = worstOf(failures.map(({ error }) => codeOf(error)));
  if (code) return new Stop(code, firstFew(failures.map(({ node, error }) => `node ${node}: ${messageOf(error)}`)));
  const skipped = nodes.filter(({ step }) => step === 'Skipped').map(({ name }) => name);
  return new Stop(EXIT.blocked, `${count(skipped.length, 'node')} skipped: ${firstFew(skipped)}`);
}

export async function roll(connection: Connection, options: RollOptions): Promise<void> {
  const { client, terminal, json } = connection;
  const { selector, reboot } = options;
  await assertRunnable(options.command);
  // A missing right is better found now than after the first node's command.
  await heartbeatOf(client, 'any');
  const stored = await (options.resume
    ? StoredRoll.resume(connection, selector, reboot)
    : StoredRoll.begin(connection, selector, reboot));

  // Once somebody has deleted the roll or taken it over, this aborts, which stops any running command.
  const life = childOf(client.signal);
  const renew = (): Promise<unknown> =>
    stored.renew().catch((error: unknown) => error instanceof LostRoll && life.abort(error));
  const undrained = (): LeavingNode[] =>
    stored.roll.spec.nodes
      .filter(({ step }) => step === 'Waiting' || step === 'Draining')
      .map(({ name }) => ({ name }));
  const rolling = withLeavingSet(connection, undrained, (update) =>
    rollNodes({ ...connection, client: client.until(life.signal) }, stored, options, update),
  );
  const failures = await repeatDuring(client.clock, RENEW_MS, renew, rolling).finally(() => life.abort());
  const complete = stored.roll.spec.nodes.every(isRolled);
  await (complete ? stored.delete() : stored.leave().catch(() => {}));
  if (json) terminal.json({ ...rollView(stored.roll), complete } satisfies RollResult);
  if (!complete) throw whyUnfinished(connection, stored, failures);
}
