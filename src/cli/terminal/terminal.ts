import { styleText } from 'node:util';
import { plain } from '../../api/text.js';
import type { LiveDisplay } from './live-display.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';
export type Line = string | { text: string; style?: Style };

/** By heading. */
export type CsvColumns<Row> = Record<string, (row: Row) => string | number | undefined>;

export interface Stream {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
  rows?: number;
}

/** The size of a live display. */
export interface Screen {
  /** The longest line that takes one row. */
  width: number;
  /** How many rows these lines would leave free. Negative if they do not fit. */
  rowsLeftAfter(lines: readonly Line[]): number;
}

export function textOf(line: Line): string {
  return typeof line === 'string' ? line : line.text;
}

const LONGEST_LINE = 4096;
/** What Excel takes. */
const LONGEST_CELL = 32_000;

/** Aligns cells in columns, as kubectl does. */
export function table(rows: readonly (readonly string[])[], gap = 3): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join(' '.repeat(gap))
      .trimEnd(),
  );
}

/** All of a command's output: results go to stdout and progress to stderr, both without control characters. */
export class Terminal {
  private display?: LiveDisplay;
  private readonly warned = new Set<string>();

  constructor(
    private readonly stdout: Stream,
    private readonly stderr: Stream,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Lets `draw` work, if stderr is a terminal. Its libraries load only then, so that help and `serve` do without. */
  async enableLiveDisplay(): Promise<void> {
    if (!this.isTerminal(this.stderr)) return;
    const { LiveDisplay } = await import('./live-display.js');
    this.display = new LiveDisplay(this.stderr);
  }

  /** Whether progress is redrawn in place. */
  get live(): boolean {
    return this.display !== undefined;
  }

  /** For a result that is itself redrawn in place. Nothing if results go to a file or a pipe. */
  get screen(): Screen | undefined {
    const { display } = this;
    if (!display || !this.isTerminal(this.stdout)) return undefined;
    return {
      width: display.width,
      rowsLeftAfter: (lines) => display.rowsLeftAfter(lines.map((line) => this.render(this.stderr, line))),
    };
  }

  print(lines: readonly Line[]): void {
    this.write(this.stdout, lines);
  }

  note(...lines: Line[]): void {
    this.write(this.stderr, lines);
  }

  /** Each text is printed once. */
  warn(text: string): void {
    if (this.warned.has(text)) return;
    this.warned.add(text);
    this.note({ text: `Warning: ${text}`, style: 'yellow' });
  }

  /** JSON leaves C1 controls and direction marks raw. Escaped, they mean the same to a parser and nothing to a terminal. */
  json(value: unknown): void {
    const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    const text = JSON.stringify(value, null, 2).replace(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
      character.split('').map(escape).join(''),
    );
    this.draw([]);
    this.stdout.write(`${text}\n`);
  }

  /** A cell that a spreadsheet would take for a formula gets an apostrophe before it. */
  async csv<Row>(columns: CsvColumns<Row>, rows: readonly Row[]): Promise<void> {
    const { stringify } = await import('csv-stringify/sync');
    const clean = (cell?: string | number): unknown =>
      typeof cell === 'string' ? plain(cell, LONGEST_CELL).trim() : cell;
    const cells = [Object.keys(columns), ...rows.map((row) => Object.values(columns).map((read) => clean(read(row))))];
    this.draw([]);
    this.stdout.write(stringify(cells, { escape_formulas: true, quoted_string: true }));
  }

  /** Replaces the live progress. */
  draw(frame: readonly Line[]): void {
    this.display?.draw(frame.map((line) => this.render(this.stderr, line)));
  }

  private write(stream: Stream, lines: readonly Line[]): void {
    this.draw([]);
    stream.write(lines.map((line) => `${this.render(stream, line)}\n`).join(''));
  }

  private render(stream: Stream, line: Line): string {
    const { text, style } = typeof line === 'string' ? { text: line, style: undefined } : line;
    const plainText = plain(text, LONGEST_LINE);
    const coloured = this.isTerminal(stream) && !this.env.NO_COLOR;
    return coloured && style ? styleText(style, plainText, { validateStream: false }) : plainText;
  }

  private isTerminal(stream: Stream): boolean {
    return stream.isTTY === true && this.env.TERM !== 'dumb';
  }
}
