import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Blocker, BlockedError } from '../../../../src/api/blocker.js';
import { httpClient, type HttpClient } from '../../../../src/drainers/statefulset/http-client.js';
import { newAuthority } from '../../../sandbox/authority.js';
import type { Json } from '../../../sandbox/client.js';
import { GuardedSet, memberDrain, RecordingJob } from '../../../sandbox/guarded-set.js';
import { listen, serve, type Served } from '../../../sandbox/opensearch-server.js';
import { excludeIds, StandInCluster } from '../../../sandbox/opensearch-stand-in.js';

/** A cluster in which data-2 is drained, so that only the fault under test can block it. */
function drainedCluster() {
  const cluster = new StandInCluster(['data-0', 'data-1', 'data-2']);
  cluster.addIndex('logs', ['data-0', 'data-1']);
  cluster.addIndex('.audit', ['data-0']);
  cluster.settings.persistent[excludeIds] = 'id-data-2';
  return cluster;
}

async function blockerOf(http: HttpClient, world = new GuardedSet()): Promise<Blocker | undefined> {
  try {
    return (await world.drainer(http).verify(memberDrain('data-2'), 'Complete')).blockers[0];
  } catch (error) {
    if (error instanceof BlockedError) return error.blocker;
    throw error;
  }
}

async function opened(server: Promise<Served>): Promise<string> {
  const { url, close } = await server;
  onTestFinished(close);
  return url;
}

test('the cluster that these tests start from has no blocker', async () => {
  expect(await blockerOf(drainedCluster())).toBeUndefined();
});

describe.each(['settings', 'health', 'state', 'state/metadata'])('the reply of _cluster/%s', (api) => {
  test.each([
    [401, '{}', 'CredentialsRejected', 'credentialsSecretRef'],
    [403, '{}', 'CredentialsRejected', 'cluster:monitor/*'],
    [404, '{}', 'BadReply', 'HTTP port'],
    [429, '{}', 'Unreachable', 'keeps trying'],
    [503, '{}', 'Unreachable', 'keeps trying'],
    [204, '', 'BadReply', '204'],
    [200, '', 'BadReply', 'malformed'],
    [200, '{}', 'BadReply', 'malformed'],
    [200, '[]', 'BadReply', 'malformed'],
    [200, 'null', 'BadReply', 'malformed'],
    [200, '{"nodes":{"a":', 'BadReply', 'malformed'],
    [200, '<html>Sign in</html>', 'BadReply', 'malformed'],
  ])('is doubt when it is %i %s', async (status, text, reason, words) => {
    const cluster = drainedCluster();
    cluster.intercept = ({ url }, honest) => (url.includes(`/_cluster/${api}`) ? { status, text } : honest());
    expect(await blockerOf(cluster)).toMatchObject({
      kind: 'Cluster',
      reason,
      message: expect.stringContaining(words),
    });
  });

  test('is doubt when it never comes', async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const cluster = drainedCluster();
    const blocker = blockerOf({
      send: (call, signal) =>
        call.url.includes(`/_cluster/${api}`)
          ? new Promise((_resolve, reject) => signal.addEventListener('abort', reject))
          : cluster.send(call),
    });
    await vi.advanceTimersByTimeAsync(6000);
    expect(await blocker).toMatchObject({ reason: 'Unreachable', message: expect.stringContaining('within 6 s') });
  });
});

describe('a routing table', () => {
  function editing(edit: (state: Json) => unknown, times = Infinity) {
    const cluster = drainedCluster();
    cluster.intercept = ({ url }, honest) => {
      if (!url.includes('/_cluster/state/nodes') || times-- <= 0) return honest();
      const state = JSON.parse(honest().text);
      edit(state);
      return { status: 200, text: JSON.stringify(state) };
    };
    return cluster;
  }
  const firstCopy = (state: Json) => state.routing_table.indices.logs.shards[0][0];

  test.each<[string, (state: Json) => unknown]>([
    ['is missing', (state) => delete state.routing_table],
    ['lacks an index', (state) => delete state.routing_table.indices['.audit']],
    ['lacks a shard', (state) => delete state.routing_table.indices.logs.shards[1]],
    ['lacks the member', (state) => delete state.nodes['id-data-2']],
    ['has a started shard on no node', (state) => delete firstCopy(state).node],
    ['has a shard on an unknown node', (state) => (firstCopy(state).node = 'stranger')],
    ['has a relocation to nowhere', (state) => (firstCopy(state).state = 'RELOCATING')],
    ['has an unknown state', (state) => (firstCopy(state).state = 'MELTING')],
    ['has an ID that would exclude every node', (state) => (state.nodes['*'] = { name: 'data-2' })],
  ])('that %s is doubt', async (_name, edit) => {
    expect(await blockerOf(editing(edit))).toMatchObject({ reason: 'BadReply' });
  });

  test('that differs from the health once, as when an index is deleted, is read again', async () => {
    expect(await blockerOf(editing((state) => delete state.routing_table.indices.logs, 1))).toBeUndefined();
  });

  test("with two nodes of the member's name is doubt", async () => {
    const cluster = editing((state) => (state.nodes['id-data-1'].name = 'data-2'));
    expect(await blockerOf(cluster)).toMatchObject({ reason: 'WrongCluster' });
  });

  test('in which an index is being created elsewhere is no doubt', async () => {
    const created = { state: 'INITIALIZING', recovery_source: { type: 'EMPTY_STORE' } };
    expect(await blockerOf(editing((state) => Object.assign(firstCopy(state), created)))).toBeUndefined();
  });
});

test.each([
  [400, '{}', 'WriteRefused'],
  [403, '{}', 'CredentialsRejected'],
  [200, '{"acknowledged":false}', 'WriteRefused'],
  [200, '{}', 'BadReply'],
])('an exclusion that is answered with %i %s fails the job', async (status, text, reason) => {
  const cluster = drainedCluster();
  cluster.intercept = ({ method }, honest) => (method === 'PUT' ? { status, text } : honest());
  const drain = new GuardedSet().drainer(cluster).evict(new RecordingJob(memberDrain('data-1')));
  await expect(drain).rejects.toMatchObject({ blocker: { reason } });
});

describe('over a real connection', () => {
  const login = { username: 'draingate', password: 'pä:ss\r\nword' };
  const secured = (url: string) => {
    const world = new GuardedSet(3, { url, credentialsSecretRef: { name: 'login' }, caSecretRef: { name: 'ca' } });
    world.secrets.set('login', login).set('ca', { 'ca.crt': '' });
    return world;
  };

  test('the CA and the credentials come from Secrets, and are read anew each time', async () => {
    const [authority, stranger] = await Promise.all([newAuthority(), newAuthority('stranger')]);
    const tls = authority.issue('opensearch');
    const url = await opened(serve(drainedCluster(), { tls, login: () => `${login.username}:${login.password}` }));
    const world = secured(`${url}/`);
    world.secrets.set('ca', { 'ca.crt': authority.cert });
    expect(await blockerOf(httpClient, world)).toBeUndefined();

    world.secrets.set('login', { ...login, password: 'hunter2' });
    const rejected = await blockerOf(httpClient, world);
    expect(rejected).toMatchObject({ reason: 'CredentialsRejected' });
    expect(JSON.stringify(rejected)).not.toMatch(/hunter2|Basic/);

    world.secrets.set('login', login).set('ca', { 'ca.crt': stranger.cert });
    const untrusted = { reason: 'Unreachable', message: expect.stringContaining('caSecretRef') };
    expect(await blockerOf(httpClient, world)).toMatchObject(untrusted);

    world.secrets.set('ca', { 'tls.crt': authority.cert });
    expect(await blockerOf(httpClient, world)).toMatchObject({
      kind: 'Secret',
      name: 'ca',
      reason: 'SecretMissing',
    });
  });

  test('credentials follow no redirect', async () => {
    const elsewhere = drainedCluster();
    const target = await opened(serve(elsewhere));
    const url = await opened(
      listen((request, reply) => reply.writeHead(307, { location: target + request.url }).end()),
    );
    expect(await blockerOf(httpClient, secured(url))).toMatchObject({
      message: expect.stringContaining('no redirect'),
    });
    expect(elsewhere.calls).toEqual([]);
  });

  test('a reply that breaks off is doubt', async () => {
    const url = await opened(
      listen((_request, reply) => reply.write('{"persistent":{},"transient":{}}', () => reply.destroy())),
    );
    expect(await blockerOf(httpClient, secured(url))).toMatchObject({ reason: 'Unreachable' });
  });

  test('a reply past the size limit is dropped', async () => {
    const url = await opened(listen((_request, reply) => reply.end(Buffer.alloc(17 * 2 ** 20, ' '))));
    expect(await blockerOf(httpClient, secured(url))).toMatchObject({ message: expect.stringContaining('16 MiB') });
  });

  test('a closed port is named as the cause', async () => {
    const { url, close } = await serve(drainedCluster());
    close();
    expect(await blockerOf(httpClient, secured(url))).toMatchObject({
      message: expect.stringContaining('ECONNREFUSED'),
    });
  });
});
