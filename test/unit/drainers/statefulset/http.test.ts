import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type HttpCall, httpClient } from '../../../../src/drainers/statefulset/http-client.js';
import { resolveEviction } from '../../../../src/requests/eviction.js';
import type { Json } from '../../../sandbox/client.js';
import { eventually, startDrain } from '../../../sandbox/member-drains.js';
import { GuardedSet, memberDrain, RecordingJob } from '../../../sandbox/guarded-set.js';
import { listen } from '../../../sandbox/opensearch-server.js';
import { Sidecars } from '../../../sandbox/sidecar.js';

const eviction = { serial: 1, time: '', podUid: 'uid-of-data-2' };

describe('with the example sidecar', () => {
  async function members(count = 3) {
    const world = new GuardedSet(count);
    const sidecars = await new Sidecars([...world.pods.keys()]).start();
    onTestFinished(() => sidecars.stop());
    world.guardBy({ http: sidecars.endpoint }, sidecars.ipOf);
    const drainer = world.drainer(httpClient);
    const drained = async (drain = memberDrain('data-2')) => (await startDrain(drainer, drain).ended, drain);
    const reasons = async (drain, request?) =>
      (await drainer.verify(drain, 'Complete', undefined, request)).blockers.map(({ reason }) => reason);
    return { world, sidecars, drainer, drained, reasons };
  }

  test('a member is drained when it says so, and its proof falls with a new message', async () => {
    const { sidecars, drainer, reasons } = await members();
    for (const message of ['a', 'b']) sidecars.enqueue('data-2', message);
    const drain = memberDrain('data-2', { attempt: 2, deadline: '2030-01-01T00:00:00Z' });
    const { job, ended } = startDrain(drainer, drain);
    await eventually(() => job.reports.at(-1)).toMatchObject({ message: '2 messages left' });
    expect(sidecars.request('data-2')).toEqual({
      id: 'data-2-2',
      member: 'data-2',
      leaving: ['data-2'],
      deadline: '2030-01-01T00:00:00Z',
      eviction: false,
    });
    expect(await reasons(drain)).toEqual(['DataRemaining']);
    sidecars.workOff('data-2');
    await ended;
    expect(await reasons(drain)).toEqual([]);
    sidecars.enqueue('data-2', 'late');
    expect(await reasons(drain)).toEqual(['DataRemaining']);
  });

  test('it is told of the other victims, and of members that are still terminating', async () => {
    const { world, sidecars, drainer } = await members(4);
    world.set.spec.replicas = 3;
    const siblings = [memberDrain('data-1'), memberDrain('data-0', { phase: 'Cancelled' })];
    const { job, ended } = startDrain(drainer, memberDrain('data-2'), siblings);
    await eventually(() => job.reports.at(-1)?.blockers).toMatchObject([
      { reason: 'MemberBlocked', message: 'It says: fewer than 2 members would stay' },
    ]);
    expect(sidecars.request('data-2').leaving).toEqual(['data-1', 'data-2', 'data-3']);
    siblings[0].status!.phase = 'Cancelled';
    await ended;
    expect(sidecars.request('data-2').leaving).toEqual(['data-2', 'data-3']);
  });

  test('a pod that was replaced needs a new proof, although it says that it is drained', async () => {
    const { world, drained, reasons } = await members();
    const drain = await drained();
    world.addPod('data-2', 'replacement');
    expect(await reasons(drain)).toEqual(['NotStarted']);
    expect(await reasons(await drained(drain))).toEqual([]);
  });

  test("an eviction's proof allows no scale-down, and its member is not forgotten", async () => {
    const { world, sidecars, drainer, drained, reasons } = await members();
    const drain = await drained(memberDrain('data-2', { lastRequest: eviction }));
    expect(sidecars.request('data-2').eviction).toBe(true);
    expect([await reasons(drain, eviction), await reasons(drain, { generation: 1 })]).toEqual([[], ['NotStarted']]);
    world.addPod('data-2', 'replacement');
    await drainer.undo(drain);
    expect(sidecars.request('data-2')).toBeUndefined();
    expect(sidecars.peersOf('data-0')).toContain('data-2');
  });

  test('a member that is stopping after its removal is not asked again, except for a request', async () => {
    const { world, sidecars, drained, reasons } = await members();
    const drain = await drained();
    Object.assign(drain.status!, { phase: 'Drained', leavingTime: '2030-01-01T00:00:00Z' });
    world.pods.get('data-2').metadata.deletionTimestamp = '2030-01-01T00:00:00Z';
    await sidecars.kill('data-2');
    expect(await reasons(drain)).toEqual([]);
    await expect(reasons(drain, {})).rejects.toThrow('ECONNREFUSED');
  });

  test('a survivor is told of the removal, as soon as one answers', async () => {
    const { world, sidecars, drainer, drained } = await members();
    const drain = await drained();
    world.set.spec.replicas = 2;
    world.pods.delete('data-2');
    await Promise.all(['data-0', 'data-1'].map((name) => sidecars.kill(name)));
    await expect(drainer.undo(drain)).rejects.toThrow(/ECONNREFUSED.*curl localhost:\d+\/forget/);
    await sidecars.launch('data-1');
    await drainer.undo(drain);
    expect(sidecars.peersOf('data-1')).toEqual(['data-0', 'data-1']);
  });

  test('nothing is asked that could not be recorded, or without the Lease', async () => {
    const { world, sidecars, drainer } = await members();
    const job = new RecordingJob(memberDrain('data-2'));
    job.record = async ({ backend }) => {
      if (backend!.http!.podUid) throw new Error('the attempt is over');
    };
    await expect(drainer.evict(job)).rejects.toThrow('the attempt is over');
    const deposed = world.drainer(httpClient, () => {
      throw new Error('the Lease has been lost');
    });
    await expect(startDrain(deposed, memberDrain('data-2')).ended).rejects.toThrow('the Lease has been lost');
    expect(sidecars.request('data-2')).toBeUndefined();
  });
});

/** data-2 is a loopback server that answers as the test says, and has been asked to drain. */
async function standIn(handler: Parameters<typeof listen>[0], more: Json = {}) {
  const { url, close } = await listen(handler);
  onTestFinished(close);
  const world = new GuardedSet();
  const endpoint = { port: Number(new URL(url).port), path: '/drain', ...more };
  world.guardBy({ http: endpoint }, () => '127.0.0.1');
  const drain = memberDrain('data-2', { backend: { http: { endpoint, id: '1', podUid: 'uid-of-data-2' } } });
  const drainer = world.drainer(httpClient);
  const blocker = () =>
    drainer.verify(drain, 'Complete').then(
      ({ blockers }) => blockers[0],
      (error) => error.blocker ?? error,
    );
  return { world, drainer, drain, blocker };
}

describe('a reply', () => {
  const DRAINED = '{"state":"drained"}';

  test.each([
    [200, DRAINED, undefined],
    [200, '{"state":"drained","remaining":null,"since":"noon"}', undefined],
    [200, '{"state":"idle"}', 'NotStarted'],
    [200, '{"state":"draining","remaining":0}', 'DataRemaining'],
    [200, '{"state":"blocked"}', 'MemberBlocked'],
    [200, '{"state":"Drained"}', 'BadReply'],
    [200, '{"state":"drained","remaining":"many"}', 'BadReply'],
    [200, '{}', 'BadReply'],
    [200, 'null', 'BadReply'],
    [200, 'set\n', 'BadReply'],
    [200, '', 'BadReply'],
    [206, DRAINED, 'BadReply'],
    [404, DRAINED, 'BadReply'],
    [500, DRAINED, 'Unreachable'],
  ])('of %i %j gives the blocker %s', async (status, body, reason) => {
    const { blocker } = await standIn((_request, reply) => reply.writeHead(status).end(body));
    expect(await blocker()).toEqual(reason && expect.objectContaining({ reason, name: 'data-2' }));
  });

  test('that redirects is not followed', async () => {
    const { blocker } = await standIn(({ url }, reply) =>
      url === '/drain' ? reply.writeHead(307, { location: '/other' }).end(DRAINED) : reply.end(DRAINED),
    );
    expect((await blocker()).message).toContain('follows no redirect');
  });

  test('that is too large is dropped', async () => {
    const { blocker } = await standIn((_request, reply) => reply.end(DRAINED.padEnd(65 * 1024)));
    expect((await blocker()).message).toContain('larger than 64 KiB');
  });

  test('that never comes proves nothing', async () => {
    const { world, drain } = await standIn(() => {});
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const send = (_call: HttpCall, signal: AbortSignal) =>
      new Promise<never>((_resolve, reject) => signal.addEventListener('abort', reject));
    const refused = expect(world.drainer({ send }).verify(drain, 'Complete')).rejects.toThrow('no answer within 6 s');
    await vi.advanceTimersByTimeAsync(6000);
    await refused;
  });

  test('from the address that a finished pod once had is not asked for', async () => {
    const { world, blocker } = await standIn((_request, reply) => reply.end(DRAINED));
    world.pods.get('data-2').status.phase = 'Failed';
    expect((await blocker()).message).toContain('no running pod');
  });

  test('is quoted as one line of text', async () => {
    const message = `a\n\u001b[2J${'b'.repeat(5000)}`;
    const { blocker } = await standIn((_request, reply) => reply.end(JSON.stringify({ state: 'blocked', message })));
    expect((await blocker()).message).toMatch(/^It says: a {2}\[2Jb{1,400}…$/);
  });
});

test('an endpoint that speaks another protocol is sent no write, and needs no undo', async () => {
  const methods: string[] = [];
  const { drainer } = await standIn(({ method }, reply) => (methods.push(method!), reply.end('<html>')));
  const drain = memberDrain('data-2');
  await expect(startDrain(drainer, drain).ended).rejects.toMatchObject({ blocker: { reason: 'BadReply' } });
  await drainer.undo(drain);
  expect(methods).toEqual(['GET']);
});

test.each([405, 409])('an undo that is answered with %i ends, and leaves an Event and a record', async (status) => {
  const { world, drainer } = await standIn(({ method }, reply) =>
    method === 'DELETE' ? reply.writeHead(status).end() : reply.end('{"state":"drained","irreversible":true}'),
  );
  const drain = memberDrain('data-2');
  await startDrain(drainer, drain).ended;
  expect(drain.status!.backend!.http!.irreversible).toBe(true);
  await drainer.undo(drain);
  const message = expect.stringContaining('cannot be undone');
  expect(world.created).toMatchObject([{ reason: 'Leftover', message }, { spec: { message } }]);
});

test('an undo that fails in any other way is not taken for done', async () => {
  const { drainer, drain } = await standIn((_request, reply) => reply.writeHead(503).end());
  await expect(drainer.undo(drain)).rejects.toThrow(/503.*curl -X DELETE/);
});

describe("PrepareShutdown, against a stand-in for Mimir's and Loki's endpoint,", () => {
  async function ingester() {
    const state = { isSet: false };
    const path = '/ingester/prepare-shutdown';
    const scene = await standIn(
      ({ method, url }, reply) => {
        if (url !== path) return void reply.writeHead(404).end();
        if (method === 'GET') return void reply.end(state.isSet ? 'set\n' : 'unset\n');
        state.isSet = method === 'POST';
        reply.writeHead(204).end();
      },
      { path, protocol: 'PrepareShutdown' },
    );
    return { ...scene, state };
  }

  test('prepares a member, says so, checks it live, and undoes it', async () => {
    const { drainer, state } = await ingester();
    const drain = memberDrain('data-2');
    await startDrain(drainer, drain).ended;
    expect(await drainer.verify(drain, 'Complete')).toMatchObject({
      blockers: [],
      evidence: { message: expect.stringMatching(/^prepared/) },
    });
    await drainer.undo(drain);
    expect(state.isSet).toBe(false);
    expect((await drainer.verify(drain, 'Complete')).blockers).toMatchObject([{ reason: 'NotStarted' }]);
  });

  test('holds no eviction, since a prepared member would leave its ring', async () => {
    const { world } = await ingester();
    const removal = { namespace: 'search', name: 'data-2', object: { metadata: {} } } as Json;
    expect(await resolveEviction(removal, world)).toMatchObject({ type: 'harmless' });
  });
});
