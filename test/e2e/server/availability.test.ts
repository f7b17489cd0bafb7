import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { beforeAll, describe, expect, test } from 'vitest';
import { AUTHORITY_LIFE_MS, DAY_MS, issueAuthority, issueServing } from '../../../src/tls/issue.js';
import { isReady, paths, sleep, until, useSandbox, type Json, type Replica } from '../../sandbox/index.js';

const sandbox = useSandbox({ replicas: 2, policy: { maxUnavailable: 2 } });
const SECRET = '/api/v1/namespaces/draingate/secrets/draingate-tls';
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/draingate/leases/draingate';
const WEBHOOK = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/draingate';
const decode = (base64 = '') => Buffer.from(base64, 'base64').toString();
const encode = (text: string) => Buffer.from(text).toString('base64');

let busyNode: string;
beforeAll(async () => {
  const scene = await sandbox.scene();
  await scene.pod('app', { node: (busyNode = await scene.node()) });
});

const ask = () => sandbox.api.delete(paths.node(busyNode), { dryRun: ['All'] });

/** Runs `work` while reviews flow, and expects draingate's own verdict for every one of them. */
async function withoutFailedAdmission(work: () => Promise<unknown>) {
  await expect.poll(async () => (await ask()).status).toBe(403);
  const replies: Json[] = [];
  let working = true;
  const flow = async () => {
    for (; working; await sleep(20)) replies.push(await ask());
  };
  const flows = [flow(), flow()];
  await work().finally(() => (working = false));
  await Promise.all(flows);
  sandbox.service.dropConnections();
  expect(replies.length).toBeGreaterThan(0);
  expect(replies.filter(({ status }) => status !== 403).map(({ body }) => body.message)).toEqual([]);
}

async function leaders(): Promise<Replica[]> {
  const { running } = sandbox.replicas;
  const metrics = await Promise.all(running.map((replica) => replica.metrics().catch(() => '')));
  return running.filter((_, index) => /^draingate_leader 1$/m.test(metrics[index]!));
}
const leader = () => until('a leader', async () => (await leaders())[0], { interval: 200 });

describe('certificates', () => {
  async function servedBy({ port }: Replica): Promise<string> {
    const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false });
    await once(socket, 'secureConnect');
    const { fingerprint256 } = socket.getPeerCertificate();
    socket.destroy();
    return fingerprint256;
  }

  /** Waits until the Secret holds a certificate other than `old`, every entry trusts it and every replica serves it. */
  function agreement(old?: string): Promise<Json> {
    return until(
      'the Secret, the caBundle and the replicas to agree',
      async () => {
        const data = (await sandbox.api.find(SECRET))?.data;
        if (!data || data['tls.crt'] === old) return undefined;
        const { webhooks } = await sandbox.api.get(WEBHOOK);
        const bundle = decode(data['ca.crt']) + decode(data['previous-ca.crt']);
        const { fingerprint256 } = new X509Certificate(decode(data['tls.crt']));
        const served = await Promise.all(sandbox.replicas.running.map(servedBy));
        const trusted = webhooks.every(({ clientConfig }: Json) => decode(clientConfig.caBundle) === bundle);
        return trusted && served.every((one) => one === fingerprint256) && data;
      },
      { interval: 250 },
    );
  }

  test('replicas that start together agree on one CA', async () => {
    const data = await agreement();
    expect(decode(data['previous-ca.crt'])).toBe('');
    expect(sandbox.replicas.logs().filter(({ msg }) => /wrote the Secret/.test(msg))).toHaveLength(1);
  });

  test('a certificate near its end is renewed under the same CA, with no failed admission', async () => {
    const before = await agreement();
    const ca = { cert: decode(before['ca.crt']), key: decode(before['ca.key']) };
    const aged = await issueServing(ca, 'draingate.draingate.svc', Date.now() - 80 * DAY_MS);
    await withoutFailedAdmission(async () => {
      await sandbox.api.patch(SECRET, {
        data: { 'tls.crt': encode(aged.cert), 'tls.key': encode(aged.key), later: 'eA==' },
      });
      expect(await agreement(encode(aged.cert))).toMatchObject({ 'ca.crt': before['ca.crt'], later: 'eA==' });
    });
  });

  test('a CA near its end is replaced, and leaves the caBundle after the overlap, with no failed admission', async () => {
    const before = await agreement();
    const aged = await issueAuthority(Date.now() - AUTHORITY_LIFE_MS + 60 * DAY_MS);
    await withoutFailedAdmission(async () => {
      await sandbox.api.patch(SECRET, { data: { 'ca.crt': encode(aged.cert), 'ca.key': encode(aged.key) } });
      const rotated = await agreement(before['tls.crt']);
      expect(decode(rotated['previous-ca.crt'])).toContain(decode(before['ca.crt']));
      await sandbox.api.patch(SECRET, { data: { 'previous-ca.until': encode(new Date().toISOString()) } });
      await expect.poll(async () => decode((await agreement())['previous-ca.crt'])).toBe('');
      expect((await ask()).status).toBe(403);
    });
  });

  test('a deleted Secret is replaced by a new CA, with no failed admission', async () => {
    const before = await agreement();
    await withoutFailedAdmission(async () => {
      await sandbox.api.delete(SECRET);
      expect((await agreement(before['tls.crt']))['ca.key']).not.toBe(before['ca.key']);
    });
  });

  test('a wiped caBundle is repaired', async () => {
    const before = await agreement();
    const { webhooks } = await sandbox.api.get(WEBHOOK);
    const wipe = webhooks.map((_: Json, i: number) => ({ op: 'remove', path: `/webhooks/${i}/clientConfig/caBundle` }));
    await sandbox.api.patch(WEBHOOK, wipe, 'json');
    expect(await agreement()).toEqual(before);
    await expect.poll(async () => (await ask()).status).toBe(403);
    expect(JSON.stringify(sandbox.replicas.logs())).not.toMatch(/PRIVATE KEY|LS0tLS1CRUdJTi/);
  });
});

describe('two replicas', () => {
  test('both answer admissions, and one coordinates', async () => {
    await leader();
    expect(await leaders()).toHaveLength(1);
    await until('a verdict from each replica', async () => {
      sandbox.service.dropConnections();
      await ask();
      return sandbox.replicas.running.every((replica) => replica.audit().length > 0);
    });
  });

  test('after SIGTERM the standby takes over at once, and no admission is dropped', async () => {
    const old = await leader();
    const standby = sandbox.replicas.running.find((replica) => replica !== old)!;
    // The API server keeps its connections, so make them to the replica that is about to go.
    await until('reviews to reach the leader', async () => {
      const seen = old.audit().length;
      sandbox.service.dropConnections();
      await ask();
      await sleep(100);
      return old.audit().length > seen;
    });
    await withoutFailedAdmission(async () => {
      const exited = old.stop();
      await until('the standby to lead', async () => (await leaders()).includes(standby));
      expect(old.running, 'the hand-over came before the exit, not by expiry').toBe(true);
      expect((await exited).code).toBe(0);
      await sandbox.replicas.start();
    });
  });

  test('a leader that freezes is replaced within 20 s, and writes nothing when it thaws', async () => {
    const frozen = await leader();
    const holder = async () => (await sandbox.api.get(LEASE)).spec.holderIdentity;
    const before = await holder();
    const scene = await sandbox.scene();
    const node = await scene.node();
    frozen.process.kill('SIGSTOP');
    try {
      const spec = { target: { kind: 'Node', name: node } };
      await sandbox.api.create({
        apiVersion: 'draingate.io/v1',
        kind: 'Drain',
        metadata: { name: `node-${node}` },
        spec,
      });
      await until('a new holder', async () => (await holder()) !== before, { timeout: 20_000 });
      await sandbox.waitForDrain(`node-${node}`, 'Drained');
      await sandbox.api.delete(paths.drain(`node-${node}`));
      await until('the drain to be undone', async () => !(await sandbox.api.find(paths.drain(`node-${node}`))));
    } finally {
      frozen.process.kill('SIGCONT');
    }
    const undone = await sandbox.api.get(paths.node(node));
    await frozen.waitReady();
    await until('it to step down', () => frozen.logs().some(({ msg }) => /no longer coordinates/.test(msg)));
    expect((await leaders()).map(({ podName }) => podName)).not.toContain(frozen.podName);
    expect(await holder()).not.toBe(before);
    const { spec, metadata } = await sandbox.api.get(paths.node(node));
    expect([spec.unschedulable, metadata.annotations]).toEqual([undefined, undone.metadata.annotations]);
  });
});

test(
  'six busy nodes all go, drained and within their budgets, while replicas are killed and the API server restarts',
  { timeout: 240_000 },
  async () => {
    const scene = await sandbox.scene();
    const victims = await scene.nodes(6);
    const apps = ['web', 'api'];
    const replicas = 12;
    const spread = (app: string) => ({
      topologySpreadConstraints: [
        {
          topologyKey: 'kubernetes.io/hostname',
          maxSkew: 1,
          whenUnsatisfiable: 'DoNotSchedule',
          nodeTaintsPolicy: 'Honor',
          labelSelector: { matchLabels: { app } },
        },
      ],
    });
    await Promise.all(
      apps.map((app) => scene.deployment(app, { replicas, startDelay: 300, stopDelay: 200, spec: spread(app) })),
    );
    await Promise.all(apps.map((app) => scene.budget(app, { maxUnavailable: 2 })));
    await scene.node();
    for (const node of victims) expect(await scene.pods({ node })).toHaveLength(4);

    const pods = new Map<string, Json>();
    let fewestReady = replicas;
    const stopWatching = await sandbox.api.watch(paths.pod(scene.namespace), (type, pod) => {
      if (type === 'DELETED') pods.delete(pod.metadata.uid);
      else pods.set(pod.metadata.uid, pod);
      // A fresh list arrives as one synchronous run of events, and only its end is a state of the cluster.
      queueMicrotask(() => {
        const serving = [...pods.values()].filter((one) => isReady(one) && !one.metadata.deletionTimestamp);
        const counts = apps.map((app) => serving.filter(({ metadata }) => metadata.labels.app === app).length);
        fewestReady = Math.min(fewestReady, ...counts);
      });
    });

    // An eviction that is cut off may have been charged to its budget without deleting its pod. Kubernetes refunds
    // that after two minutes, so the test makes those charges two minutes older.
    let struckAt = 0;
    async function expireCutOffEvictions() {
      if (Date.now() - struckAt < 3000) return;
      for (const budget of await sandbox.api.list(
        `/apis/policy/v1/namespaces/${scene.namespace}/poddisruptionbudgets`,
      )) {
        const cutOff = Object.entries<string>(budget.status.disruptedPods ?? {}).filter(
          ([, time]) => Date.parse(time) < struckAt + 1000,
        );
        if (cutOff.length === 0) continue;
        const disruptedPods = Object.fromEntries(cutOff.map(([pod]) => [pod, new Date(struckAt - 120_000)]));
        const metadata = { resourceVersion: budget.metadata.resourceVersion };
        await sandbox.api.patch(`${await sandbox.api.pathOf(budget)}/status`, { metadata, status: { disruptedPods } });
      }
    }
    const killLeader = async () => {
      await (await leader()).kill();
      struckAt = Date.now();
    };

    // Each fault strikes while a drain is under way: the remover holds back the later nodes until it has struck.
    const removed: string[] = [];
    const leftBehind: Json[] = [];
    async function remove(node: string) {
      let reply: Json;
      const gone = async () => {
        await expireCutOffEvictions().catch(() => {});
        reply = await sandbox.api.delete(paths.node(node)).catch((error) => ({ body: error }));
        return [200, 404].includes(reply.status);
      };
      await until(() => `${node} to be removed: ${reply.body.message}`, gone, { timeout: 60_000, interval: 300 });
      leftBehind.push(...(await until('its pods', () => scene.pods({ node }).catch(() => undefined))));
      removed.push(node);
    }
    async function during(nodes: string[], fault: () => Promise<unknown>) {
      const cordoned = async () => (await sandbox.api.find(paths.node(nodes[0])))?.spec.unschedulable;
      await Promise.all([...nodes.map(remove), until('a cordon', cordoned).then(fault)]);
    }

    await during(victims.slice(0, 2), async () => {
      await killLeader();
      await Promise.all([
        until('a new leader', async () => (await leaders())[0], { timeout: 20_000, interval: 250 }),
        sandbox.replicas.start(),
      ]);
    });
    await during(victims.slice(2, 4), async () => {
      await sandbox.plane.stopApiServer();
      struckAt = Date.now();
      await sandbox.plane.startApiServer();
    });
    await during(victims.slice(4), async () => {
      await killLeader();
      await sandbox.replicas.start();
    });
    stopWatching();

    expect(removed.sort()).toEqual(victims.sort());
    expect(leftBehind.map(({ metadata }) => metadata.name)).toEqual([]);
    expect(fewestReady).toBe(replicas - 2);
    for (const node of victims)
      expect((await sandbox.api.get(paths.drain(`node-${node}`))).status.outcome).toBe('Complete');
  },
);
