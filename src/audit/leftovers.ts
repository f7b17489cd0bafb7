import type { Logger } from 'pino';
import type { Drain } from '../api/drain.js';
import { API_VERSION } from '../api/names.js';
import { plain } from '../api/text.js';
import { ignoring, type KubeClient } from '../kube/client.js';
import type { Events } from './events.js';
import { ofOverride } from './records/content.js';
import { RecordStore } from './records/store.js';
import { logOverride, type Override } from './trail.js';

/** Tells of a change that draingate will not take back: in the log, an Event, and an AuditRecord that outlives the Drain. */
export async function reportLeftover(
  { client, events, log }: { client: KubeClient; events: Events; log: Logger },
  { metadata: { name, uid }, spec }: Drain,
  text: string,
): Promise<void> {
  const message = plain(text);
  const drain = { kind: 'Drain', name, uid };
  const leftover: Override = {
    ...drain,
    action: 'Leftover',
    user: 'draingate',
    operation: 'UPDATE',
    message,
    victim: spec.target,
  };
  logOverride(log, leftover);
  events.emit(client, { ...drain, apiVersion: API_VERSION }, 'Warning', 'Leftover', message);
  // An uninstall may lack the right to write records, and must still finish.
  await new RecordStore(client)
    .add(ofOverride(leftover, { time: client.clock.now(), afterSequence: 0 }))
    .catch(ignoring(403));
}
