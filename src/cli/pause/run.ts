import { pause as sleep } from '../../kube/clock.js';
import { type Drain, isActive } from '../../api/drain.js';
import { type DrainPause, isInForce } from '../../api/pause.js';
import { count, firstFew } from '../../api/text.js';
import { parseDuration, toTheSecond } from '../../api/time.js';
import { retryConflicts } from '../../kube/client.js';
import { PAUSES } from '../../kube/resources.js';
import { type Connection, listDrains, notInstalled } from '../client/connection.js';
import { MANUAL_PAUSE, pauseLine, pauseViews } from '../client/pauses.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { PausesResult } from '../terminal/results.js';

/** Long enough for a standby to take over. */
const STOPS_WITHIN_MS = 20_000;
const POLL_MS = 200;

function store({ client, terminal }: Connection, spec: DrainPause['spec']): Promise<DrainPause> {
  return retryConflicts(async () => {
    const known = await client.get(PAUSES, { name: MANUAL_PAUSE });
    if (known && isInForce(known, client.clock.now())) {
      const replaced = await client.replace(PAUSES, { ...known, spec });
      terminal.note(
        `This replaces the pause ${known.spec.until ? `until ${known.spec.until}` : 'with no end'} for: ${known.spec.reason}`,
      );
      return replaced;
    }
    // A pause counts from its creation.
    if (known) await client.delete(PAUSES, known);
    return client.create(PAUSES, { metadata: { name: MANUAL_PAUSE }, spec }).catch(notInstalled);
  });
}

const stillRuns = (drain: Drain): boolean =>
  isActive(drain) && drain.status?.phase === 'Draining' && !drain.status.pauseTime;

export async function pause(connection: Connection, reason: string, length: string | undefined): Promise<void> {
  const { client, terminal, json } = connection;
  const { clock, signal } = client;
  const until = length && toTheSecond(clock.now() + parseDuration(length) + 999);
  const pauses = pauseViews([await store(connection, { reason, until })], clock.now());
  if (json) terminal.json({ pauses } satisfies PausesResult);
  else terminal.print(pauses.map(pauseLine));

  for (const end = clock.now() + STOPS_WITHIN_MS; ; await sleep(clock, POLL_MS, signal)) {
    const running = (await listDrains(client)).filter(stillRuns).map(({ metadata }) => metadata.name);
    if (running.length === 0 || pauses.length === 0) return;
    if (clock.now() < end) continue;
    const which = `${count(running.length, 'drain')} (${firstFew(running)})`;
    throw new Stop(
      EXIT.stillRunning,
      `the pause is stored, but no coordinator has confirmed it for ${which}: check draingate's pods`,
    );
  }
}
