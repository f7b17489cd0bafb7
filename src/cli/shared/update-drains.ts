// What `drain` and `cancel` share: write to Drains, then wait for the coordinator to act.
import pLimit from 'p-limit';
import type { Drain, Phase } from '../../api/drain.js';
import { type Connection, notInstalled } from './connection.js';
import { summary, viewsOf } from './drain-view.js';
import { Stop } from './exit.js';
import { Follower } from './follower.js';
import type { DrainsResult, DrainView } from './results.js';

const WRITES_AT_ONCE = 5;

/** The coordinator has run the Drain's latest command, which is ours or one that came after it. */
export function isHandled({ spec, status }: Drain): boolean {
  return spec.command ? status?.handledCommand === spec.command.id : status?.phase !== undefined;
}

/** A selection larger than maxUnavailable waits for its own drained nodes, which no amount of patience changes. */
export function stallAdvice(drains: readonly Drain[]): string[] {
  const some = (phase: Phase): boolean => drains.some(({ status }) => status?.phase === phase && !status.goneTime);
  const limited = drains.some(({ status }) => status?.phase === 'Queued' && status.reason === 'MaxUnavailable');
  if (!limited || some('Draining') || !some('Drained')) return [];
  return ['Drained nodes count against maxUnavailable. The rest start as you delete those, or cancel their drains.'];
}

/** Makes one write for each item, waits until every Drain has settled, and prints how they stand. */
export async function updateAndWait<T>(
  connection: Connection,
  items: readonly T[],
  write: (item: T) => Promise<Drain | undefined>,
  settled: ((drain: Drain) => boolean) | undefined,
): Promise<DrainView[]> {
  const { terminal } = connection;
  const follower = new Follower(connection, stallAdvice);
  const results = new Map<string, Drain>();
  const views = (): DrainView[] =>
    viewsOf(follower.names.flatMap((name) => results.get(name) ?? follower.drains.get(name) ?? []));
  await follower.drains.start();
  if (follower.drains.error) notInstalled(follower.drains.error);
  // A result is kept from the moment it is seen: a denial may queue the Drain again while the others still run.
  const keep = (drain: Drain | undefined): void => {
    if (!drain || !follower.names.includes(drain.metadata.name) || !isHandled(drain) || !settled?.(drain)) return;
    results.set(drain.metadata.name, drain);
  };
  follower.drains.subscribe(keep);
  const limit = pLimit(WRITES_AT_ONCE);
  try {
    const writes = await Promise.allSettled(
      items.map((item) =>
        limit(async () => {
          const written = await write(item);
          if (written) follower.names.push(follower.drains.upsert(written).metadata.name);
        }),
      ),
    );
    const refused = writes.find((outcome) => outcome.status === 'rejected');
    if (refused) throw refused.reason;
    follower.current().forEach(keep);
    while (settled && follower.current().some(({ metadata }) => !results.has(metadata.name))) {
      await follower.pause(isHandled);
    }
  } catch (error) {
    const explained = follower.withWhatRuns(error);
    if (connection.json && explained instanceof Stop) terminal.json({ drains: views() } satisfies DrainsResult);
    throw explained;
  }
  if (connection.json) terminal.json({ drains: views() } satisfies DrainsResult);
  else if (settled) terminal.print(views().flatMap(summary));
  else terminal.print(follower.names.toSorted().map((name) => `drain/${name} requested`));
  return views();
}
