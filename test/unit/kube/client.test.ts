import { expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../../../src/kube/client.js';
import { systemClock } from '../../../src/kube/clock.js';
import { NODES } from '../../../src/kube/resources.js';
import type { Json } from '../../sandbox/client.js';
import { pod, scriptedClient, settle } from '../drainers/node/objects.js';

test('a limited client bounds its calls in flight, and neither evictions nor its parent wait behind them', async () => {
  const open: Json[] = [];
  const { client } = scriptedClient(({ path }) => new Promise((answer) => open.push({ path, answer })));
  const limited = client.limited().until(client.signal);
  for (let index = 0; index < 100; index++) void limited.get(NODES, { name: `n${index}` });
  await settle();
  expect(open).toHaveLength(32);

  void limited.evict(pod('web'));
  void client.get(NODES, { name: 'lease' });
  open[0].answer({ status: 200, body: {} });
  await settle();
  expect(open.slice(32).map(({ path }) => path.split('/').at(-1))).toEqual(['eviction', 'lease', 'n32']);
});

test('a guarded client checks just before each write, after any wait, and never before a read', async () => {
  const sent: string[] = [];
  const { client } = scriptedClient(({ method }) => (sent.push(method), { status: 200, body: {} }));
  let held = true;
  const assertHeld = () => {
    if (!held) throw new Error('the term is over');
  };
  const guarded = client.guarded(assertHeld).limited();
  const waiting = guarded.patch(NODES, pod('web'), {});
  held = false;
  await expect(waiting).rejects.toThrow('the term is over');
  await expect(guarded.evict(pod('web'))).rejects.toThrow('the term is over');
  await guarded.get(NODES, { name: 'a' });
  expect(sent).toEqual(['GET']);
});

test.for([
  [16, 16, 'reads'],
  [17, 5000, 'reads'],
  [17, 20, 'lists'],
  [1000, 5000, 'lists'],
] as const)('for %i of %i Nodes it %s them', async ([wanted, total, how]) => {
  const calls = { reads: 0, lists: 0 };
  const names = Array.from({ length: wanted }, (_, index) => `n${index}`);
  const { client } = scriptedClient(({ path, query }) => {
    const name = path.split('/').at(-1);
    if (query?.limit === '1')
      return { status: 200, body: { items: [{}], metadata: { remainingItemCount: total - 1 } } };
    calls[name === 'nodes' ? 'lists' : 'reads']++;
    const items = names.map((name) => ({ metadata: { name } }));
    return { status: 200, body: name === 'nodes' ? { items, metadata: {} } : { metadata: { name } } };
  });
  expect([...(await client.getMany(NODES, names)).keys()]).toEqual(names);
  expect(calls).toEqual(how === 'reads' ? { reads: wanted, lists: 0 } : { reads: 0, lists: 1 });
});

test.for([
  ['is sent again when the server says', 2, 3, 3, 200],
  ['is sent again ten times at most', 1, 100, 11, 429],
  ['is not sent again without Retry-After', undefined, 3, 1, 429],
] as const)('a throttled call %s', async ([, retryAfterSeconds, succeedsAt, calls, status]) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const times: number[] = [];
  const send = async () => ({ status: times.push(Date.now()) < succeedsAt ? 429 : 200, body: {}, retryAfterSeconds });
  const client = new KubeClient({ send } as Json, systemClock, new AbortController().signal);
  const reply = client.limited().send({ method: 'PATCH', path: '/api/v1/nodes/a' });
  await vi.advanceTimersByTimeAsync(60_000);
  expect((await reply).status).toBe(status);
  expect(times.map((time) => time - times[0])).toEqual(
    Array.from({ length: calls }, (_, n) => n * (retryAfterSeconds ?? 0) * 1000),
  );
});

test('a throttled eviction is left to its caller', async () => {
  const { client } = scriptedClient(() => ({ status: 429, body: {}, retryAfterSeconds: 3600 }));
  expect(await client.evict(pod('web'))).toMatchObject({ status: 429 });
});
