import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { plain } from '../api/text.js';
import { timestamp } from '../api/time.js';
import type { KubeClient } from '../kube/client.js';
import { warnOf } from '../kube/keep-current.js';
import { EVENTS } from '../kube/resources.js';

const REPEAT_AFTER_MS = 60_000;
const MAX_PER_MINUTE = 300;

export interface Involved {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  uid?: string;
}

type EventType = 'Normal' | 'Warning';

export function newEvent(involved: Involved, type: EventType, reason: string, message: string, now: number): object {
  return {
    metadata: { generateName: 'draingate-' },
    involvedObject: involved,
    type,
    reason,
    message: plain(message),
    count: 1,
    firstTimestamp: timestamp(now),
    lastTimestamp: timestamp(now),
    source: { component: 'draingate' },
  };
}

/** Kubernetes Events, as a courtesy: at most one a minute for an object and a reason. The log is the record. */
export class Events {
  private readonly sent = new LRUCache<string, number>({ max: 4096 });
  private minute = { start: 0, count: 0 };

  constructor(private readonly log: Logger) {}

  /** Returns whether the limits let it be sent. */
  emit(client: KubeClient, involved: Involved, type: EventType, reason: string, message: string): boolean {
    const now = client.clock.now();
    const key = `${involved.uid ?? `${involved.namespace}/${involved.name}`} ${reason}`;
    if (now - (this.sent.get(key) ?? -Infinity) < REPEAT_AFTER_MS) return false;
    if (now - this.minute.start >= 60_000) this.minute = { start: now, count: 0 };
    if (++this.minute.count > MAX_PER_MINUTE) return false;
    this.sent.set(key, now);
    const event = newEvent(involved, type, reason, message, now);
    const warn = warnOf({ client, log: this.log }, 'an Event could not be written');
    client.create(EVENTS, event, involved.namespace ?? 'default').catch(warn);
    return true;
  }
}
