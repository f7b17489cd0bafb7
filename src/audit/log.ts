import { writeSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { type Logger, pino } from 'pino';
import { messageOf } from '../api/text.js';

const STDOUT = 1;
const FULL_PIPE_RETRY_MS = 5;

export interface ServerLog {
  log: Logger;
  /** Resolves once every line logged so far is on stdout, and rejects if one could not be written. */
  flushed: () => Promise<void>;
  /** Aborts with the reason when a write fails. Nothing is written after that. */
  failure: AbortSignal;
}

/** Blocks until all of the text is written. pino's own destination would ignore EPIPE, and drop every later line. */
function writeFully(text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(STDOUT, bytes, written);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      // A non-blocking pipe is full. Sleeping with the event loop stopped keeps more lines from piling up in memory.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_RETRY_MS);
    }
  }
}

/**
 * JSON lines on stdout. The lines of one event loop iteration go out in one blocking write at its end, which under load
 * is far cheaper than a write for each. A reader that falls behind slows the server, and loses nothing.
 */
export function createLog(): ServerLog {
  const failure = new AbortController();
  let batch = '';
  let batchWritten = Promise.resolve();

  const writeBatch = (): void => {
    try {
      writeFully(batch);
    } catch (error) {
      const message = `cannot write the audit log to stdout, so this replica stops: ${messageOf(error)}`;
      failure.abort(new Error(message, { cause: error }));
    }
    batch = '';
  };
  const write = (line: string): void => {
    if (failure.signal.aborted) return;
    if (!batch) batchWritten = setImmediate().then(writeBatch);
    batch += line;
  };
  return {
    log: pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, { write }),
    flushed: () => batchWritten.then(() => failure.signal.throwIfAborted()),
    failure: failure.signal,
  };
}
