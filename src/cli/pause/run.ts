import { pause as sleep } from '../../kube/clock.js';
import { type Drain, isActive } from '../../api/drain.js';
import { type DrainPause, isInForce, periodOf } from '../../api/pause.js';
import { count, firstFew } from '../../api/text.js';
import { instant, parseDuration, toTheSecond } from '../../api/time.js';
import { retryConflicts } from '../../kube/client.js';
import { PAUSES } from '../../kube/resources.js';
import { type Connection, listDrains, notInstalled } from '../client/connection.js';
import { MANUAL_PAUSE, pauseLine, pauseViews } from '../client/pauses.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { PausesResult } from '../terminal/results.js';

/** Long enough for a standby to take over. */
const STOPS_WITHIN_MS = 20_000;
const POLL_MS = 200;

export interface PauseOptions {
  reason: string;
  for?: string;
  shorten?: boolean;
}

function store({ client, terminal }: Connection, spec: DrainPause['spec'], mayShorten = false): Promise<DrainPause> {
  return retryConflicts(async () => {
    const known = await client.get(PAUSES, { name: MANUAL_PAUSE });
    const now = client.clock.now();
    if (known && isInForce(known, now)) {
      const lastsLonger = periodOf(known).until > (spec.until ? instant(spec.until) : Infinity);
      const stays = lastsLonger && !mayShorten;
      // A merge patch, in which null removes a field. The new pause is of everything, whatever the old one selected.
      const changes = stays ? {} : { reason: spec.reason, until: spec.until ?? null };
      const stored = await client.patch(PAUSES, known, { spec: { ...changes, nodeSelector: null } });
      if (stays) terminal.warn('a longer pause is in force, and stays. To replace it with yours, pass --shorten');
      else terminal.note(replacementNote(known));
      return stored;
    }
    // A pause counts from its creation.
    if (known) await client.delete(PAUSES, known);
    if (known && now < periodOf(known).until) terminal.note(replacementNote(known));
    return client.create(PAUSES, { metadata: { name: MANUAL_PAUSE }, spec }).catch(notInstalled);
  });
}

function replacementNote({ spec: { from, until, reason } }: DrainPause): string {
  const period = `${from ? `from ${from} ` : ''}${until ? `until ${until}` : 'with no end'}`;
  return `This replaces the pause ${period} for: ${reason}`;
}

const stillRuns = (drain: Drain): boolean =>
  isActive(drain) && drain.status?.phase === 'Draining' && !drain.status.pauseTime;

export async function pause(connection: Connection, options: PauseOptions): Promise<void> {
  const { reason, for: length, shorten } = options;
  const { client, terminal, json } = connection;
  const { clock, signal } = client;
  const until = length && toTheSecond(clock.now() + parseDuration(length) + 999);
  const pauses = pauseViews([await store(connection, { reason, until }, shorten)], clock.now());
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
