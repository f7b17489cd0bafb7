import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { KubeClient, pathOf } from '../../../src/kube/client.js';
import { systemClock } from '../../../src/kube/clock.js';
import { Informer } from '../../../src/kube/informer.js';
import { NODES } from '../../../src/kube/resources.js';

const node = (name, version) => ({ metadata: { name, resourceVersion: String(version) } });
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
let life;

beforeEach(() => {
  vi.useFakeTimers();
  life = new AbortController();
});
afterEach(() => {
  life.abort();
  vi.useRealTimers();
});

/** A server that lists one item to a page, and whose watches do only what the test tells them to. */
async function mirrored(items, options) {
  const server = { items, version: 10, lists: 0, watches: [], down: false, silent: false };
  const aborted = (signal) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(new Error())));
  const transport = {
    async send({ query }, signal) {
      if (server.silent) await aborted(signal);
      if (server.down) throw new Error('connection refused');
      const page = Number(query?.continue ?? 0);
      if (page === 0) server.lists++;
      const metadata = { resourceVersion: `${server.version}`, continue: server.items[page + 1] && `${page + 1}` };
      const remainingItemCount = Math.max(0, server.items.length - page - 1);
      return {
        status: 200,
        body: { items: server.items.slice(page, page + 1), metadata: { ...metadata, remainingItemCount } },
      };
    },
    watch: (_path, query, emit, signal) =>
      Promise.race([aborted(signal), new Promise((close, fail) => server.watches.push({ query, emit, close, fail }))]),
  };
  const client = new KubeClient(transport, { ...systemClock, monotonic: () => Date.now() }, life.signal);
  const informer = new Informer(client, NODES, options);
  await informer.start();
  await pass(0);
  const names = () => informer.values().map(({ metadata }) => metadata.name);
  return { server, client, informer, names, watch: () => server.watches.at(-1) };
}

test('an informer reads every page, and watches from the version of the list', async () => {
  const { names, watch } = await mirrored([node('a', 1), node('b', 2), node('c', 3)]);
  expect(names()).toEqual(['a', 'b', 'c']);
  expect(watch().query.resourceVersion).toBe('10');
});

test('after a clean close it goes on from the last bookmark, without a list and without spinning', async () => {
  const { server, watch } = await mirrored([]);
  watch().emit({ type: 'BOOKMARK', object: node('', 15) });
  for (let elapsed = 0; elapsed < 10_000; elapsed += 10) {
    watch().close();
    await pass(10);
  }
  expect([server.lists, watch().query.resourceVersion]).toEqual([1, '15']);
  expect(server.watches.length).toBeLessThan(12);
});

test('after an expired version it lists again, and announces what it missed', async () => {
  const { server, informer, watch } = await mirrored([node('a', 1), node('same', 2)]);
  const changes = [];
  informer.subscribe((current, previous) => changes.push([previous?.metadata.name, current?.metadata.name]));
  Object.assign(server, { items: [node('same', 2), node('b', 20)], version: 20 });
  watch().emit({ type: 'ERROR', object: { code: 410 } });
  watch().close();
  await pass(1000);
  expect(changes).toEqual([
    ['a', undefined],
    [undefined, 'b'],
  ]);
});

test('it notices a silent connection within a minute', async () => {
  const { server, names } = await mirrored([]);
  Object.assign(server, { items: [node('a', 20)], version: 20 });
  await pass(60_000);
  expect(names()).toEqual(['a']);
});

test('it is syncError after 15 s without a server, and sound again soon after the server is back', async () => {
  const { server, informer, watch } = await mirrored([]);
  server.down = true;
  watch().fail(new Error('connection reset'));
  await pass(14_000);
  expect(informer.synced).toBe(true);
  await pass(2000);
  expect([informer.synced, informer.error.message]).toEqual([false, 'connection refused']);
  server.down = false;
  await pass(3000);
  expect(informer.synced).toBe(true);
});

test('it follows a restore of etcd to an earlier version', async () => {
  const { server, names, watch } = await mirrored([node('a', 9)]);
  Object.assign(server, { items: [node('b', 3)], version: 4 });
  watch().fail(new Error('connection reset'));
  await pass(1000);
  expect(names()).toEqual(['b']);
});

test('a late event does not undo our own write, and a late reply does not bring back what was deleted', async () => {
  const { informer, watch } = await mirrored([node('a', 1)]);
  informer.upsert(node('a', 12));
  watch().emit({ type: 'MODIFIED', object: node('a', 11) });
  expect(informer.get('a').metadata.resourceVersion).toBe('12');
  watch().emit({ type: 'DELETED', object: node('a', 14) });
  informer.upsert(node('a', 13));
  expect(informer.get('a')).toBeUndefined();
});

test("a listener's error is reported, and the other listeners still hear", async () => {
  const [errors, heard] = [[], []];
  const { informer, watch } = await mirrored([], { onError: (error) => errors.push(error.message) });
  informer.subscribe(() => JSON.parse('{'));
  informer.subscribe((current) => heard.push(current.metadata.name));
  watch().emit({ type: 'ADDED', object: node('a', 11) });
  expect([errors.length, heard]).toEqual([1, ['a']]);
});

test('a call that gets no reply ends, and none is sent after an abort', async () => {
  const { server, client } = await mirrored([]);
  server.silent = true;
  await Promise.all([expect(client.list(NODES)).rejects.toThrow('no answer within 15 s'), pass(15_000)]);
  server.silent = false;
  life.abort();
  await expect(client.list(NODES)).rejects.toThrow();
  expect(server.lists).toBe(1);
});

test('a name stays one segment of a path', () => {
  expect(pathOf(NODES, { name: '../secrets?x#' })).toBe('/api/v1/nodes/..%2Fsecrets%3Fx%23');
  for (const name of ['..', '.', '']) expect(() => pathOf(NODES, { name })).toThrow('is not a name');
});

test.each([
  ['has what the replay adds and removes', { replayed: true, lastsMs: 1000 }, ['b', 'c', 'd']],
  ['fails if the replay lacks what a live count shows', { replayed: false, lastsMs: 1000 }, /not current/],
  ['fails if the replay is cut short', { replayed: true, lastsMs: 10 }, /not current/],
])('the current content %s', async (_, { replayed, lastsMs }, expected) => {
  const { server, informer, watch } = await mirrored([node('a', 1), node('b', 2)]);
  Object.assign(server, { items: [node('b', 2), node('c', 12), node('d', 13)], version: 13 });
  const current = informer.currentValues().then(
    (items) => items.map(({ metadata }) => metadata.name),
    (error) => error.message,
  );
  await pass(0);
  expect(watch().query).toMatchObject({ resourceVersion: '10', timeoutSeconds: '1' });
  const events = [
    { type: 'DELETED', object: node('a', 11) },
    ...server.items.slice(1).map((object) => ({ type: 'ADDED', object })),
  ];
  if (replayed) events.forEach(watch().emit);
  await pass(lastsMs);
  watch().close();
  expect(await current).toEqual(Array.isArray(expected) ? expected : expect.stringMatching(expected));
});
