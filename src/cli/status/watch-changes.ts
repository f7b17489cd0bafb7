// `status --watch` in a pipe or a file: everything once, and then a line for each change.
import { toTheSecond } from '../../api/time.js';
import type { Connection } from '../client/connection.js';
import { blockerLines, headline } from '../terminal/drain-view.js';
import type { DrainsResult, DrainView } from '../terminal/results.js';
import { textOf } from '../terminal/terminal.js';
import { stillTrue } from './ended-drains.js';
import { headingByTopic, noDrainsLine } from './lines.js';
import { POOL_COUNTS, poolName } from './pools.js';
import type { Snapshot } from './reader.js';

/** The first line names its subject, and the others are its details. None holds a running time. */
type Topics = Map<string, string[]>;

function poolTopics({ pools = [] }: DrainsResult): [string, string[]][] {
  return pools.map((pool) => {
    const name = `pool ${poolName(pool, pools)}`;
    return [name, [`${name}: ${POOL_COUNTS.map((counted) => `${counted} ${pool[counted]}`).join(', ')}`]];
  });
}

function drainTopic(view: DrainView): [string, string[]] {
  const shown = stillTrue(view);
  return [`drain/${view.name}`, [`${headline(shown).text}${view.goneTime ? ' (gone)' : ''}`, ...blockerLines(shown)]];
}

export class ChangeLog {
  private printed?: Topics;

  constructor(private readonly connection: Connection) {}

  linesFor({ result, leftOut }: Snapshot, outage: string | undefined, now: number): string[] {
    // Every command waits for a moment, and while a coordinator runs the drain's own line follows at once.
    const drains = result.coordinator?.running ? [] : result.drains;
    const heading = headingByTopic({ ...result, drains }, this.connection);
    const current: Topics = new Map([
      ...(outage ? [['outage', [outage]] satisfies [string, string[]]] : []),
      ...heading.map(([topic, line]): [string, string[]] => [topic, [textOf(line)]]),
      ...poolTopics(result),
      ...result.drains.map(drainTopic),
    ]);
    // A drain that has just become history says how.
    const all: Topics = new Map([...current, ...leftOut.map(drainTopic)]);
    const before = this.printed;
    this.printed = all;
    const lines = before
      ? changes(before, all)
      : [...[...current.values()].flat(), ...(result.drains.length === 0 ? [noDrainsLine(leftOut.length)] : [])];
    return lines.map((line) => `${toTheSecond(now)} ${line}`);
  }
}

function changes(before: Topics, after: Topics): string[] {
  const changed = [...after].flatMap(([topic, lines]) => {
    const old = before.get(topic) ?? [];
    const [subject = '', ...details] = lines;
    const added = details.filter((line) => !old.includes(line));
    return subject !== old[0] || added.length > 0 || lines.length < old.length ? [subject, ...added] : [];
  });
  const ended = [...before].filter(([topic]) => !after.has(topic));
  return [
    ...changed,
    ...ended.map(([topic, [subject]]) =>
      topic.startsWith('drain/') ? `${topic} was deleted` : `No longer: ${subject}`,
    ),
  ];
}
