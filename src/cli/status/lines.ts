// The text of `status`.
import { describeTarget } from '../../api/names.js';
import { count, firstFew } from '../../api/text.js';
import { instant } from '../../api/time.js';
import type { Connection } from '../client/connection.js';
import { pauseLine } from '../client/pauses.js';
import { rollLine } from '../client/rolls.js';
import { blockerLines, countdownOf, formatDuration, stateOf, styleOf } from '../terminal/drain-view.js';
import type { CoordinatorView, DrainsResult, DrainView, EnforcementView, RuleView } from '../terminal/results.js';
import { type Line, type Style, table } from '../terminal/terminal.js';
import { stillTrue } from './ended-drains.js';

const ENFORCEMENT_STYLES: Record<string, Style> = { Enforcing: 'green', NotEnforcing: 'red', FailingClosed: 'red' };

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
  const when = view.phase === 'Failed' ? `, when it failed ${formatDuration(now - instant(view.finishTime))} ago` : '';
  return lines.length > 0 ? ['', { text: `${describeTarget(view.target)}${when}:`, style: 'bold' }, ...lines] : [];
}

export function drainTable(views: readonly DrainView[], now: number, gap?: number): Line[] {
  const rows = views.map((view) => [
    view.name,
    view.goneTime ? `${stateOf(view)}, gone` : stateOf(view),
    phaseStart(view) ? formatDuration(now - instant(phaseStart(view))) : '-',
    deadlineCell(view, now),
    view.message ?? '',
  ]);
  const [head = '', ...body] = table([['DRAIN', 'PHASE', 'FOR', 'DEADLINE', 'MESSAGE'], ...rows], gap);
  return [head, ...views.map((view, row) => ({ text: body[row] ?? '', style: styleOf(view) }))];
}

export function statusLines(views: readonly DrainView[], now: number): Line[] {
  const shown = views.map(stillTrue);
  return [...drainTable(shown, now), ...shown.flatMap((view) => details(view, now))];
}

function enforcementLine({ state, message, replicas }: EnforcementView): Line {
  const lacksReplicas = state === 'Enforcing' && replicas && replicas.ready < replicas.total;
  return { text: message, style: (lacksReplicas ? undefined : ENFORCEMENT_STYLES[state]) ?? 'yellow' };
}

function noCoordinatorLine({ renewTime }: CoordinatorView): Line {
  const since = renewTime ? ` since ${renewTime.replace(/\.\d+/, '')}` : '';
  const text = `No server has been coordinating${since}, so no drain starts, ends or is undone. Check: kubectl get pods -A -l app.kubernetes.io/name=draingate`;
  return { text, style: 'red' };
}

function waitingCommandLine(command: string, views: readonly DrainView[]): Line | undefined {
  const names = views.filter(({ waitingCommand }) => waitingCommand === command).map(({ name }) => `drain/${name}`);
  const text = `A command to ${command.toLowerCase()} still waits for the coordinator: ${firstFew(names, 5)}.`;
  return names.length > 0 ? { text, style: 'yellow' } : undefined;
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

/** Everything above the drains. A line keeps its topic when its text changes. With `now` a roll counts down. */
export function headingByTopic(
  result: DrainsResult,
  connection: Connection,
  now?: number,
): [topic: string, line: Line][] {
  const {
    enforcement,
    coordinator,
    policyWarnings = [],
    pauses = [],
    removalRules = [],
    localData,
    rolls = [],
  } = result;
  const warningLine = (message: string): Line => ({ text: `Warning about the policy: ${message}`, style: 'yellow' });
  const lines = {
    enforcement: enforcement && enforcementLine(enforcement),
    coordinator: coordinator?.running === false ? noCoordinatorLine(coordinator) : undefined,
    start: waitingCommandLine('Start', result.drains),
    cancel: waitingCommandLine('Cancel', result.drains),
    ...Object.fromEntries(pauses.map((pause) => [`pause/${pause.name}`, pauseLine(pause)])),
    ...Object.fromEntries(policyWarnings.map(({ type, message }) => [`policy/${type}`, warningLine(message)])),
    ...Object.fromEntries(removalRules.map((rule) => [`rule/${rule.name}`, ruleLine(rule)])),
    localData: localData && localDataLine(localData, connection),
    ...Object.fromEntries(rolls.map((roll) => [`roll/${roll.name}`, rollLine(roll, now)])),
  };
  return Object.entries(lines).filter((entry): entry is [string, Line] => entry[1] !== undefined);
}

export function headingLines(result: DrainsResult, connection: Connection): Line[] {
  return headingByTopic(result, connection, connection.client.clock.now()).map(([, line]) => line);
}

export function noDrainsLine(leftOut: number): string {
  return leftOut > 0 ? `No current drains. --all shows ${leftOut} that ended.` : 'No drains.';
}
