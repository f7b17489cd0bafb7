import { setMaxListeners } from 'node:events';
import { pino } from 'pino';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../../../src/kube/client.js';
import { systemClock } from '../../../src/kube/clock.js';
import { AFTER_OUTAGE_MS, PATH_LIFE_MS, PATH_OVERLAP_MS, SecretPaths } from '../../../src/tls/secret-paths.js';
import type { Json } from '../../sandbox/index.js';
import { shippedWebhook } from './shipped-webhook.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const MOMENT = 1000;
const ROUTES = 'draingate.io/routes';

/** An API server that stores the webhook configuration, and replicas whose watches can go silent. */
function cluster() {
  let stored: Json;
  let version = 0;
  const watchers = new Set<(event: Json) => void>();
  const calls: string[] = [];
  const lines: string[] = [];
  const entry = (name: string, webhook = stored) =>
    webhook.webhooks.find((each: Json) => each.name === `${name}.draingate.io`);

  function store(next: Json) {
    stored = { ...next, metadata: { ...next.metadata, resourceVersion: String(++version) } };
    for (const watcher of watchers) watcher({ type: 'MODIFIED', object: structuredClone(stored) });
  }
  store(shippedWebhook());

  function edit(change: (webhook: Json) => unknown) {
    const next = structuredClone(stored);
    change(next);
    store(next);
  }

  function start(namespace = 'draingate') {
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    onTestFinished(() => stop.abort());
    const link = { deaf: false, cutOff: false };
    const transport = {
      async send({ method, path, body }: Json) {
        calls.push(method);
        if (link.cutOff) throw new Error('no route to the API server');
        if (method === 'PUT') {
          if (body.metadata.resourceVersion !== stored.metadata.resourceVersion) return { status: 409, body: {} };
          store(body);
        }
        const list = { items: [stored], metadata: stored.metadata };
        return { status: 200, body: structuredClone(path.endsWith('/draingate') ? stored : list) };
      },
      watch(_path: string, { resourceVersion }: Json, onEvent: (event: Json) => void, signal: AbortSignal) {
        const watcher = (event: Json) => link.deaf || onEvent(event);
        watchers.add(watcher);
        if (Number(resourceVersion) < version) watcher({ type: 'MODIFIED', object: structuredClone(stored) });
        // A server ends each watch after the time that it was asked for.
        return new Promise<void>((resolve) => setTimeout(resolve, 40_000)).then(() => {
          watchers.delete(watcher);
          signal.throwIfAborted();
        });
      },
    };
    const client = new KubeClient(transport, { ...systemClock, monotonic: () => Date.now() }, stop.signal);
    const paths = new SecretPaths({ client, namespace, log: pino({}, { write: (line) => void lines.push(line) }) });
    paths.start();
    /** The route that answers on a path. It lets the time pass that a call may wait. */
    const routeAt = async (path: string) => (await Promise.all([paths.entryAt(path), pass(2000)]))[0]?.route;
    return { paths, link, routeAt, stop: () => stop.abort() };
  }

  /** A replica that has run for long enough to have replaced the paths that it began with. */
  async function settled() {
    const replica = start();
    await pass(AFTER_OUTAGE_MS + PATH_OVERLAP_MS + MOMENT);
    return replica;
  }

  const path = (name = 'nodes'): string => entry(name).clientConfig.service.path;
  return { start, settled, edit, path, entry, calls, lines, stored: () => stored };
}

test('each entry gets a secret of its own, which leads to its route', async () => {
  const { start, path, stored, lines } = cluster();
  const { paths, routeAt } = start();
  expect(paths.arePublished()).toBe(false);
  await pass(MOMENT);
  expect(paths.arePublished()).toBe(true);
  const secrets = stored().webhooks.map(({ clientConfig }: Json) => clientConfig.service.path.split('/')[2]);
  expect(new Set(secrets).size).toBe(secrets.length);
  for (const secret of secrets) expect(lines.join()).not.toContain(secret);
  expect(await routeAt(path('nodes'))).toBe('validate');
  expect(await routeAt(path('observe-nodes'))).toBe('observe');
  expect(await routeAt(path('observe-bypasses'))).toBe('overrides');
  for (const wrong of ['', '/', '/validate', path().replace('nodes', 'machines'), `${path()}/`]) {
    expect(await routeAt(wrong)).toBeUndefined();
  }
});

describe('the paths are replaced', () => {
  test('at intervals, once for all replicas, and the old ones hold for the overlap only', async () => {
    const { start, path } = cluster();
    const replicas = [start(), start()];
    await pass(AFTER_OUTAGE_MS + MOMENT);
    const old = path();
    await pass(PATH_LIFE_MS - 2 * MOMENT);
    expect(path()).toBe(old);
    await pass(3 * MOMENT);
    const next = path();
    expect(next).not.toBe(old);
    for (const { routeAt } of replicas)
      expect([await routeAt(old), await routeAt(next)]).toEqual(['validate', 'validate']);
    await pass(PATH_OVERLAP_MS);
    for (const { routeAt } of replicas)
      expect([await routeAt(old), await routeAt(next)]).toEqual([undefined, 'validate']);
    expect(path()).toBe(next);
  });

  test('by a replica that starts, which never accepts those of the outage', async () => {
    const { start, settled, path } = cluster();
    (await settled()).stop();
    const leaked = path();
    const { routeAt } = start();
    expect([await routeAt(leaked), await routeAt(leaked)]).toEqual([undefined, undefined]);
    expect(await routeAt(path())).toBe('validate');
  });

  test('once more after a start, since calls fail until the Service has the replica', async () => {
    const { start, path } = cluster();
    const { routeAt } = start();
    await pass(MOMENT);
    const first = path();
    await pass(AFTER_OUTAGE_MS + PATH_OVERLAP_MS);
    expect([await routeAt(first), await routeAt(path())]).toEqual([undefined, 'validate']);
  });

  test('when calls have stopped failing, and not while they fail', async () => {
    const { settled, path } = cluster();
    const { paths } = await settled();
    const leaked = path();
    for (let probes = 0; probes < 30; probes++) {
      paths.reportFailedCalls();
      await pass(2000);
    }
    expect(path()).toBe(leaked);
    await pass(AFTER_OUTAGE_MS);
    expect(path()).not.toBe(leaked);
  });

  test('after the caBundle was missing', async () => {
    const { settled, path, edit, entry } = cluster();
    await settled();
    const leaked = path();
    edit((webhook) => delete entry('nodes', webhook).clientConfig.caBundle);
    await pass(2 * AFTER_OUTAGE_MS);
    const duringOutage = path();
    edit((webhook) => (entry('nodes', webhook).clientConfig.caBundle = 'Y2E='));
    await pass(AFTER_OUTAGE_MS + MOMENT);
    expect([leaked, duringOutage]).not.toContain(path());
  });

  test('when somebody writes a retired one back, which stays refused', async () => {
    const { settled, path, edit, entry } = cluster();
    const { routeAt } = await settled();
    const retired = path();
    await pass(PATH_LIFE_MS + PATH_OVERLAP_MS);
    edit((webhook) => (entry('nodes', webhook).clientConfig.service.path = retired));
    expect([await routeAt(retired), await routeAt(retired)]).toEqual([undefined, undefined]);
    expect(await routeAt(path())).toBe('validate');
  });

  test.each([undefined, '/validate', `/observe-nodes.draingate.io/${'0'.repeat(32)}`])(
    'when one is %s',
    async (wrong) => {
      const { settled, path, edit, entry } = cluster();
      const { routeAt } = await settled();
      edit((webhook) => (entry('nodes', webhook).clientConfig.service.path = wrong));
      expect(await routeAt(wrong ?? '/')).toBeUndefined();
      expect(await routeAt(path())).toBe('validate');
    },
  );
});

test("a replica whose watch is silent still answers on another replica's new paths", async () => {
  const { start, settled, path } = cluster();
  const { link, routeAt } = await settled();
  link.deaf = true;
  start();
  await pass(MOMENT);
  expect(await routeAt(path())).toBe('validate');
});

test('a thousand wrong secrets cost one read, and are refused without the API server too', async () => {
  const { settled, calls, path } = cluster();
  const { paths, link, routeAt } = await settled();
  const wrong = (index: number) => `/nodes.draingate.io/${String(index).padStart(32, '0')}`;
  calls.length = 0;
  const answers = Promise.all(Array.from({ length: 1000 }, (_, index) => paths.entryAt(wrong(index))));
  await pass(MOMENT);
  expect([new Set(await answers), calls]).toEqual([new Set([undefined]), ['GET']]);
  link.cutOff = true;
  expect([await routeAt(wrong(0)), await routeAt(path())]).toEqual([undefined, 'validate']);
});

test('a new route applies to the path that its entry has', async () => {
  const { settled, path, edit } = cluster();
  const { routeAt } = await settled();
  edit(({ metadata: { annotations } }) => {
    annotations[ROUTES] = JSON.stringify({ ...JSON.parse(annotations[ROUTES]), 'nodes.draingate.io': 'rules' });
  });
  await pass(MOMENT);
  expect(await routeAt(path())).toBe('rules');
});

test('only a coordinator lets the deletes of unreachable Nodes fail open', async () => {
  const { settled, entry } = cluster();
  const { paths } = await settled();
  const policies = () => [entry('unreachable-nodes').failurePolicy, entry('nodes').failurePolicy];
  paths.coordinateUntil(AbortSignal.abort());
  await pass(MOMENT);
  expect(policies()).toEqual([undefined, 'Fail']);
  paths.coordinateUntil(new AbortController().signal);
  await pass(MOMENT);
  expect(policies()).toEqual(['Ignore', 'Fail']);
});

test.each([
  ['names no routes', undefined, 'draingate', 'has no annotation draingate.io/routes'],
  ['has damaged routes', '{"nodes.draingate.io":"allow"}', 'draingate', 'draingate.io/routes is damaged'],
  ['is of another installation', '{"nodes.draingate.io":"validate"}', 'other', 'calls namespace draingate, not other'],
])('a configuration that %s is left alone, and the log says so once', async (_what, routes, namespace, cause) => {
  const { start, edit, calls, lines } = cluster();
  edit(({ metadata }) => (metadata.annotations[ROUTES] = routes));
  const { paths } = start(namespace);
  await pass(PATH_LIFE_MS);
  expect([paths.arePublished(), calls.includes('PUT')]).toEqual([false, false]);
  expect(lines).toEqual([expect.stringContaining(cause)]);
});
