import { createLogUpdate } from 'log-update';
import wrapAnsi from 'wrap-ansi';
import type { Stream } from './terminal.js';

const HANGING_INDENT = '  ';

/** Breaks a line at spaces where it can, and indents the rows that continue it. */
function wrap(line: string, width: number): string[] {
  const text = line.trimStart();
  const indent = line.slice(0, line.length - text.length);
  const textWidth = Math.max(1, width - indent.length - HANGING_INDENT.length);
  const rows = wrapAnsi(text, textWidth, { hard: true }).split('\n');
  return rows.map((row, index) => (index === 0 ? indent + row : indent + HANGING_INDENT + row));
}

/** Progress that is redrawn in place. Its lines must hold no control characters other than colours. */
export class LiveDisplay {
  private readonly screen: { columns: number; rows: number; write: Stream['write'] };
  private readonly update: ReturnType<typeof createLogUpdate>;
  private rowsDrawn = 0;

  constructor(stream: Stream) {
    // A terminal that does not know its size reports 0, and log-update would then draw nothing.
    this.screen = {
      get columns() {
        return stream.columns || 80;
      },
      get rows() {
        return stream.rows || 24;
      },
      write: (text) => stream.write(text),
    };
    this.update = createLogUpdate(this.screen as NodeJS.WriteStream, { showCursor: true });
  }

  /** An empty frame erases the display. */
  draw(frame: readonly string[]): void {
    const rows = this.fitToScreen(frame);
    // log-update rewrites only the rows that differ, and does not move those below a row that was added or removed.
    if (rows.length !== this.rowsDrawn) this.update.clear();
    if (rows.length > 0) this.update(rows.join('\n'));
    this.rowsDrawn = rows.length;
  }

  get width(): number {
    return this.screen.columns - HANGING_INDENT.length;
  }

  rowsLeftAfter(lines: readonly string[]): number {
    return this.height - lines.flatMap((line) => wrap(line, this.screen.columns)).length;
  }

  private get height(): number {
    return Math.max(2, this.screen.rows - 1);
  }

  /** log-update would cut off the top of a frame that is too tall, which is where the running drains are. */
  private fitToScreen(frame: readonly string[]): string[] {
    const rows = frame.flatMap((line) => wrap(line, this.screen.columns));
    if (rows.length <= this.height) return rows;
    const shown = rows.slice(0, this.height - 1);
    return [...shown, `… ${rows.length - shown.length} more lines`];
  }
}
