// What `drain` and `cancel` share: write to Drains, then wait for the coordinator to act.
import pLimit from 'p-limit';
import type { Drain, Phase } from '../../api/drain.js';
import { type Connection, notInstalled } from './connection.js';
import { isObserved } from '../../requests/drain-commands.js';
import { summary, viewsOf } from '../terminal/drain-view.js';
import { Stop } from '../terminal/exit.js';
import { Follower } from './follower.js';
import type { DrainsResult, DrainView } from '../terminal/results.js';

const CONCURRENT_WRITES = 5;

/** A selection larger than maxUnavailable waits for its own drained nodes, which only the user can remove. */
export function stallAdvice(drains: readonly Drain[]): string[] {
  const anyIn = (phase: Phase): boolean => drains.some(({ status }) => status?.phase === phase && !status.goneTime);
  const limited = drains.some(({ status }) => status?.phase === 'Queued' && status.reason === 'MaxUnavailable');
  if (!limited || anyIn('Draining') || !anyIn('Drained')) return [];
  return ['Drained nodes count against maxUnavailable. The rest start as you delete those, or cancel their drains.'];
}

/**
 * Makes one write for each item, waits until `isDone` holds for every Drain, and prints them.
 * Without `isDone` it does not wait.
 */
export async function updateAndWait<T>(
  connection: Connection,
  items: readonly T[],
  write: (item: T) => Promise<Drain | undefined>,
  isDone: ((drain: Drain) => boolean) | undefined,
): Promise<DrainView[]> {
  const { terminal } = connection;
  const follower = new Follower(connection, stallAdvice);
  const results = new Map<string, Drain>();
  const views = (): DrainView[] =>
    viewsOf(follower.names.flatMap((name) => results.get(name) ?? follower.drains.get(name) ?? []));
  await follower.drains.syncedValues().catch(notInstalled);
  // A finished Drain is saved as soon as it is seen, because a denial may queue it again while the others still run.
  const saveIfDone = (drain: Drain | undefined): void => {
    if (!drain || !follower.names.includes(drain.metadata.name)) return;
    if (isObserved(drain) && isDone?.(drain)) results.set(drain.metadata.name, drain);
  };
  follower.drains.subscribe(saveIfDone);
  const writeOne = async (item: T): Promise<void> => {
    const written = await write(item);
    if (written) follower.names.push(follower.drains.upsert(written).metadata.name);
  };
  const limit = pLimit(CONCURRENT_WRITES);
  try {
    const writes = await Promise.allSettled(items.map((item) => limit(writeOne, item)));
    const failed = writes.find((outcome) => outcome.status === 'rejected');
    if (failed) throw failed.reason;
    follower.current().forEach(saveIfDone);
    while (isDone && follower.current().some(({ metadata }) => !results.has(metadata.name))) {
      await follower.waitForChange();
    }
  } catch (error) {
    const explained = follower.reportUnfinished(error);
    if (connection.json && explained instanceof Stop) terminal.json({ drains: views() } satisfies DrainsResult);
    throw explained;
  }
  if (connection.json) terminal.json({ drains: views() } satisfies DrainsResult);
  else if (isDone) terminal.print(views().flatMap(summary));
  else terminal.print(follower.names.toSorted().map((name) => `drain/${name} requested`));
  return views();
}
