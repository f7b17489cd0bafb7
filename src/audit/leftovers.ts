import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { Drain } from '../api/drain.js';
import { API_VERSION } from '../api/names.js';
import { plain } from '../api/text.js';
import { timestamp } from '../api/time.js';
import { ignoring, type KubeClient } from '../kube/client.js';
import type { Events } from './events.js';
import { noteAt } from './records/notes.js';
import { writeAtOnce } from './records/store.js';
import { victimOf } from './trail.js';

/** Tells of a change that draingate will not take back: in the log, an Event, and an AuditRecord that outlives the Drain. */
export async function reportLeftover(
  { client, events, log }: { client: KubeClient; events: Events; log: Logger },
  { metadata: { name, uid }, spec }: Drain,
  text: string,
): Promise<void> {
  const message = plain(text);
  const drain = { kind: 'Drain', name, uid };
  const now = client.clock.now();
  const end = { ending: 'Done', endTime: timestamp(now) };
  const victims = [{ ...victimOf(spec.target), ...end }];
  const record = noteAt(now, { action: 'Leftover', object: drain, message, victims, ...end });
  log.info({ note: 1, record, id: randomUUID(), eventTime: end.endTime }, message);
  events.emit(client, { ...drain, apiVersion: API_VERSION }, 'Warning', 'Leftover', message);
  // An uninstall may lack the right to write records, and must still finish.
  await writeAtOnce(client, record).catch(ignoring(403));
}
