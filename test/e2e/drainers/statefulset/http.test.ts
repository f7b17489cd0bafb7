import { afterAll, beforeAll, describe, test } from 'vitest';
import { paths, useSandbox, type Json } from '../../../sandbox/index.js';
import { guardedLabels, Operator } from '../../../sandbox/opensearch-operator.js';
import { listen, type Served } from '../../../sandbox/opensearch-server.js';
import { Sidecars } from '../../../sandbox/sidecar.js';

const sandbox = useSandbox();
const members = ['data-0', 'data-1', 'data-2'];
const sidecars: Record<string, Sidecars> = { queue: new Sidecars(members), replaced: new Sidecars(members) };
let ingester: Served;
let isPrepared = false;

beforeAll(async () => {
  await Promise.all(Object.values(sidecars).map((each) => each.start()));
  ingester = await listen(({ method }, reply) => {
    if (method !== 'GET') isPrepared = method === 'POST';
    reply.end(isPrepared ? 'set\n' : 'unset\n');
  });
  const prepare = { port: Number(new URL(ingester.url).port), path: '/prepare', protocol: 'PrepareShutdown' };
  await sandbox.setPolicy({
    statefulSets: [
      ...Object.entries(sidecars).map(([namespace, { endpoint }]) => ({ namespace, timeout: '2h', http: endpoint })),
      { namespace: 'ingesters', http: prepare },
    ],
  });
  sandbox.kubelets.pods.launch = async ({ metadata }) => sidecars[metadata.namespace]?.launch(metadata.name);
});
afterAll(async () => {
  ingester.close();
  await Promise.all(Object.values(sidecars).map((each) => each.stop()));
});

async function guarded(namespace: string) {
  const scene = await sandbox.scene(namespace, guardedLabels);
  await scene.node();
  await scene.statefulSet('data', { replicas: 3 });
  return { operator: new Operator(sandbox, namespace), application: sidecars[namespace] };
}

describe.concurrent('a StatefulSet that is guarded over HTTP', () => {
  test('loses a member once its sidecar says so, tells a survivor, and keeps its minimum', async ({ expect }) => {
    const { operator, application } = await guarded('queue');
    application.enqueue('data-2', 'order');
    await expect.poll(async () => (await operator.put(2)).body.message).toContain('1 messages left');
    const last = operator.drainOf('data-2');
    const { startTime, deadline } = (await sandbox.api.get(paths.drain(last))).status;
    expect(Date.parse(deadline) - Date.parse(startTime)).toBe(2 * 3_600_000);
    expect(application.request('data-2')).toMatchObject({ member: 'data-2', leaving: ['data-2'], deadline });

    application.workOff('data-2');
    await operator.putUntilAccepted(2);
    await expect.poll(() => application.peersOf('data-0')).toEqual(['data-0', 'data-1']);
    const { status } = await sandbox.waitForDrain(last, ({ status }) => status.goneTime && !status.backend);
    expect(status).toMatchObject({ phase: 'Drained', outcome: 'Complete', attempt: 1 });

    application.forget('data-1', 'data-2');
    await expect.poll(async () => (await operator.put(1)).body.message).toContain('fewer than 2 members would stay');
    expect((await sandbox.cli('cancel', 'pod/data-1', '-n', 'queue')).code).toBe(0);
    await expect.poll(() => application.request('data-1')).toBeFalsy();
  });

  test('asks a replaced pod anew, and asks anew for a scale-down after an eviction', async ({ expect }) => {
    const { operator, application } = await guarded('replaced');
    const last = operator.drainOf('data-2');
    expect((await operator.evict('data-2')).status).toBe(429);
    await sandbox.waitForDrain(last, 'Drained');
    expect(application.request('data-2').eviction).toBe(true);
    expect((await operator.put(2, { dryRun: true })).body.message).toContain('drained for an eviction');
    application.enqueue('data-2', 'order');
    expect((await operator.put(2)).status).toBe(403);
    await expect.poll(() => application.request('data-2')?.eviction).toBe(false);
    application.workOff('data-2');
    await operator.putUntilAccepted(2, { dryRun: true });

    const path = paths.pod('replaced', 'data-2');
    const { uid } = (await sandbox.api.get(path)).metadata;
    await sandbox.api.delete(path);
    await sandbox.waitForDrain(last, ({ status }) => status.phase === 'Drained' && status.backend.http.podUid !== uid);
    await operator.putUntilAccepted(2);
  });

  test('says "prepared" under PrepareShutdown, and prepares no member for an eviction', async ({ expect }) => {
    const { operator } = await guarded('ingesters');
    expect([(await operator.evict('data-0')).status, isPrepared]).toEqual([201, false]);
    await operator.put(2);
    const { status } = await sandbox.waitForDrain(operator.drainOf('data-2'), 'Drained');
    expect([status.message, isPrepared]).toEqual([expect.stringMatching(/^prepared/), true]);
    await operator.putUntilAccepted(2);
  });

  const http = { port: 8080, path: '/drain' };
  test.for<[Json, string]>([
    [{}, 'set exactly one of'],
    [{ http, opensearch: { url: 'http://search.test' } }, 'set exactly one of'],
    [{ http: { ...http, path: '@elsewhere.test/' } }, 'http.path'],
    [{ http: { ...http, port: 0 } }, 'http.port'],
    [{ http: { ...http, protocol: 'PrepareShutdown', removedPath: '/forget' } }, 'PrepareShutdown has no removedPath'],
  ])('cannot be described as %j', async ([backend, words], { expect }) => {
    const patch = { spec: { statefulSets: [{ namespace: 'queue', ...backend }] } };
    await expect(sandbox.api.patch(`${paths.policy}?dryRun=All`, patch)).rejects.toThrow(words);
  });
});
