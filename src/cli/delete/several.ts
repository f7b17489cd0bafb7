import pLimit, { type LimitFunction } from 'p-limit';
import type { LeavingNode } from '../../api/leaving-set.js';
import { count, messageOf } from '../../api/text.js';
import type { Connection } from '../client/connection.js';
import { Follower, LONG_OUTAGE_MS } from '../client/follower.js';
import { withLeavingSet } from '../client/leaving-set.js';
import { targetOf } from '../client/locate.js';
import { type Batch, type RemovalRequest, remove, REQUESTS_AT_ONCE } from '../client/request-removal.js';
import { viewsOf } from '../terminal/drain-view.js';
import { codeOf, EXIT, type ExitCode, Stop, worstOf } from '../terminal/exit.js';
import type { DeletionsResult } from '../terminal/results.js';

type Outcome = DeletionsResult['results'][number] & { code: ExitCode };

async function deleteOne(connection: Connection, follower: Follower, request: RemovalRequest): Promise<Outcome> {
  const { client, waitUntil } = connection;
  const object = request.found.id;
  try {
    client.signal.throwIfAborted();
    if (client.clock.now() >= waitUntil) throw new Stop(EXIT.stillRunning, '--max-wait ran out before its turn');
    await remove(connection, follower, request);
    return { object, passed: true, drains: viewsOf(follower.current()), code: EXIT.done };
  } catch (thrown) {
    const error = follower.reportUnfinished(client.signal.aborted ? client.signal.reason : thrown);
    const code = codeOf(error);
    return { object, passed: false, error: messageOf(error), drains: viewsOf(follower.current()), code };
  }
}

/** A Machine whose node cannot be found is left out. The gate says what becomes of its delete. */
async function nodesOf(
  connection: Connection,
  requests: readonly RemovalRequest[],
): Promise<Map<RemovalRequest, LeavingNode>> {
  const nodes = new Map<RemovalRequest, LeavingNode>();
  for (const request of requests) {
    const target = await targetOf(connection, request.found).catch(() => undefined);
    if (target?.kind === 'Node') nodes.set(request, { name: target.name, cluster: target.cluster });
  }
  return nodes;
}

/** Resolves when the limit has room, with the function that makes room again. */
function takeTurn(limit: LimitFunction): Promise<() => void> {
  return new Promise((begin) => void limit(() => new Promise<void>((end) => begin(end))));
}

/**
 * Only so many objects wait in the queue at once, since each asks again and again, and its Drain outlives a command that
 * is killed. Each object has a result of its own, whatever becomes of the others. The gate's queue sets the pace.
 */
export async function deleteSeveral(connection: Connection, requests: readonly RemovalRequest[]): Promise<void> {
  const { terminal, json } = connection;
  const follower = new Follower(connection, undefined, undefined, LONG_OUTAGE_MS);
  const batch: Batch = { oneAtATime: pLimit(1), underWay: 0 };
  const turns = pLimit(REQUESTS_AT_ONCE);
  const remaining = await nodesOf(connection, requests);
  const deleteAndReport = async (request: RemovalRequest, update: () => Promise<void>): Promise<Outcome> => {
    const endTurn = await takeTurn(turns);
    batch.underWay++;
    const outcome = await follower.withPart((part) => {
      // A drain that is running may be blocked for an hour, and needs no request meanwhile.
      const whileWaiting = (): void => {
        if (part.current().some(({ status }) => status?.phase === 'Draining')) endTurn();
      };
      return deleteOne(connection, part, { ...request, batch, whileWaiting });
    });
    batch.underWay--;
    endTurn();
    remaining.delete(request);
    if (!outcome.passed) await update();
    const name = `${outcome.object.kind.toLowerCase()}/${outcome.object.name}`;
    if (!json)
      terminal.print([
        outcome.passed ? `${name} deleted` : { text: `${name} not deleted: ${outcome.error}`, style: 'red' },
      ]);
    return outcome;
  };
  const outcomes = await withLeavingSet(
    connection,
    () => [...remaining.values()],
    (update) => Promise.all(requests.map((request) => deleteAndReport(request, update))),
  );
  const results = outcomes.map(({ object, passed, error, drains }) => ({ object, passed, error, drains }));
  if (json) terminal.json({ results } satisfies DeletionsResult);
  const worst = worstOf(outcomes.map(({ code }) => code));
  const left = results.filter(({ passed }) => !passed).length;
  if (worst) throw new Stop(worst, `${left} of ${count(results.length, 'object')} not deleted`);
}
