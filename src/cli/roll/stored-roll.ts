// The writes with which a command begins, resumes and aborts a Roll.
import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { pick } from 'es-toolkit';
import { hasEnded, type Roll, rollName, rollSettings, type RollSpec, unfinishedAmong } from '../../api/roll.js';
import { firstFew, plain } from '../../api/text.js';
import { hasStatus, pathOf, retryConflicts } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { trimNode } from '../../kube/nodes.js';
import { type Node, NODES, ROLLS } from '../../kube/resources.js';
import { inRollOrder } from '../../roll/order.js';
import { waysOn } from '../../roll/ways-on.js';
import { type Connection, notInstalled } from '../client/connection.js';
import { nodesWith } from '../client/locate.js';
import { describeRoll, rollView } from '../client/rolls.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { newRunner } from './runner.js';

/** A runner that has not renewed for this long, by the clock of whoever watches it, has died. */
const RUNNER_EXPIRES_MS = 12_000;
const SETTINGS = [...rollSettings.keyof().options, 'reason' as const];
/** With a local command these hold for one run of `roll`. Forgetting any other, such as --reboot, must not drop it. */
const FOR_ONE_RUN = { parallel: null, skipBlocked: null, timeout: null, readyTimeout: null, noRoom: null };

/** An empty selector stands for --all. */
export type RollChoice = { selector: string } | { names: string[] } | { roll: string };

export interface RollOptions extends Pick<RollSpec, (typeof SETTINGS)[number]> {
  resume?: boolean;
  rerun?: boolean;
  abort?: boolean;
  dryRun?: boolean;
  wait: boolean;
}

function nameOf(choice: RollChoice): string {
  if ('roll' in choice) return choice.roll;
  // No selector has a colon.
  return rollName('names' in choice ? `nodes:${choice.names.toSorted().join()}` : choice.selector);
}

function runnerFields({ client }: Connection, [program]: readonly string[]): Pick<RollSpec, 'program' | 'runner'> {
  return program === undefined ? {} : { program: plain(basename(program), 256), runner: newRunner(client) };
}

async function chosenNodes(connection: Connection, choice: RollChoice): Promise<Node[]> {
  if ('selector' in choice) return nodesWith(connection, choice.selector);
  const names = 'names' in choice ? choice.names : [];
  const found = await connection.client.getMany(NODES, names, trimNode);
  const missing = names.filter((name) => !found.has(name));
  if (missing.length > 0) throw new Error(`there is no node ${firstFew(missing)}: check the name and --context`);
  return names.map((name) => found.get(name) as Node);
}

/** The server would make the new roll wait for the other one, which may have stopped long ago. */
function assertNoOverlap({ suggest }: Connection, name: string, { nodes }: RollSpec, others: readonly Roll[]): void {
  for (const other of others.filter((each) => !hasEnded(each))) {
    const shared = unfinishedAmong(other, nodes);
    if (shared.length === 0 && other.metadata.name !== name) continue;
    const problem = `${describeRoll(rollView(other))} has yet to finish ${firstFew(shared)}`.trim();
    throw new Stop(EXIT.blocked, [problem, ...waysOn(other, suggest)].join('. '));
  }
}

/** With `dryRun` the API server only checks the Roll. */
export async function beginRoll(
  connection: Connection,
  choice: RollChoice,
  command: readonly string[],
  options: RollOptions,
): Promise<Roll> {
  const { client } = connection;
  const name = nameOf(choice);
  const nodes = inRollOrder(await chosenNodes(connection, choice), options.byZone);
  const spec: RollSpec = {
    ...pick(options, SETTINGS),
    ...runnerFields(connection, command),
    selector: ('selector' in choice && choice.selector) || undefined,
    nodes: nodes.map(({ metadata }) => ({ name: metadata.name })),
  };
  const { items: others } = await client.list(ROLLS).catch(notInstalled);
  assertNoOverlap(connection, name, spec, others);
  if (options.dryRun) {
    const body = { apiVersion: ROLLS.apiVersion, kind: ROLLS.kind, metadata: { generateName: 'roll-' }, spec };
    const tried = await client.call<Roll>({ method: 'POST', path: pathOf(ROLLS, {}), query: { dryRun: 'All' }, body });
    return { ...tried, metadata: { ...tried.metadata, name } };
  }
  const ended = others.find(({ metadata }) => metadata.name === name);
  if (ended) await client.delete(ROLLS, ended);
  return client.create(ROLLS, { metadata: { name }, spec }).catch((error: unknown) => {
    throw hasStatus(error, 409) ? new Stop(EXIT.blocked, 'somebody else has just begun a roll of these nodes') : error;
  });
}

async function findUnfinished({ client }: Connection, choice: RollChoice): Promise<Roll> {
  const unfinished = (await client.list(ROLLS).catch(notInstalled)).items.filter((roll) => !hasEnded(roll));
  const roll = unfinished.find(({ metadata }) => metadata.name === nameOf(choice));
  if (roll) return roll;
  const others = firstFew(unfinished.map((other) => describeRoll(rollView(other))));
  throw new Error(`no such roll is unfinished${others && `; there is ${others}`}`);
}

async function untilRunnerHasDied({ client, terminal }: Connection, seen: Roll): Promise<void> {
  const { runner } = seen.spec;
  if (!runner) return;
  terminal.note(`Making sure that ${runner.id} no longer runs this roll.`);
  for (const end = client.clock.monotonic() + RUNNER_EXPIRES_MS; client.clock.monotonic() < end;) {
    await pause(client.clock, 1000, client.signal);
    const current = (await client.get(ROLLS, seen.metadata))?.spec.runner;
    if (!current) return;
    if (current.renewTime !== runner.renewTime)
      throw new Stop(
        EXIT.blocked,
        `${current.id} is still running ${describeRoll(rollView(seen))}: stop it there first`,
      );
  }
}

/** The server's writes are no reason to give up, and another person's command is. */
function sendCommand({ client }: Connection, seen: Roll, action: string, change?: object): Promise<Roll> {
  const isAsSeen = ({ metadata, spec }: Roll): boolean =>
    metadata.uid === seen.metadata.uid &&
    spec.command?.id === seen.spec.command?.id &&
    (action === 'Abort' || !spec.runner || spec.runner.renewTime === seen.spec.runner?.renewTime);
  return retryConflicts(async () => {
    const live = await client.get(ROLLS, seen.metadata);
    if (!live || !isAsSeen(live))
      throw new Stop(EXIT.blocked, 'somebody else has just resumed, aborted or deleted this roll');
    return client.patch(ROLLS, live, { spec: { ...change, command: { action, id: randomUUID() } } });
  });
}

export async function resumeRoll(
  connection: Connection,
  choice: RollChoice,
  command: readonly string[],
  options: RollOptions,
): Promise<Roll> {
  const roll = await findUnfinished(connection, choice);
  const isLocal = !roll.spec.job;
  if (isLocal !== command.length > 0) {
    const needs = isLocal ? 'runs a local command: give it after --' : 'runs a Job, and takes no command';
    throw new Stop(EXIT.usage, `${describeRoll(rollView(roll))} ${needs}`);
  }
  await untilRunnerHasDied(connection, roll);
  const { program, runner } = runnerFields(connection, command);
  return sendCommand(connection, roll, options.rerun ? 'Rerun' : 'Resume', {
    ...(isLocal && { ...FOR_ONE_RUN, program, runner: { ...runner, finishing: null } }),
    ...pick(options, SETTINGS),
  });
}

export async function abortRoll(connection: Connection, choice: RollChoice, { reason }: RollOptions): Promise<Roll> {
  return sendCommand(connection, await findUnfinished(connection, choice), 'Abort', { reason });
}
