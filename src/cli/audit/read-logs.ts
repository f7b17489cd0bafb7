import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { count, messageOf } from '../../api/text.js';
import type { Terminal } from '../terminal/terminal.js';
import type { AuditFilter } from './filter.js';
import { AuditLog } from './from-log.js';
import { LogFile } from './log-file.js';
import { withOldIds } from './old-lines.js';
import type { AuditRow } from '../terminal/results.js';

/** Returns how many audit lines it had to skip. A file that yields nothing must not pass for a quiet one. */
async function readFile(name: string, log: AuditLog): Promise<number> {
  const damagedBefore = log.damaged;
  const withId = withOldIds();
  const file = new LogFile((line) => log.add(withId(line)));
  const bytes = Readable.toWeb(name === '-' ? process.stdin : createReadStream(name));
  const input = Readable.from(bytes.pipeThrough(new TextDecoderStream()));
  for await (const line of createInterface({ input, crlfDelay: Infinity })) file.add(line);
  file.end();
  const incomplete = log.damaged - damagedBefore;
  const damaged = file.damaged + incomplete;
  if (file.own > incomplete) return damaged;
  if (file.isBlank) throw new Error('it is empty');
  if (damaged > 0)
    throw new Error(
      `it has ${count(damaged, 'audit line')}, cut off or lacking fields, and no other line of draingate's`,
    );
  throw new Error(
    'none of it is the output of draingate serve. It must be UTF-8 text, not compressed: JSON lines, wrapped or not, or a JSON array',
  );
}

export async function readLogs(terminal: Terminal, files: readonly string[], filter: AuditFilter): Promise<AuditRow[]> {
  const log = new AuditLog();
  let damaged = 0;
  for (const name of new Set(files)) {
    damaged += await readFile(name, log).catch((error: unknown) => {
      throw new Error(`cannot read the log ${name === '-' ? 'on stdin' : name}: ${messageOf(error)}`, { cause: error });
    });
  }
  if (damaged > 0) terminal.note(`Skipped ${count(damaged, 'damaged audit line')}.`);
  return log.rows(filter);
}
