/** One line of plain text of bounded length: what other people wrote cannot control a terminal or start a log line. */
export function plain(text: string, limit = 1024): string {
  const line = text.slice(0, limit + 1).replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, ' ');
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/\p{Cs}$/u, '')}…` : line;
}

export function messageOf(error: unknown): string {
  return plain(error instanceof Error ? error.message : String(error));
}

/** Unlike its message, the code of a network error names no address, which could differ from one try to the next. */
export function causeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? messageOf(error);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** "a, b, c and 4 more" */
export function firstFew(items: readonly string[], shown = 3): string {
  const rest = items.length - shown;
  return items.slice(0, shown).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Orders by code unit, so that every replica sorts alike whatever its locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
