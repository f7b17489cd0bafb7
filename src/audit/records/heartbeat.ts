// A replica that is killed loses the records that it had yet to write. Its heartbeat then stops, and that marks the gap.
import type { Logger } from 'pino';
import { type AuditRecord, OPEN_LABEL } from '../../api/audit-record.js';
import { instant, timestamp } from '../../api/time.js';
import { ignoring, type KubeClient, pathOf } from '../../kube/client.js';
import { childOf, pause } from '../../kube/clock.js';
import { warnOf } from '../../kube/keep-current.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import type { Trail } from '../trail.js';
import { gap, HEARTBEAT, type Note, noteAt } from './notes.js';
import { putServerState } from './store.js';

/** Also the longest time for which a busy gate puts its records off. */
const BEAT_EVERY_MS = 15_000;
export const STOPPED_AFTER_MS = 40_000;

/** Beats until `stop` is called, which is for a replica that has written all of its records. */
export function startHeartbeat(
  deps: { client: KubeClient; log: Logger; trail: Trail },
  replica: string,
): () => Promise<void> {
  const { client, trail } = deps;
  const life = childOf(client.signal);
  const metadata = { name: `heartbeat-${trail.id}`, labels: { [OPEN_LABEL]: 'true' } };
  const note = {
    action: HEARTBEAT,
    object: { kind: 'Pod', name: replica },
    message: 'it runs, and may have records that it has yet to write',
    firstTime: timestamp(trail.startTime),
  };
  const warn = warnOf(deps, "the audit trail's heartbeat could not be written");
  const beat = async (): Promise<void> => {
    while (!life.signal.aborted) {
      await putServerState(client, metadata, noteAt(client.clock.now(), note)).catch(warn);
      await pause(client.clock, BEAT_EVERY_MS, life.signal);
    }
  };
  const beating = beat();
  return async () => {
    life.abort();
    await beating;
    await client
      .call({ method: 'DELETE', path: pathOf(AUDIT_RECORDS, metadata) })
      .catch(ignoring(404))
      .catch(warn);
  };
}

/** The replica may have run on past its next beat, which can be late or fail. So the gap lasts until it counts as stopped. */
export function gapOfStopped({ spec: { object, firstTime, lastTime } }: AuditRecord): Note {
  const from = Math.max(instant(firstTime), instant(lastTime) - BEAT_EVERY_MS);
  const message = `the replica ${object.name} was killed or cut off, so only its log may have its last events`;
  const note = gap('ReplicaLost', message, timestamp(from), timestamp(instant(lastTime) + STOPPED_AFTER_MS));
  return { ...note, key: `${note.key}/${object.name}`, object };
}
