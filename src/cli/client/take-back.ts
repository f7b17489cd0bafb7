// The gate cannot tell a request that was sent just before a cancellation from one that somebody made after it.
import { type Drain, isActive } from '../../api/drain.js';
import { messageOf } from '../../api/text.js';
import { DRAINS } from '../../kube/resources.js';
import { cameAfterEnd, isPending } from '../../requests/record.js';
import type { Connection } from './connection.js';
import { endDrain, isObserved, isUndone } from '../../requests/drain-commands.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { Follower } from './follower.js';

/** The reasons of a drain that a person has stopped. */
const BY_A_PERSON = ['CancelRequested', 'Revoked', 'Deleted'];

function isAboutToRestart({ status = {} }: Drain): boolean {
  const { phase, lastRequest } = status;
  const hasNoAttempt = phase === undefined || phase === 'Cancelled';
  return hasNoAttempt && lastRequest !== undefined && isPending(status) && cameAfterEnd(lastRequest, status);
}

/** Cancels the attempt that the command's own last request began, if that arrived after a person had cancelled this one. */
export async function takeBackRestart(connection: Connection, follower: Follower, cancelled: Drain): Promise<void> {
  const { name, uid } = cancelled.metadata;
  if (!BY_A_PERSON.includes(cancelled.status?.reason ?? '')) return;
  const waitWhile = async (
    latest: Drain | undefined,
    isWaiting: (drain: Drain) => boolean,
  ): Promise<Drain | undefined> => {
    let drain = latest && follower.drains.upsert(latest);
    while (drain && isWaiting(drain)) {
      await follower.waitForChange();
      drain = follower.drains.get(name);
    }
    return drain;
  };

  const drain = await waitWhile(await connection.client.get(DRAINS, { name }), isAboutToRestart);
  if (!drain || !isActive(drain) || drain.status?.origin !== 'Denial') return;
  if (drain.metadata.uid === uid && drain.status.attempt === cancelled.status?.attempt) return;
  const reason = 'a request that was on its way when it was cancelled had started it again';
  const ending = await endDrain(connection.client, name, { reason }).catch((error: unknown) => {
    throw new Stop(EXIT.blocked, `drain/${name} cannot be stopped (${messageOf(error)}): ${reason}`);
  });
  await waitWhile(ending, (each) => !isObserved(each) || !isUndone(each));
}
