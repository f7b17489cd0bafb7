import { REASON_ANNOTATION } from '../../api/names.js';
import { firstFew } from '../../api/text.js';
import { PAUSES } from '../../kube/resources.js';
import { type Connection, notInstalled } from '../client/connection.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { MANUAL_PAUSE, pauseLine, pauseViews } from '../client/pauses.js';
import type { PausesResult } from '../terminal/results.js';

export async function resume(
  connection: Connection,
  name: string | undefined,
  reason: string | undefined,
): Promise<void> {
  const { client, terminal, json, suggest } = connection;
  const { items } = await client.list(PAUSES).catch(notInstalled);
  const own = items.find(({ metadata }) => metadata.name === (name ?? MANUAL_PAUSE));
  if (!own && name !== undefined) {
    const known = firstFew(
      items.map(({ metadata }) => metadata.name),
      10,
    );
    throw new Error(`there is no DrainPause ${JSON.stringify(name)}${known && `: choose from ${known}`}`);
  }
  // A DELETE has no place for a reason.
  if (own && reason) await client.patch(PAUSES, own, { metadata: { annotations: { [REASON_ANNOTATION]: reason } } });
  if (own) await client.delete(PAUSES, own);

  const pauses = pauseViews(
    items.filter((pause) => pause !== own),
    client.clock.now(),
  );
  if (json) terminal.json({ pauses } satisfies PausesResult);
  else
    terminal.print([
      own ? `drainpause/${own.metadata.name} ended` : `There is no DrainPause ${MANUAL_PAUSE}.`,
      ...pauses.map(pauseLine),
    ]);
  const total = pauses.find(({ state, nodeSelector }) => state === 'InForce' && nodeSelector === undefined);
  if (total)
    throw new Stop(EXIT.blocked, `everything is still paused: to end that too, run ${suggest(`resume ${total.name}`)}`);
}
