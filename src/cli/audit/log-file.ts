// Finds draingate's own lines in a saved log, whatever a container runtime or a log shipper has wrapped them in.
import { AUDIT_EVENTS } from '../../audit/audit-events.js';

/** A document of many lines has to be parsed whole. */
const LONGEST_DOCUMENT = 256 * 1024 * 1024;
const DEEPEST_WRAPPING = 12;
/** Where runtimes and shippers put the text of a line. draingate's own `msg` can quote anybody, and is never looked into. */
const TEXT_FIELDS = new Set([
  'log',
  'message',
  '@message',
  'Message',
  'line',
  'textPayload',
  'body',
  'stringValue',
  '_raw',
  'MESSAGE',
  'LogEntry',
  'LogMessage',
]);
const MARKERS = Object.keys(AUDIT_EVENTS);
const MENTIONS_MARKER = new RegExp(String.raw`"(${MARKERS.join('|')})\\*":\s*1\b`);
/** containerd and CRI-O split a long line, and flag every part but the last with P. */
const RUNTIME_PREFIX = /^\d{4}-\S+ (?:stdout|stderr) ([FP]) /;
const OPENS_DOCUMENT = /^\s*(\[\s*(\{.*)?|\{)\s*$/;

export type LogLine = Record<string, unknown>;

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Takes one file line by line, and passes on the lines that are part of the audit trail. */
export class LogFile {
  /** How many lines were draingate's, of any kind, and how many looked like audit lines and could not be parsed. */
  own = 0;
  damaged = 0;
  isBlank = true;
  /** The start of a line that was split, for each layer of wrapping. */
  private readonly parts: string[] = [];
  private document?: string;

  constructor(private readonly found: (line: LogLine) => void) {}

  add(line: string): void {
    this.isBlank &&= line.trim() === '';
    if (this.document === undefined) {
      // A single line that is cut off after its first brace is no start of a document.
      if (this.own > 0 && line.length > 1) return this.readText(line, 0);
      if (!OPENS_DOCUMENT.test(line) || parse(line) !== undefined) return this.readText(line, 0);
    }
    this.document = `${this.document ?? ''}${line}\n`;
    if (this.document.length > LONGEST_DOCUMENT)
      throw new Error('it is one JSON document of over 256 MiB: export it as one entry on each line');
    if (/^[\]}]\s*$/.test(line)) this.closeDocument();
  }

  end(): void {
    this.parts.forEach((_, depth) => this.readText('', depth));
    if (this.document !== undefined && !this.closeDocument())
      throw new Error('it begins a JSON document that is malformed or cut off');
  }

  private closeDocument(): boolean {
    const value = parse(this.document ?? '');
    if (value === undefined) return false;
    this.document = undefined;
    this.readValue(value, 0);
    return true;
  }

  private readText(line: string, depth: number): void {
    const [prefix = '', flag] = RUNTIME_PREFIX.exec(line) ?? [];
    const text = (this.parts[depth] ?? '') + line.slice(prefix.length);
    this.parts[depth] = flag === 'P' ? text : '';
    if (flag === 'P') return;
    // What comes before the brace is a prefix, such as kubectl's --prefix or --timestamps.
    const value = parse(text.slice(text.trimStart().startsWith('[{') ? 0 : Math.max(0, text.indexOf('{'))));
    if (value !== undefined) this.readValue(value, depth + 1);
    else if (MENTIONS_MARKER.test(text)) this.damaged++;
  }

  private readValue(value: unknown, depth: number, around: LogLine = {}): void {
    if (typeof value !== 'object' || value === null) return;
    if (depth > DEEPEST_WRAPPING) return void (this.damaged += Number(MENTIONS_MARKER.test(JSON.stringify(value))));
    const fields = value as LogLine;
    if (MARKERS.some((marker) => fields[marker] === 1)) {
      this.own++;
      // Some shippers move the time and the message to fields of their own.
      const time = fields.time ?? fields.timestamp ?? fields['@timestamp'] ?? around.timestamp;
      return this.found({ ...fields, time, msg: fields.msg ?? fields.message });
    }
    if (typeof fields.level === 'number' && typeof fields.msg === 'string') return void this.own++;
    // A shipper that parses a line may also keep its text, which must not count again.
    const before = this.own;
    for (const inner of Object.values(fields)) this.readValue(inner, depth + 1, fields);
    if (this.own > before) return;
    for (const [key, inner] of Object.entries(fields)) {
      // CloudWatch Logs Insights exports each field as {field: NAME, value: TEXT}.
      const name = key === 'value' ? String(fields.field) : key;
      if (typeof inner !== 'string' || !(Array.isArray(value) || TEXT_FIELDS.has(name))) continue;
      // Docker splits a long line too, and only its last part ends in a newline.
      const isPart = key === 'log' && 'stream' in fields && inner.length >= 16_000 && !inner.endsWith('\n');
      if (isPart) this.parts[depth] = (this.parts[depth] ?? '') + inner;
      else this.readText(inner, depth);
    }
  }
}
