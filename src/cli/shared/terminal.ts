import { styleText } from 'node:util';
import { plain } from '../../api/text.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';
export type Line = string | { text: string; style?: Style };

export interface Stream {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
  rows?: number;
}

const LONGEST_LINE = 4096;

function parts(line: Line): { text: string; style?: Style } {
  const { text, style } = typeof line === 'string' ? { text: line, style: undefined } : line;
  return { text: plain(text, LONGEST_LINE), style };
}

/** Aligns cells in columns, as kubectl does. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}

/** Breaks at spaces where it can, and indents what it carries over. */
function wrap(text: string, width: number): string[] {
  const indent = ' '.repeat(Math.min(text.length - text.trimStart().length + 2, width >> 2));
  const lines = [];
  while (text.length > width) {
    const space = text.lastIndexOf(' ', width);
    const cut = space > width / 2 ? space : width;
    lines.push(text.slice(0, cut));
    text = indent + text.slice(cut).trimStart();
  }
  return [...lines, text];
}

/** The only way out for a command's text: results to stdout, progress to stderr, and all of it made plain first. */
export class Terminal {
  private drawn = 0;

  constructor(
    private readonly stdout: Stream,
    private readonly stderr: Stream,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Whether progress can be redrawn in place. */
  get live(): boolean {
    return this.capable(this.stderr);
  }

  print(lines: readonly Line[]): void {
    this.write(this.stdout, lines);
  }

  note(...lines: Line[]): void {
    this.write(this.stderr, lines);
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

  /** Replaces the live progress. It must fit the screen, since the cursor cannot follow what has scrolled away. */
  draw(frame: readonly Line[]): void {
    if (!this.live || (this.drawn === 0 && frame.length === 0)) return;
    const width = Math.max(20, (this.stderr.columns || 80) - 1);
    const height = Math.max(2, (this.stderr.rows || 24) - 1);
    const rows = frame.map(parts).flatMap(({ text, style }) => wrap(text, width).map((row) => ({ text: row, style })));
    if (rows.length > height) {
      rows.splice(height - 1, Infinity, { text: `… ${rows.length - height + 1} more lines`, style: 'dim' });
    }
    const erase = this.drawn > 0 ? `\r\x1b[${this.drawn}A\x1b[J` : '';
    // With wrapping off, a line of wide characters still takes one row.
    this.stderr.write(`${erase}\x1b[?7l${this.render(this.stderr, rows)}\x1b[?7h`);
    this.drawn = rows.length;
  }

  private write(stream: Stream, lines: readonly Line[]): void {
    this.draw([]);
    stream.write(this.render(stream, lines));
  }

  private render(stream: Stream, lines: readonly Line[]): string {
    const coloured = this.capable(stream) && !this.env.NO_COLOR;
    return lines
      .map(parts)
      .map(({ text, style }) => `${coloured && style ? styleText(style, text, { validateStream: false }) : text}\n`)
      .join('');
  }

  private capable(stream: Stream): boolean {
    return stream.isTTY === true && this.env.TERM !== 'dumb';
  }
}
