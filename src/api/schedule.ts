// A CronJob and the cron library read some fields differently, so a schedule is first written out as lists of numbers.

interface Field {
  min: number;
  max: number;
  names?: string[];
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const FIELDS: Field[] = [
  { min: 0, max: 59 },
  { min: 0, max: 23 },
  { min: 1, max: 31 },
  { min: 1, max: 12, names: MONTHS },
  { min: 0, max: 6, names: DAYS },
];

function numberOf(text: string, { min, names = [] }: Field): number {
  if (names.includes(text)) return min + names.indexOf(text);
  return /^\+?\d+$/.test(text) ? Number(text) : NaN;
}

/** The values of one item of a list. Nothing if a CronJob would refuse it. */
function valuesOf(item: string, field: Field): number[] | '*' | undefined {
  const [, from = '', to, every] = /^([^-/]+)(?:-([^-/]+))?(?:\/(\+?\d+))?$/.exec(item) ?? [];
  const step = Number(every ?? 1);
  const isWildcard = from === '*' || from === '?';
  if (isWildcard && step === 1) return '*';
  const first = isWildcard ? field.min : numberOf(from, field);
  // A start with a step and no end runs to the end of the field.
  const isOpenEnded = isWildcard || (to === undefined && every !== undefined);
  const last = isOpenEnded ? field.max : numberOf(to ?? from, field);
  if (!(step > 0 && first >= field.min && last <= field.max && first <= last)) return undefined;
  return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, index) => first + index * step);
}

/** A field that a CronJob would refuse stays as it is, for the library to read or to explain. */
function writtenOut(text: string, field: Field): string {
  const items = text
    .toLowerCase()
    .split(',')
    .filter((item) => item !== '')
    .map((item) => valuesOf(item, field));
  if (items.length === 0 || items.includes(undefined)) return text;
  return items.includes('*') ? '*' : items.flat().join(',');
}

/** The schedule as the cron library must be given it, to mean what it means in a CronJob. */
export function cronPatternOf(schedule: string): string {
  const words = schedule.trim().split(/\s+/);
  if (words.length !== FIELDS.length) return words.join(' ').replace('@midnight', '@daily');
  return FIELDS.map((field, index) => writtenOut(words[index] ?? '', field)).join(' ');
}
