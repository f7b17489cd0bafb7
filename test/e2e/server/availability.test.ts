import { describe, expect, test } from 'vitest';
import { isReady, paths, sleep, until, useSandbox, type Json, type Replica } from '../../sandbox/index.js';
import { useReviewTraffic } from '../review-traffic.js';

const sandbox = useSandbox({ replicas: 2, policy: { maxUnavailable: 2 } });
const { ask, withoutFailedAdmission } = useReviewTraffic(sandbox);
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/draingate/leases/draingate';

async function leaders(): Promise<Replica[]> {
  const { running } = sandbox.replicas;
  const metrics = await Promise.all(running.map((replica) => replica.metrics().catch(() => '')));
  return running.filter((_, index) => /^draingate_leader 1$/m.test(metrics[index]!));
}
const leader = () => until('a leader', async () => (await leaders())[0], { interval: 200 });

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
      const [{ code }] = await Promise.all([exited, sandbox.replicas.start()]);
      expect(code).toBe(0);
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
    for (const app of apps) {
      const set = await scene.replicaSet(app, { replicas, startDelay: 300, stopDelay: 200, spec: spread(app) });
      // The spread is for the first placement. It would keep a replacement Pending until a cordon's taint is there.
      await sandbox.api.patch(set, { spec: { template: { spec: { topologySpreadConstraints: null } } } });
    }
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
    let failedAt = 0;
    async function expireCutOffEvictions() {
      if (Date.now() - failedAt < 3000) return;
      for (const budget of await sandbox.api.list(
        `/apis/policy/v1/namespaces/${scene.namespace}/poddisruptionbudgets`,
      )) {
        // The charge for a pod that was deleted must stay, since the budget's controller may not have seen that yet.
        const live = (await scene.pods()).filter(({ metadata }) => !metadata.deletionTimestamp);
        const cutOff = Object.entries<string>(budget.status.disruptedPods ?? {}).filter(
          ([name, time]) => Date.parse(time) < failedAt + 1000 && live.some(({ metadata }) => metadata.name === name),
        );
        if (cutOff.length === 0) continue;
        const disruptedPods = Object.fromEntries(cutOff.map(([pod]) => [pod, new Date(failedAt - 120_000)]));
        const metadata = { resourceVersion: budget.metadata.resourceVersion };
        await sandbox.api.patch(`${await sandbox.api.pathOf(budget)}/status`, { metadata, status: { disruptedPods } });
      }
    }
    const killLeader = async () => {
      await (await leader()).kill();
      failedAt = Date.now();
    };

    // Each failure comes while a drain is under way: the later nodes are not deleted until it has happened.
    const removed: string[] = [];
    const leftBehind: Json[] = [];
    async function remove(node: string) {
      let reply: Json;
      const gone = async () => {
        await expireCutOffEvictions().catch(() => {});
        reply = await sandbox.api.delete(paths.node(node)).catch((error) => ({ body: error }));
        return [200, 404].includes(reply.status);
      };
      const unready = () => [...pods.values()].filter((pod) => !isReady(pod)).map(({ status }) => status.conditions);
      const what = () => `${node} to be removed: ${reply.body.message}\nPods not Ready: ${JSON.stringify(unready())}`;
      await until(what, gone, { timeout: 60_000, interval: 300 });
      leftBehind.push(...(await until('its pods', () => scene.pods({ node }).catch(() => undefined))));
      removed.push(node);
    }
    async function during(nodes: string[], fail: () => Promise<unknown>) {
      const cordoned = async () => (await sandbox.api.find(paths.node(nodes[0])))?.spec.unschedulable;
      await Promise.all([...nodes.map(remove), until('a cordon', cordoned).then(fail)]);
    }

    await during(victims.slice(0, 2), async () => {
      await killLeader();
      await Promise.all([
        until('a new leader', async () => (await leaders())[0], { timeout: 20_000, interval: 250 }),
        sandbox.replicas.start(),
      ]);
    });
    await during(victims.slice(2, 4), async () => {
      await sandbox.plane.killComponents();
      failedAt = Date.now();
      await sandbox.plane.startComponents();
    });
    await during(victims.slice(4), async () => {
      await killLeader();
      // The first kill has already waited for a Lease to expire.
      await sandbox.replicas.releaseLease();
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
