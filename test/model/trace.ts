import type { Json } from '../sandbox/client.js';
import type { Change } from './cluster/store.js';
import { EPOCH, type VirtualClock } from './virtual-clock.js';

const SHORT = 30;
const NOISE = /resourceVersion|generation|conditions|requests|Timestamp|ownerReferences|apiVersion|message/;

function differences(before: Json, after: Json, path: string): string[] {
  if (before === after || NOISE.test(path)) return [];
  if (path.endsWith('blockers')) return [`blockers=[${after?.map((each) => `${each.name} ${each.reason}`) ?? ''}]`];
  if (typeof (after ?? before) !== 'object') return [`${path}=${after ?? '-'}`.replaceAll('2026-01-01T00:', '')];
  const keys = Object.keys({ ...before, ...after });
  const prefix = /^(metadata|spec|status|annotations|)$/.test(path) ? '' : `${path}.`;
  return keys.flatMap((key) => differences(before?.[key], after?.[key], prefix + key));
}

function describe({ cluster, by, plural, name, before, after }: Change) {
  const deleting = after?.metadata.deletionTimestamp && !before?.metadata.deletionTimestamp;
  const what = !after ? 'removes' : !before ? 'creates' : deleting ? 'deletes' : 'writes';
  return `${by} ${what} ${cluster === 'workload' ? 'workload:' : ''}${plural}/${name} ${before && after ? differences(before, after, '').join(' ') : ''}`;
}

/** What happened in a schedule. It is put into words only when the schedule fails. */
export class Trace {
  private readonly entries: { time: number; what: string | Change; general: boolean }[] = [];

  constructor(private readonly clock: VirtualClock) {}

  /** A `general` entry bears on every victim. */
  note(what: string | Change, general = false) {
    this.entries.push({ time: this.clock.now(), what, general });
  }

  /** All of it, or the last lines about one subject. */
  lines(subject?: string) {
    const lines = this.entries.flatMap(({ time, what, general }) => {
      const text = typeof what === 'string' ? what : describe(what);
      const when = new Date(time - EPOCH).toISOString().slice(14, 23);
      return general || text.includes(subject ?? '') ? `${when} ${text}` : [];
    });
    return subject === undefined ? lines : lines.slice(-SHORT);
  }
}
