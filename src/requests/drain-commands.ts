// The writes with which a command or a roll starts and ends a drain.
import { randomUUID } from 'node:crypto';
import { type Choices, choicesIn, type Drain, type DrainSpec, isActive, newDrain } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import type { Target } from '../api/target.js';
import { type KubeClient, retryConflicts } from '../kube/client.js';
import { DRAINS } from '../kube/resources.js';

export type DrainChoices = Choices & Pick<DrainSpec, 'reason' | 'roll'>;

export async function startDrain(client: KubeClient, target: Target, options: DrainChoices): Promise<Drain> {
  const [name, { reason, roll }] = [drainName(target), options];
  const command = { action: 'Start' as const, id: randomUUID(), choices: choicesIn(options) };
  return retryConflicts(async () => {
    const drain = await client.get(DRAINS, { name });
    if (!drain) return client.create(DRAINS, newDrain({ target, origin: 'User', reason, roll, command }));
    if (isTerminating(drain))
      throw new Error(`drain/${name} is being deleted: run the same command again when it has gone`);
    // A merge patch keeps what it does not name, which here would be the last command's choices.
    const spec = JSON.stringify({ reason, roll, command }, (_key, value: unknown) => value ?? null);
    return client.patch(DRAINS, drain, { spec: JSON.parse(spec) as object });
  });
}

/** A drain can be cancelled while it is active or about to start, and after it has ended with changes left to undo. */
export function isCancellable(drain: Drain): boolean {
  const hasChangesToUndo = drain.status?.held === true && !drain.status.goneTime;
  return isActive(drain) || !isObserved(drain) || hasChangesToUndo;
}

/** Whether the coordinator has handled the Drain's latest command, which is this process's or a later one. */
export function isObserved({ spec, status }: Drain): boolean {
  return spec.command ? status?.handledCommand === spec.command.id : status?.phase !== undefined;
}

/** A node that is being deleted stays cordoned, so there is no undo to wait for. */
export function isUndone({ status }: Drain): boolean {
  return !status?.held || status.leavingTime !== undefined;
}

/** With `roll`, it releases the drain instead, and only if that Roll started it. Returns the Drain as it then is. */
export function endDrain(
  client: KubeClient,
  name: string,
  { reason, roll }: Pick<DrainSpec, 'reason' | 'roll'>,
): Promise<Drain | undefined> {
  const command = { action: roll ? 'Release' : 'Cancel', id: randomUUID() };
  const isToEnd = (live: Drain): boolean => isCancellable(live) && (!roll || isOfRoll(live, roll));
  return client.update(DRAINS, { name }, (live) => isToEnd(live) && { spec: { reason: reason ?? null, command } });
}

/** A denial may have begun another attempt since the roll's. */
export function isOfRoll(drain: Drain, roll: string): boolean {
  return drain.spec.roll === roll && (drain.status?.origin !== 'Denial' || !isObserved(drain));
}
