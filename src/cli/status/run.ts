import type { Drain } from '../../api/drain.js';
import { describeTarget, POLICY_NAME } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { protectsLocalData, withDefaults } from '../../api/settings.js';
import { count, firstFew } from '../../api/text.js';
import { instant } from '../../api/time.js';
import { newCommand } from '../../controller/reasons.js';
import { ignoring } from '../../kube/client.js';
import { trimNode } from '../../kube/nodes.js';
import { NODES, POLICIES, ROLLS } from '../../kube/resources.js';
import { asVictim } from '../../requests/removal.js';
import { type Connection, listDrains, unlessUnavailable } from '../client/connection.js';
import { LocalDataReads } from '../client/local-data.js';
import { drainsNamed } from '../client/locate.js';
import { pauseLine, pauseViews } from '../client/pauses.js';
import { RemovalLimits } from '../client/removal-limits.js';
import { rollLine, rollView } from '../client/rolls.js';
import type { Named } from '../terminal/arguments.js';
import { blockerLines, countdownOf, formatDuration, stateOf, styleOf, viewsOf } from '../terminal/drain-view.js';
import type { CoordinatorView, DrainsResult, DrainView, RuleView } from '../terminal/results.js';
import { type Line, table } from '../terminal/terminal.js';
import { readCoordinator } from './coordinator.js';

function phaseStart(view: DrainView): string | undefined {
  if (view.phase === 'Queued') return view.queueTime;
  return view.goneTime ?? (view.phase === 'Draining' ? view.startTime : view.finishTime);
}

function deadlineCell(view: DrainView, now: number): string {
  const countdown = countdownOf(view, now);
  return countdown ? `${countdown.to === 'dead' ? 'dead ' : ''}in ${countdown.left}` : '-';
}

function details(view: DrainView, now: number): Line[] {
  const lines = [
    ...blockerLines(view),
    ...view.requests.map(({ user, operation, kind, count: times, lastTime }) => {
      const last = formatDuration(now - instant(lastTime));
      return `  ${user} was denied ${operation} of a ${kind} ${count(times, 'time')}, last ${last} ago`;
    }),
  ];
  return lines.length > 0 ? ['', { text: `${describeTarget(view.target)}:`, style: 'bold' }, ...lines] : [];
}

export function statusLines(views: readonly DrainView[], now: number): Line[] {
  const rows = views.map((view) => [
    view.name,
    view.goneTime ? `${stateOf(view)}, gone` : stateOf(view),
    phaseStart(view) ? formatDuration(now - instant(phaseStart(view))) : '-',
    deadlineCell(view, now),
    view.message ?? '',
  ]);
  const [head = '', ...body] = table([['DRAIN', 'PHASE', 'FOR', 'DEADLINE', 'MESSAGE'], ...rows]);
  return [
    head,
    ...views.map((view, row) => ({ text: body[row] ?? '', style: styleOf(view) })),
    ...views.flatMap((view) => details(view, now)),
  ];
}

/** What keeps the table below from being the whole truth. */
function alerts(coordinator: CoordinatorView | undefined, views: readonly DrainView[]): Line[] {
  const since = coordinator?.renewTime ? ` since ${coordinator.renewTime.replace(/\.\d+/, '')}` : '';
  const down = `No server has been coordinating${since}, so no drain starts, ends or is undone. Check: kubectl get pods -A -l app.kubernetes.io/name=draingate`;
  const waiting = ['Start', 'Cancel'].flatMap((command) => {
    const names = views.filter(({ waitingCommand }) => waitingCommand === command).map(({ name }) => `drain/${name}`);
    return names.length > 0
      ? [`A command to ${command.toLowerCase()} still waits for the coordinator: ${firstFew(names, 5)}.`]
      : [];
  });
  return [
    ...(coordinator?.running === false ? [{ text: down, style: 'red' as const }] : []),
    ...waiting.map((text) => ({ text, style: 'yellow' as const })),
  ];
}

/** A Drain that was cancelled, or whose target is gone, is history once its changes have been undone. */
function isCurrent(drain: Drain): boolean {
  const { status = {} } = drain;
  const isOver = status.phase === 'Cancelled' || status.goneTime !== undefined;
  return !isOver || status.held === true || newCommand(drain) !== undefined;
}

function ruleLine({ name, requesters, readyNodes, recentRemovals, refusedNodes, message }: RuleView): Line {
  const facts = [
    count(readyNodes, 'Ready node'),
    ...(recentRemovals === undefined ? [] : [count(recentRemovals, 'recent removal')]),
  ];
  const verdict = message
    ? `refuses ${count(refusedNodes, 'node')}, such as ${message.replace(/^.*? refuses to remove /, '')}`
    : 'allows a removal now.';
  const text = `Removal rule ${name}${requesters ? ` for ${firstFew(requesters)}` : ''} (${facts.join(', ')}) ${verdict}`;
  return { text, style: message ? 'yellow' : undefined };
}

function localDataLine({ nodes }: NonNullable<DrainsResult['localData']>, { suggest }: Connection): Line {
  const which = `Local data holds the removal of ${count(nodes.length, 'node')}: ${firstFew(nodes)}`;
  return `${which}. For the claims, see: ${suggest(`plan node/${nodes[0]}`)}`;
}

async function readLocalData({ client }: Connection, policy: Policy): Promise<DrainsResult['localData']> {
  const reads = new LocalDataReads(() => client);
  if (!protectsLocalData(policy) || (await reads.volumesOf(undefined)).isEmpty) return undefined;
  const victims = (await client.list(NODES, {}, trimNode)).items.map((node) => asVictim(node));
  const refusal = await reads.refusal(victims, policy);
  return refusal && { nodes: refusal.victims.map(({ target }) => target.name), message: refusal.message };
}

/** What holds drains and removals, and the rolls. Whatever the caller may not read is left out with a warning. */
async function readOverview(connection: Connection): Promise<Omit<DrainsResult, 'drains'>> {
  const { client } = connection;
  const stored = await unlessUnavailable(connection, 'the policy', client.get(POLICIES, { name: POLICY_NAME }));
  const policy = withDefaults(stored?.spec);
  const amiss = stored?.status?.conditions?.filter(({ status }) => status === 'False') ?? [];
  const limits = await RemovalLimits.read(connection, policy);
  const pauses = pauseViews(limits.pauses, client.clock.now());
  const nodes =
    policy.removalRules.length > 0
      ? await unlessUnavailable(connection, 'the removal rules', client.list(NODES, {}, trimNode))
      : undefined;
  const rolls = await unlessUnavailable(connection, 'rolls', client.list(ROLLS));
  return {
    policyWarnings: amiss.length > 0 ? amiss.map(({ type, message }) => ({ type, message })) : undefined,
    pauses: pauses.length > 0 ? pauses : undefined,
    removalRules: nodes && (await limits.ruleViews(nodes.items)),
    localData: await unlessUnavailable(connection, 'local data', readLocalData(connection, policy)),
    rolls: rolls?.items.length ? rolls.items.map(rollView) : undefined,
  };
}

export async function status(connection: Connection, names: Named[], all: boolean): Promise<void> {
  const { client, terminal } = connection;
  const [drains, coordinator] = await Promise.all([listDrains(client), readCoordinator(client).catch(ignoring(403))]);
  const current = all ? drains : drains.filter(isCurrent);
  const views = viewsOf(names.length > 0 ? await drainsNamed(connection, names, drains) : current);
  const overview = await readOverview(connection);
  if (connection.json) return terminal.json({ coordinator, ...overview, drains: views } satisfies DrainsResult);
  const { policyWarnings = [], pauses = [], removalRules = [], localData, rolls = [] } = overview;
  const heading = [
    ...alerts(coordinator, views),
    ...pauses.map(pauseLine),
    ...policyWarnings.map(({ message }): Line => ({ text: `Warning about the policy: ${message}`, style: 'yellow' })),
    ...removalRules.map(ruleLine),
    ...(localData ? [localDataLine(localData, connection)] : []),
    ...rolls.map(rollLine),
  ];
  if (heading.length > 0) terminal.print([...heading, '']);
  if (views.length > 0) terminal.print(statusLines(views, client.clock.now()));
  else terminal.note(drains.length > 0 ? `No current drains. --all shows ${drains.length} that ended.` : 'No drains.');
  if (!coordinator && views.some(({ phase }) => phase === 'Pending')) {
    terminal.note("Pending means that no coordinator has seen it yet. If that lasts, check draingate's pods.");
  }
}
