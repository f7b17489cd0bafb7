const UNIT_MS = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const TERM = '([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h)';
export const DURATION_PATTERN = `^(${TERM})+$`;
export const MAX_DURATION_LENGTH = 32;
/** Go's limit, about 292 years. */
export const MAX_DURATION_MS = 2 ** 63 / 1e6;
const DURATION = new RegExp(DURATION_PATTERN);
const TERMS = new RegExp(TERM, 'g');

/** Milliseconds of a duration as Go writes it, such as `90s` or `1h30m`. */
export function parseDuration(text: string): number {
  if (text === '0') return 0;
  if (text.length > MAX_DURATION_LENGTH || !DURATION.test(text)) {
    throw new Error(`${JSON.stringify(text)} is not a duration: write it like 90s, 5m or 1h30m`);
  }
  const ms = [...text.matchAll(TERMS)].reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
  if (ms > MAX_DURATION_MS) throw new Error(`${JSON.stringify(text)} is too long: a duration ends at 292 years`);
  return ms;
}

/** For a duration that nothing has validated, such as an annotation's. Nothing if it is not one. */
export function tryParseDuration(text: string): number | undefined {
  try {
    return parseDuration(text);
  } catch {
    return undefined;
  }
}

export function timestamp(ms: number): string {
  return new Date(ms).toISOString();
}

/** Rounded down, for people and pods to read. */
export function toTheSecond(ms: number): string {
  return timestamp(ms).replace(/\.\d+Z$/, 'Z');
}

/** An API server accepts some times that JavaScript cannot parse, such as one with a decimal comma. */
export function isValidTime(time: string): boolean {
  return !Number.isNaN(Date.parse(time));
}

/** Milliseconds since the epoch; 0 for a time that is not set or not valid. */
export function instant(time: string | undefined): number {
  return (time !== undefined && Date.parse(time)) || 0;
}
