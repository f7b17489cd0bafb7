import { InvalidArgumentError } from 'commander';
import { messageOf } from '../../api/text.js';
import { parseDuration } from '../../api/time.js';
import { EXIT, Stop } from './exit.js';

const MACHINE_GROUPS = ['cluster.x-k8s.io', 'machine.openshift.io'];

export const KINDS = {
  Node: { plural: 'nodes', short: 'no', groups: [''] },
  Pod: { plural: 'pods', short: 'po', groups: [''] },
  Drain: { plural: 'drains', short: 'drain', groups: ['draingate.io'] },
  Machine: { plural: 'machines', short: 'ma', groups: MACHINE_GROUPS },
  MachineSet: { plural: 'machinesets', short: 'ms', groups: MACHINE_GROUPS },
  MachineDeployment: { plural: 'machinedeployments', short: 'md', groups: ['cluster.x-k8s.io'] },
  NodePool: { plural: 'nodepools', short: 'np', groups: ['hypershift.openshift.io'] },
  StatefulSet: { plural: 'statefulsets', short: 'sts', groups: ['apps'] },
};
export type Kind = keyof typeof KINDS;

export interface Named {
  kind: Kind;
  /** The API groups to search: the one that the user named, or else all that have the kind. */
  groups: string[];
  name: string;
}

export function kindOf(word: string): Omit<Named, 'name'> | undefined {
  const [resource, ...groupParts] = word.toLowerCase().split('.');
  const writtenGroup = groupParts.join('.');
  for (const [kind, { plural, short, groups }] of Object.entries(KINDS)) {
    const matching = groupParts.length === 0 ? groups : groups.filter((group) => group && group === writtenGroup);
    const spellings = [kind.toLowerCase(), plural, short];
    if (spellings.includes(resource ?? '') && matching.length > 0) return { kind: kind as Kind, groups: matching };
  }
  return undefined;
}

/** Reads `KIND/NAME…` and `KIND NAME…`. Where `bareNodes` allows it, a name without a kind is a node's. */
export function parseNames(words: readonly string[], allowed: readonly Kind[], bareNodes = true): Named[] {
  const kinds = allowed.map((kind) => kind.toLowerCase()).join(', ');
  const requireKind = (word: string): Omit<Named, 'name'> => {
    const found = kindOf(word);
    if (found && allowed.includes(found.kind)) return found;
    throw new Stop(EXIT.usage, `${JSON.stringify(word)} is not a kind that this command takes: use ${kinds}`);
  };
  const [first = '', ...rest] = words;
  const leadingKind = kindOf(first) && requireKind(first);
  return (leadingKind ? rest : words).map((word) => {
    const slash = word.indexOf('/');
    if (leadingKind && slash >= 0)
      throw new Stop(EXIT.usage, `${first} ${word} names its kind twice: write ${word} alone`);
    if (!leadingKind && slash < 0 && !bareNodes) {
      throw new Stop(EXIT.usage, `${JSON.stringify(word)} needs a kind: write KIND/NAME, with one of ${kinds}`);
    }
    const kind = leadingKind ?? requireKind(slash < 0 ? 'node' : word.slice(0, slash));
    const name = word.slice(slash + 1);
    if (!/^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/.test(name)) {
      throw new Stop(EXIT.usage, `${JSON.stringify(name)} is not a name: names hold a-z, 0-9, "-" and "."`);
    }
    return { ...kind, name };
  });
}

export function parseOneName(words: readonly string[], allowed: readonly Kind[]): Named {
  const [named, ...others] = parseNames(words, allowed, false);
  if (!named || others.length > 0) throw new Stop(EXIT.usage, 'name exactly one object, as KIND/NAME or KIND NAME');
  return named;
}

/** What a command is to act on: names, or the nodes with some labels. */
export type Selection = { names: Named[] } | { selector: string };

/** A selector stands for several, however many it matches. */
export function isSeveral(selection: Selection): boolean {
  return 'selector' in selection || selection.names.length > 1;
}

export function parseSelection(
  words: readonly string[],
  allowed: readonly Kind[],
  selector?: string,
  bareNodes = true,
): Selection {
  const names = parseNames(words, selector === undefined ? allowed : ['Node'], bareNodes);
  if (selector === undefined && names.length > 0) return { names };
  if (selector !== undefined && names.length === 0) return { selector };
  const problem = selector === undefined ? 'nothing is named' : 'both names and a selector are given';
  throw new Stop(EXIT.usage, `${problem}: write ${bareNodes ? 'NODE, ' : ''}KIND/NAME or -l SELECTOR`);
}

/** Resources take durations as Go writes them, which has no days. */
function inHours(text: string): string {
  const [, days, hours = '0', rest] = /^(\d{1,5}(?:\.\d{1,4})?)d(?:(\d+)h)?(.*)$/s.exec(text) ?? [];
  return days === undefined ? text : `${Number((Number(days) * 24 + Number(hours)).toFixed(4))}h${rest}`;
}

export function durationOption(text: string): string {
  try {
    if (parseDuration(inHours(text)) > 0) return inHours(text);
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
  throw new InvalidArgumentError('It must be longer than zero.');
}

export function replicasOption(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 0 or more.');
}

export function countOption(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 1 to 999.');
}

/** An unset shell variable must not select every node, or the wrong cluster. */
export function nonEmptyOption(text: string): string {
  if (text.trim() !== '') return text;
  throw new InvalidArgumentError('It is empty.');
}

/** kubectl keeps only the last, which can select many more nodes than were meant. */
export function selectorText(text: string, earlier: string | undefined): string {
  if (earlier === undefined) return nonEmptyOption(text);
  throw new InvalidArgumentError(`Give it only once: for the nodes that match both, write -l '${earlier},${text}'.`);
}

export function reasonText(text: string): string {
  if (text.length <= 256) return nonEmptyOption(text);
  throw new InvalidArgumentError('It is longer than 256 characters.');
}

const DAY_OR_TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

/** Parses a duration before now, a day in UTC, or a time with its zone. */
export function timeOption(text: string, now: number): number {
  const date = DAY_OR_TIME.test(text) ? Date.parse(text) : NaN;
  try {
    return Number.isNaN(date) ? now - parseDuration(inHours(text)) : date;
  } catch {
    throw new InvalidArgumentError('Write it like 24h, 90d, 2026-01-31 or 2026-01-31T09:00:00Z.');
  }
}
