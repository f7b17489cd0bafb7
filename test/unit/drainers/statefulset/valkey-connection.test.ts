import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Connection } from '../../../../src/drainers/statefulset/valkey/connection.js';
import { systemClock } from '../../../../src/kube/clock.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Marks 512 slots on a server that answers one command each second, and only the first `answered` of them. */
async function markSlots(answered: number) {
  let sent = 0;
  const socket = {
    limit: () => {},
    replyIn: () => undefined,
    send: () => new Promise((resolve) => ++sent <= answered && setTimeout(resolve, sent * 1000)),
  };
  const deps = { client: { clock: systemClock, signal: new AbortController().signal }, assertMayWrite: () => {} };
  const connection = new Connection(deps, { namespace: 'cache', name: 'data-3' }, socket);
  const commands = Array.from({ length: 512 }, (_, slot) => ['CLUSTER', 'SETSLOT', String(slot), 'MIGRATING', 'id']);
  const result = connection.write(commands).catch(({ blocker }) => blocker.reason);
  await vi.runAllTimersAsync();
  return result;
}

test('a long pipeline of writes may take any time while the server keeps answering', async () => {
  expect(await markSlots(512)).toBeUndefined();
});

test('a server that falls silent in the middle of one is unreachable', async () => {
  expect(await markSlots(100)).toBe('Unreachable');
});
