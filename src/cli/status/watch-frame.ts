// `status --watch` on a terminal: as much of the fleet as fits, with a count of the rest.
import { countBy, sortBy } from 'es-toolkit';
import { describeSubject, obstacles } from '../../api/blocker.js';
import { getOrInsert } from '../../api/map.js';
import { withoutNotice } from '../../api/not-ready.js';
import { count, firstFew, plain } from '../../api/text.js';
import type { Connection } from '../client/connection.js';
import type { DrainView, PoolView } from '../terminal/results.js';
import { type Line, type Screen, table } from '../terminal/terminal.js';
import { stillTrue } from './ended-drains.js';
import { drainTable, headingLines, noDrainsLine } from './lines.js';
import { POOL_COUNTS, poolName } from './pools.js';
import type { Snapshot } from './reader.js';

/** A heading, one row, and the count of the rest. */
const SMALLEST_TABLE = 3;
/** A long queue must not push what needs a person off the screen. */
const PHASE_ORDER = ['Draining', 'Failed', 'Drained'];

const rest = (text: string): Line => ({ text: `… and ${text}`, style: 'dim' });

/** A row of a table is cut at the edge, since one that wraps hides the columns. */
function clipped(line: Line, { width }: Screen): Line {
  return typeof line === 'string' ? plain(line, width) : { ...line, text: plain(line.text, width) };
}

/** How many of the items a table of at most this height shows. */
function fitting(items: number, height: number): number {
  return items < Math.max(height, SMALLEST_TABLE) ? items : Math.max(height, SMALLEST_TABLE) - 2;
}

function poolLines(pools: readonly PoolView[], height: number): Line[] {
  if (pools.length === 0) return [];
  const isIdle = (pool: PoolView): boolean => pool.queued + pool.draining + pool.drained + pool.failed === 0;
  const chosen = sortBy(pools, [(pool) => Number(isIdle(pool))]).slice(0, fitting(pools.length, height));
  const rows = pools
    .filter((pool) => chosen.includes(pool))
    .map((pool) => [poolName(pool, pools), ...POOL_COUNTS.map((counted) => String(pool[counted]))]);
  const hidden = pools.length - rows.length;
  const head = ['POOL', ...POOL_COUNTS.map((counted) => counted.toUpperCase())];
  return [...table([head, ...rows], 2), ...(hidden > 0 ? [rest(count(hidden, 'more pool'))] : []), ''];
}

function drainLines(views: readonly DrainView[], height: number, now: number): Line[] {
  const shown = fitting(views.length, height);
  const hidden = Object.entries(countBy(views.slice(shown), ({ phase }) => phase));
  const more = `${views.length - shown} more: ${hidden.map(([phase, amount]) => `${amount} ${phase}`).join(', ')}`;
  return [...drainTable(views.slice(0, shown), now, 2), ...(hidden.length > 0 ? [rest(more)] : [])];
}

/** One line for each cause, however many pods and nodes it holds. */
function causeLines(views: readonly DrainView[]): string[] {
  const causes = new Map<string, string[]>();
  for (const { blockers, phase, nodeNotReady, target, error } of views) {
    for (const blocker of obstacles(blockers, phase, nodeNotReady)) {
      const cause = `${blocker.reason}. ${withoutNotice(blocker.message, nodeNotReady)}`;
      getOrInsert(causes, cause, () => []).push(`${describeSubject(blocker)} on ${target.name}`);
    }
    if (error && !blockers.some(({ message }) => message === error))
      getOrInsert(causes, `Error. ${error}`, () => []).push(target.name);
  }
  return [...causes].map(([cause, subjects]) => `${firstFew(subjects, 1)}: ${cause}`);
}

function blockerSection(views: readonly DrainView[], fits: (lines: Line[]) => boolean): Line[] {
  const causes = causeLines(views);
  const withFirst = (shown: number): Line[] => [
    '',
    ...(shown > 0 ? [{ text: 'BLOCKERS' }] : []),
    ...causes.slice(0, shown),
    ...(shown < causes.length
      ? [rest(`${count(causes.length - shown, `${shown > 0 ? 'more ' : ''}cause`)} of blocked drains`)]
      : []),
  ];
  if (causes.length === 0) return [];
  let shown = 0;
  while (shown < causes.length && fits(withFirst(shown + 1))) shown++;
  return withFirst(shown);
}

export function frameOf(
  { result, leftOut }: Snapshot,
  outage: string | undefined,
  screen: Screen,
  connection: Connection,
): Line[] {
  const heading = [
    ...(outage ? [{ text: outage, style: 'red' as const }] : []),
    ...headingLines(result, connection),
    '',
  ];
  const pools = poolLines(result.pools ?? [], Math.floor(screen.rowsLeftAfter(heading) / 3));
  const top = [...heading, ...pools.map((line) => clipped(line, screen))];
  if (result.drains.length === 0) return [...top, noDrainsLine(leftOut.length)];

  const rankOf = ({ phase }: DrainView): number =>
    PHASE_ORDER.includes(phase) ? PHASE_ORDER.indexOf(phase) : PHASE_ORDER.length;
  const views = sortBy(result.drains.map(stillTrue), [rankOf]);
  const keptForTable = Math.min(views.length + 1, Math.max(SMALLEST_TABLE, Math.floor(screen.rowsLeftAfter(top) / 2)));
  const blockers = blockerSection(views, (lines) => screen.rowsLeftAfter([...top, ...lines]) >= keptForTable);
  const drains = drainLines(views, screen.rowsLeftAfter([...top, ...blockers]), connection.client.clock.now());
  return [...top, ...drains.map((line) => clipped(line, screen)), ...blockers];
}
