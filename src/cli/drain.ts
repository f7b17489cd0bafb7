import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { type Drain, type DrainSpec, isActive, newDrain, type Phase, type Target } from '../api/drain.js';
import { describeTarget, drainName } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import { retryConflicts } from '../kube/client.js';
import { DRAINS } from '../kube/resources.js';
import type { Selection } from './arguments.js';
import { type Connection, listDrains, notInstalled } from './connection.js';
import { stateOf, summary, viewsOf } from './drain-view.js';
import { EXIT, Stop } from './exit.js';
import { blockedBy, Follower } from './follower.js';
import { drainsNamed, targetsOf } from './locate.js';
import type { DrainsResult, DrainView } from './results.js';

type Limits = Pick<DrainSpec, 'timeout' | 'onTimeout'>;

const WRITES_AT_ONCE = 5;

/** The coordinator has run the Drain's latest command, which is ours or one that came after it. */
function isAnswered({ spec, status }: Drain): boolean {
  return spec.command ? status?.handledCommand === spec.command.id : status?.phase !== undefined;
}

async function start({ client }: Connection, target: Target, limits: Limits): Promise<Drain> {
  const name = drainName(target);
  return retryConflicts(async () => {
    const drain = await client.get(DRAINS, { name });
    if (!drain) return client.create(DRAINS, newDrain({ target, origin: 'User', ...limits })).catch(notInstalled);
    if (isTerminating(drain)) throw new Error(`drain/${name} is being deleted: run this again once it has gone`);
    // An earlier attempt's Force must not come back unasked.
    const kept = isActive(drain) || !drain.status?.phase ? {} : { timeout: null, onTimeout: null };
    const given = Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined));
    return client.patch(DRAINS, drain, { spec: { ...kept, ...given, command: { action: 'Start', id: randomUUID() } } });
  });
}

/** A selection larger than maxUnavailable waits for its own drained nodes, which no amount of patience changes. */
export function stallAdvice(drains: readonly Drain[]): string[] {
  const some = (phase: Phase): boolean => drains.some(({ status }) => status?.phase === phase && !status.goneTime);
  const limited = drains.some(({ status }) => status?.phase === 'Queued' && status.reason === 'MaxUnavailable');
  if (!limited || some('Draining') || !some('Drained')) return [];
  return ['Drained nodes count against maxUnavailable. The rest start as you delete those, or cancel their drains.'];
}

/** Makes one write for each item, waits until every Drain has settled, and prints how they stand. */
async function steer<T>(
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
    if (!drain || !follower.names.includes(drain.metadata.name) || !isAnswered(drain) || !settled?.(drain)) return;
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
      await follower.pause(isAnswered);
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

export async function drain(connection: Connection, chosen: Selection, limits: Limits, wait: boolean): Promise<void> {
  const targets = await targetsOf(connection, chosen);
  const settled = (one: Drain): boolean => !isActive(one) || one.status?.phase === 'Drained';
  const views = await steer(connection, targets, (to) => start(connection, to, limits), wait ? settled : undefined);
  if (!wait) return;
  const blocked = blockedBy(views, connection);
  if (blocked) throw blocked;
  const lost = targets.find((target) => !views.some(({ name }) => name === drainName(target)));
  if (lost) throw new Stop(EXIT.blocked, `somebody deleted the Drain of ${describeTarget(lost)}, which undid it`);
}

/** Under way or about to be, or ended with changes still to undo. */
function isCancellable(one: Drain): boolean {
  return isActive(one) || !isAnswered(one) || (one.status?.held === true && !one.status.goneTime);
}

export async function cancel(connection: Connection, chosen: Selection | 'all'): Promise<void> {
  const { client, terminal } = connection;
  const all = await listDrains(client);
  let drains = all.filter(isCancellable);
  if (chosen !== 'all' && 'names' in chosen) drains = await drainsNamed(connection, chosen.names, all);
  else if (chosen !== 'all') {
    const names = new Set((await targetsOf(connection, chosen)).map(drainName));
    drains = drains.filter(({ metadata }) => names.has(metadata.name));
  }
  if (drains.length === 0) terminal.note('No drains to cancel.');
  const send = (one: Drain): Promise<Drain | undefined> =>
    retryConflicts(async () => {
      const live = await client.get(DRAINS, one.metadata);
      if (!live || !isCancellable(live)) return live;
      return client.patch(DRAINS, live, { spec: { command: { action: 'Cancel', id: randomUUID() } } });
    });
  const settled = ({ status }: Drain): boolean => !status?.held || status.leavingTime !== undefined;
  const views = await steer(connection, drains, send, settled);
  const late = views.find(({ phase, goneTime }) => !goneTime && /Queued|Draining|Drained/.test(phase));
  if (late)
    throw new Stop(
      EXIT.blocked,
      `${describeTarget(late.target)} stays ${stateOf(late)}: its removal is under way, and cannot be taken back`,
    );
}
