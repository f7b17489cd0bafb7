import { randomUUID } from 'node:crypto';
import { type Drain, type DrainSpec, isActive, newDrain } from '../../api/drain.js';
import type { Target } from '../../api/target.js';
import { describeTarget, drainName } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import { retryConflicts } from '../../kube/client.js';
import { DRAINS } from '../../kube/resources.js';
import type { Selection } from '../shared/arguments.js';
import { type Connection, notInstalled } from '../shared/connection.js';
import { EXIT, Stop } from '../shared/exit.js';
import { blockedBy } from '../shared/follower.js';
import { targetsOf } from '../shared/locate.js';
import { updateAndWait } from '../shared/update-drains.js';

type Limits = Pick<DrainSpec, 'timeout' | 'onTimeout'>;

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

export async function drain(
  connection: Connection,
  selection: Selection,
  limits: Limits,
  wait: boolean,
): Promise<void> {
  const targets = await targetsOf(connection, selection);
  const settled = (one: Drain): boolean => !isActive(one) || one.status?.phase === 'Drained';
  const views = await updateAndWait(
    connection,
    targets,
    (to) => start(connection, to, limits),
    wait ? settled : undefined,
  );
  if (!wait) return;
  const blocked = blockedBy(views, connection);
  if (blocked) throw blocked;
  const lost = targets.find((target) => !views.some(({ name }) => name === drainName(target)));
  if (lost) throw new Stop(EXIT.blocked, `somebody deleted the Drain of ${describeTarget(lost)}, which undid it`);
}
