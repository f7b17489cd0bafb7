/** MaintenancePlans, and `holdWhile` against a real Prometheus. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import {
  Child,
  freePort,
  installTools,
  paths,
  prometheusTools,
  until,
  useSandbox,
  type Json,
} from '../../sandbox/index.js';
import { nodeSteps, pools } from '../node-steps.js';
import { held, never, useRolls } from './steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%', pools: pools({ queued: { maxUnavailable: 1 } }) } });
const { marks, status, drain, reaches, command, waitsFor } = nodeSteps(sandbox);
const { asOperator, newPool, template, allowJobs, rolls, rollOf, rollReaches, allMarks } = useRolls(sandbox);

const CONDITION = { nodeCondition: { type: 'KernelDeadlock' } };
const cleanUps: (() => unknown)[] = [];
let prometheus: string;

beforeAll(async () => void (prometheus = join(await installTools(prometheusTools), 'prometheus')), 600_000);
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

function setCondition(node: string, isTrue: boolean, since = new Date()) {
  const condition = {
    type: 'KernelDeadlock',
    status: isTrue ? 'True' : 'False',
    lastTransitionTime: since.toISOString(),
  };
  return sandbox.api.patch(`${paths.node(node)}/status`, { status: { conditions: [condition] } }, 'strategic');
}

/** An operator writes it. */
const createPlan = (name: string, namespace: string, spec: Json) =>
  sandbox.api.as('kim', ['operators']).create({
    apiVersion: 'draingate.io/v1',
    kind: 'MaintenancePlan',
    metadata: { name },
    spec: {
      nodeSelector: { matchLabels: { pool: name } },
      job: { namespace, cronJob: 'patch' },
      reboot: false,
      ...spec,
    },
  });

async function planPool(name: string, size: number, work?: (node: string) => unknown) {
  const { scene, nodes } = await newPool(name, size);
  const [ran] = await Promise.all([template(scene, 'patch', work), allowJobs(scene)]);
  return { scene, nodes, ran, plan: (spec: Json) => createPlan(name, scene.namespace, spec) };
}

/** Returns the plan's status once its condition Ready has this reason. */
function planSays(plan: Json, reason: string): Promise<Json> {
  let status: Json;
  return until(
    () => `the plan to say ${reason}; it has ${JSON.stringify(status)}`,
    async () => ({ status } = await sandbox.api.get(plan)) && status?.conditions[0].reason === reason && status,
    { interval: 200 },
  );
}

/** Returns once the coordinator has looked at the plan again. */
async function looksAgain(plan: Json): Promise<Json> {
  const { metadata } = await sandbox.api.patch(plan, { spec: { timeout: `${Date.now() % 1e6}h` } });
  const hasLooked = ({ status }: Json) => status?.conditions[0].observedGeneration === metadata.generation && status;
  return until('the coordinator to look', async () => hasLooked(await sandbox.api.get(plan)));
}

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUps.push(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

describe.concurrent('a MaintenancePlan', () => {
  test('reboots on its schedule the nodes whose check says so, once', async ({ expect }) => {
    const { scene, nodes, ran, plan } = await planPool('weekly', 3, (node) =>
      sandbox.kubelets.reboot(node).then(never),
    );
    const cordonedAtCheck: boolean[] = [];
    const checked = await template(scene, 'check', async (node) => {
      cordonedAtCheck.push((await marks(node)).includes('cordon'));
      return node === nodes[1] ? 1 : 0;
    });
    // Tokyo has no summer time.
    const inTokyo = new Date(Date.now() - 120_000 + 9 * 3_600_000);
    const created = await plan({
      schedule: `${inTokyo.getUTCMinutes()} ${inTokyo.getUTCHours()} * * ${inTokyo.getUTCDay()}`,
      timeZone: 'Asia/Tokyo',
      checkJob: { namespace: scene.namespace, cronJob: 'check' },
      reboot: true,
    });
    const { nextScheduleTime } = await planSays(created, 'Valid');
    expect(await rollOf('weekly')).toBeUndefined();

    const lastScheduleTime = new Date(Date.parse(nextScheduleTime) - 14 * 86_400_000).toISOString();
    await sandbox.api.patch(`${await sandbox.api.pathOf(created)}/status`, { status: { lastScheduleTime } });
    const roll = await rollReaches('weekly', 'Complete');
    expect(roll.status.nodes.map(({ step }: Json) => step)).toEqual(['Done', 'NotNeeded', 'Done']);
    expect([checked, cordonedAtCheck, ran]).toEqual([nodes, [false, false, false], [nodes[0], nodes[2]]]);
    expect([await status(nodes[1]), await allMarks(nodes)]).toEqual([undefined, []]);
    await sandbox.api.delete(roll);
    expect(await looksAgain(created)).toMatchObject({ nextScheduleTime });
    expect(await rollOf('weekly')).toBeUndefined();
  });

  test('takes a node once for each time that its condition has been true for long enough', async ({ expect }) => {
    const { nodes, ran, plan } = await planPool('deadlock', 2);
    const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000);
    await Promise.all([setCondition(nodes[0], true, hoursAgo(3)), setCondition(nodes[1], true)]);
    const created = await plan({ nodeCondition: { type: 'KernelDeadlock', for: '1h' } });
    const first = await rollReaches('deadlock', 'Complete');
    await looksAgain(created);
    await sandbox.api.delete(first);
    await looksAgain(created);
    expect([ran, await rollOf('deadlock')]).toEqual([[nodes[0]], undefined]);

    await sandbox.api.patch(created, { spec: { suspend: true } });
    await looksAgain(created);
    await setCondition(nodes[0], true, hoursAgo(2));
    await until('the plan to forget the node', async () => !(await sandbox.api.get(created)).status.takenNodes);
    expect(await rollOf('deadlock')).toBeUndefined();
    await sandbox.api.patch(created, { spec: { suspend: false } });
    await rollReaches('deadlock', 'Complete');
    expect(ran).toEqual([nodes[0], nodes[0]]);
  });

  test('makes no further Roll after one has failed, until a person aborts that', async ({ expect }) => {
    const { nodes, ran, plan } = await planPool('halted', 2, () => (ran.length === 1 ? 2 : 0));
    await setCondition(nodes[0], true);
    const created = await plan(CONDITION);
    const { roll } = await planSays(created, 'RollStopped');
    await setCondition(nodes[1], true);
    await looksAgain(created);
    expect((await rolls()).filter(({ spec }) => spec.plan?.name === 'halted')).toHaveLength(1);
    expect((await asOperator(`roll/${roll}`, '--abort').exited).code).toBe(0);
    await until('both nodes to be back', async () => ran.length === 2 && (await allMarks(nodes)).length === 0);
    expect(ran).toEqual(nodes);
  });

  test('drains no node whose check has an error', async ({ expect }) => {
    const { scene, nodes, plan } = await planPool('unchecked', 1);
    await Promise.all([template(scene, 'check', () => 127), setCondition(nodes[0], true)]);
    await plan({ ...CONDITION, checkJob: { namespace: scene.namespace, cronJob: 'check' } });
    expect((await rollReaches('unchecked', 'Stopped')).status.message).toMatch(/its check Job \S+ exited with 127$/);
    expect(await status(nodes[0])).toBeUndefined();
  });

  test('that is deleted lets its Job finish, and takes no further node', async ({ expect }) => {
    const job = held();
    const { nodes, ran, plan } = await planPool('pruned', 2, job.work);
    await Promise.all(nodes.map((node) => setCondition(node, true)));
    const created = await plan(CONDITION);
    await until('the Job', () => ran.length === 1);
    await sandbox.api.delete(created);
    await rollReaches('pruned', ({ handledCommand }) => handledCommand);
    expect(await marks(nodes[0])).toContain('cordon');
    job.finish();
    const { status } = await rollReaches('pruned', 'Aborted');
    expect([status.nodes[0].step, ran, await allMarks(nodes)]).toEqual(['Done', [nodes[0]], []]);
  });

  test('that cannot work says why, and drains nothing', async ({ expect }) => {
    const { scene, nodes } = await newPool('broken', 1);
    await setCondition(nodes[0], true);
    const plan = await createPlan('broken', scene.namespace, { ...CONDITION, schedule: '0 25 * * *' });
    const cronJob = `/apis/batch/v1/namespaces/${scene.namespace}/cronjobs/patch`;
    const remedies: Record<string, () => Promise<unknown>> = {
      InvalidSchedule: () => sandbox.api.patch(plan, { spec: { schedule: '@yearly' } }),
      NotBound: () => allowJobs(scene),
      TemplateNotFound: () =>
        template(scene, 'patch', undefined, { metadata: { labels: {} }, spec: { suspend: false } }),
      TemplateNotLabelled: () =>
        sandbox.api.patch(cronJob, { metadata: { labels: { 'draingate.io/job-template': 'true' } } }),
      TemplateNotSuspended: () => sandbox.api.patch(cronJob, { spec: { suspend: true } }),
    };
    for (const [reason, remedy] of Object.entries(remedies)) {
      expect((await planSays(plan, reason)).conditions).toMatchObject([{ type: 'Ready', status: 'False' }]);
      expect([await rollOf('broken'), await status(nodes[0])]).toEqual([undefined, undefined]);
      await remedy();
      await looksAgain(plan);
    }
    await rollReaches('broken', 'Complete');
  });

  test('is refused with no trigger, with a selector that has lost its label, or with a URL that hides a path', async ({
    expect,
  }) => {
    const refusalOf = (spec: Json) =>
      createPlan('invalid', 'ops', spec).then(sandbox.api.delete.bind(sandbox.api), (error) => error.message);
    expect(await refusalOf({})).toContain('needs a schedule, a nodeCondition or both');
    await expect
      .poll(() => refusalOf({ ...CONDITION, nodeSelector: { matchLabels: {} } }))
      .toContain('matchLabels is empty');
    for (const url of ['http://127.0.0.1/admin?', 'http://127.0.0.1/#', 'http://kim:secret@127.0.0.1', 'file:///'])
      expect(await refusalOf({ ...CONDITION, holdWhile: { prometheus: { url, query: 'up' } } })).toContain(
        'http or https URL',
      );
  });

  test('holds while Prometheus is silent, has an error or has an alert, before each node', async ({ expect }) => {
    let isBurning = true;
    const target = await serve((_, response) =>
      response.setHeader('content-type', 'text/plain; version=0.0.4').end(`burning ${Number(isBurning)}\n`),
    );
    const address = `127.0.0.1:${await freePort()}`;
    const query = 'ALERTS{severity="critical",alertstate="firing"}';
    const alerts = () =>
      fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)
        .then((response) => response.json())
        .then(
          ({ data }: Json) => data.result.length,
          () => undefined,
        );
    const { nodes, ran, plan } = await planPool('alerted', 2, async () => {
      isBurning = ran.length === 1;
      if (isBurning) await until('the alert to fire again', alerts);
    });
    await Promise.all(nodes.map((node) => setCondition(node, true)));
    await plan({ ...CONDITION, holdWhile: { prometheus: { url: `http://${address}/`, query: 'ALERTS{' } } });
    const isHeld = (why: string, progress: string) =>
      rollReaches(
        'alerted',
        (status) => status.phase === 'Held' && status.reason === why && status.progress === progress,
      );
    const roll = await isHeld('QueryUnanswered', '0/2');

    const file = (name: string, content: Json) => (
      writeFileSync(join(sandbox.directory, name), JSON.stringify(content)),
      join(sandbox.directory, name)
    );
    const rules = [{ alert: 'Burning', expr: 'burning == 1', labels: { severity: 'critical' } }];
    const config = file('prometheus.yml', {
      global: { scrape_interval: '500ms', evaluation_interval: '500ms' },
      rule_files: [file('rules.yml', { groups: [{ name: 'test', rules }] })],
      scrape_configs: [{ job_name: 'test', static_configs: [{ targets: [target] }] }],
    });
    const storage = `--storage.tsdb.path=${join(sandbox.directory, 'tsdb')}`;
    const server = new Child(prometheus, [`--config.file=${config}`, storage, `--web.listen-address=${address}`]);
    cleanUps.push(() => server.kill());
    await until('the alert to fire', () => (server.assertRunning(), alerts()));
    await until('the bad query to be refused', () =>
      sandbox.replicas.logs().some(({ msg }) => msg?.includes(`${address}/ failed: it answered 400`)),
    );
    await sandbox.api.patch(roll, { spec: { holdWhile: { prometheus: { query } } } });
    await isHeld('QueryHasResult', '0/2');
    expect(await status(nodes[0])).toBeUndefined();

    isBurning = false;
    await isHeld('QueryHasResult', '1/2');
    expect([ran, await status(nodes[1])]).toEqual([[nodes[0]], undefined]);
    isBurning = false;
    await rollReaches('alerted', 'Complete');
  });

  test('gives up its place in the queue when the query comes to hold', async ({ expect }) => {
    let result: Json[] = [];
    const url = `http://${await serve((_, response) => response.end(JSON.stringify({ status: 'success', data: { result } })))}`;
    const { nodes, ran, plan } = await planPool('queued', 2);
    await Promise.all([drain(nodes[1]), setCondition(nodes[0], true)]);
    await reaches(nodes[1], 'Drained');
    await plan({ ...CONDITION, holdWhile: { prometheus: { url, query: 'up' } } });
    await waitsFor(nodes[0], 'MaxUnavailable');
    result = [{}];
    await rollReaches('queued', 'Held');
    expect(await status(nodes[0])).toMatchObject({ phase: 'Cancelled' });
    await command(nodes[1], 'Cancel');
    result = [];
    await rollReaches('queued', 'Complete');
    expect(ran).toEqual([nodes[0]]);
  });

  test("tells its writer nothing of a URL's reply, and follows no redirect", async ({ expect }) => {
    const asked: string[] = [];
    const host = await serve(({ url = '' }, response) => {
      const [, path] = url.split('/');
      asked.push(path);
      if (path === 'moved') response.writeHead(302, { location: '/elsewhere' }).end();
      else response.writeHead(path === 'error' ? 418 : 200).end('s3cret');
    });
    const urls = [...['moved', 'error', 'page'].map((path) => `${host}/${path}`), `127.0.0.1:${await freePort()}`];
    const outcomes = await Promise.all(
      urls.map(async (url, index) => {
        const { nodes, plan } = await planPool(`curious-${index}`, 1);
        await setCondition(nodes[0], true);
        await plan({ ...CONDITION, holdWhile: { prometheus: { url: `http://${url}`, query: 'up' } } });
        const { reason, message } = (await rollReaches(`curious-${index}`, 'Held')).status;
        return `${reason}: ${message}`;
      }),
    );
    expect([...new Set(outcomes)]).toEqual([
      "QueryUnanswered: the query of holdWhile cannot be answered: draingate's log says why",
    ]);
    expect(new Set(asked)).toEqual(new Set(['moved', 'error', 'page']));
    expect(
      JSON.stringify([await sandbox.api.list('/api/v1/events'), await rolls(), sandbox.replicas.logs()]),
    ).not.toContain('s3cret');
  });
});
