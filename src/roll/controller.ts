// Gives every Roll a worker, which runs it from its stored progress until it has ended, and deletes it after the retention.
import { once } from 'node:events';
import { isTerminating } from '../api/object.js';
import { hasEnded, type Roll } from '../api/roll.js';
import { instant, parseDuration } from '../api/time.js';
import { backoff, childOf, pause } from '../kube/clock.js';
import { warnOf } from '../kube/keep-current.js';
import { ROLLS } from '../kube/resources.js';
import type { RollDeps } from './deps.js';
import { RollRun } from './roll-run.js';

/** The policy's retention may be shortened meanwhile. */
const RETENTION_CHECK_MS = 60 * 60_000;
const CHANGED = new Error('the Roll has been deleted, or has a new command');

async function deleteWhenExpired(roll: Roll, { client, policy }: RollDeps): Promise<void> {
  const leftMs = (): number =>
    instant(roll.status?.finishTime) + parseDuration(policy().retention) - client.clock.now();
  while (leftMs() > 0 && !client.signal.aborted)
    await pause(client.clock, Math.min(leftMs(), RETENTION_CHECK_MS), client.signal);
  await client.delete(ROLLS, roll);
}

/** Every step of a roll can be repeated, so a new command or a failed write simply starts it over from what is stored. */
async function runFromStored(roll: Roll, deps: RollDeps, begun: Set<string>): Promise<void> {
  const { name, uid } = roll.metadata;
  const life = childOf(deps.client.signal);
  deps.rolls.subscribe(() => {
    const latest = deps.rolls.get(name);
    if (latest?.metadata.uid !== uid || isTerminating(latest) || latest.spec.command?.id !== roll.spec.command?.id)
      life.abort(CHANGED);
  }, life.signal);
  const own = { ...deps, client: deps.client.until(life.signal) };
  try {
    await (hasEnded(roll) ? deleteWhenExpired(roll, own) : new RollRun(roll, own, life, begun).run());
  } catch (error) {
    if (life.signal.reason !== CHANGED) throw error;
  } finally {
    life.abort();
  }
}

async function work({ metadata: { name, uid } }: Roll, deps: RollDeps, begun: Set<string>): Promise<void> {
  const { client, rolls } = deps;
  for (let failures = 0; !client.signal.aborted;) {
    try {
      const live = await client.get(ROLLS, { name });
      if (live?.metadata.uid !== uid || isTerminating(live)) return;
      // The watch may have passed that read already.
      const cached = rolls.get(rolls.upsert(live).metadata.name);
      await runFromStored(cached?.metadata.uid === uid ? cached : live, deps, begun);
      failures = 0;
    } catch (error) {
      warnOf(deps, `retrying roll ${name} after an error`)(error);
      await pause(client.clock, backoff(client.clock, ++failures, 200, 10_000), client.signal);
    }
  }
}

/** Runs until the client's signal aborts, and resolves when all work on Rolls has stopped. */
export async function runRolls(deps: RollDeps): Promise<void> {
  const { client, rolls } = deps;
  const workers = new Map<string, Promise<void>>();
  const begun = new Set<string>();
  const ensureWorker = (roll: Roll | undefined): void => {
    if (!roll || workers.has(roll.metadata.uid)) return;
    const { uid } = roll.metadata;
    const forget = (): void => [workers, begun].forEach((each) => each.delete(uid));
    workers.set(uid, work(roll, deps, begun).then(forget));
  };
  await Promise.all([rolls.start(), deps.drains.start()]);
  rolls.values().forEach(ensureWorker);
  rolls.subscribe(ensureWorker, client.signal);
  if (!client.signal.aborted) await once(client.signal, 'abort');
  await Promise.all(workers.values());
}
