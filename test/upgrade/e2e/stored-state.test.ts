/** A cluster as a release left it is upgraded: first the manifest, then the server. */
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { builtProgram, paths, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, v1beta2 } from '../../sandbox/machines/index.js';
import { runReports, runRequests } from '../commands.js';
import { missingFrom, shapeOf } from '../public-names.js';
import { releases, v1 } from '../release.js';
import { withoutRemovedFields } from '../removed-fields.js';
import { Restored } from '../restore.js';
import { drainSteps, HOUR } from '../../e2e/drain-steps.js';
import { drainOf, nodeSteps } from '../../e2e/node-steps.js';
import { storedSinceV2 } from './stored-since-v2.js';

const RESOURCE_FILES = ['drains', 'policy', 'pauses', 'reservations', 'rolls', 'records'];

/** What people and their scripts read in a Drain's status. The rest is the server's own, and may be converted. */
const SHOWN = [
  ...['phase', 'outcome', 'reason', 'attempt', 'origin', 'cause', 'uid', 'pool', 'machine', 'conditions'],
  ...['queueTime', 'startTime', 'deadline', 'pauseTime', 'pausedSeconds', 'finishTime', 'goneTime'],
  ...['blockers', 'warnings', 'removedPods', 'notices', 'requests'],
];

const without = (keys: string[], value: Json) =>
  JSON.parse(JSON.stringify(value, (key, inner) => (keys.includes(key) ? undefined : inner)));

describe.for(releases)('after $name', (released) => {
  const sandbox = useSandbox({ install: false });
  const { remove, marks, status, change, command, reaches, undone } = nodeSteps(sandbox);
  const restored = new Restored(sandbox, released);

  beforeAll(async () => {
    await installCrds(sandbox.api, v1beta2);
    await restored.load();
    await sandbox.install();
  });
  afterAll(() => restored.close());

  const stored = (file: string) => restored.stored(file);
  const storedStatus = (node: string) =>
    stored('drains').find(({ metadata }) => metadata.name === drainOf(node)).status;
  const release = (namespace: string, node: string) =>
    sandbox.api.delete(paths.pod(namespace, `blocks-${node}`), { gracePeriodSeconds: 0 });
  const cancel = (drain: string) =>
    sandbox.api.patch(paths.drain(drain), { spec: { command: { action: 'Cancel', id: 'after-the-upgrade' } } });

  describe('with the new manifest applied', () => {
    test('every stored resource can be read and written back whole', async () => {
      for (const object of RESOURCE_FILES.flatMap(stored)) {
        const { spec, status } = withoutRemovedFields(object);
        const live = await sandbox.api.get(object);
        expect(live).toMatchObject(status ? { spec, status } : { spec });
        for (const subresource of status ? ['', '/status'] : ['']) {
          const path = `${await sandbox.api.pathOf(object)}${subresource}?dryRun=All&fieldValidation=Strict`;
          const reply = await sandbox.api.request('PUT', path, live);
          expect(reply.status, reply.body.message).toBe(200);
        }
      }
    });

    test('the new commands report what the released ones did', async () => {
      const before = restored.translate(released.json('reports'));
      const after = await runReports(sandbox, builtProgram);
      expect(missingFrom(shapeOf(after), shapeOf(before))).toEqual([]);
      // A pause with no start of its own is shown from its creation, which a restore cannot keep.
      for (const name of ['status', 'audit'])
        expect(after[name]).toMatchObject(without(['message', 'from'], before[name]));
      // A plan is made now, and may warn of more.
      expect(after.plan).toMatchObject(without(['message', 'warnings'], before.plan));
      const undos = ({ steps }: Json) => steps.filter(({ action }: Json) => action === 'Undo');
      expect(undos(after.uninstall)).toMatchObject(without(['message'], undos(before.uninstall)));
    });
  });

  describe('the new server', () => {
    beforeAll(async () => {
      await restored.untilPresent();
      await sandbox.replicas.start();
      await drainSteps(sandbox).coordinatorCatchesUp();
    });

    test('keeps what every Drain shows, and every mark', async () => {
      const promised = ({ spec, status }: Json) => {
        // The reason for which a Drain waits in the queue moves on as the coordinator works.
        const kept = SHOWN.filter((key) => key in status && !(key === 'reason' && status.phase === 'Queued'));
        const shown = Object.fromEntries(kept.map((key) => [key, status[key]]));
        return without(['message', 'observedGeneration'], { spec, status: shown });
      };
      // Those have a request or a command that changes them now.
      const isSettled = ({ metadata }: Json) => !metadata.name.includes('stored-unseen-');
      for (const drain of stored('drains').filter(isSettled)) {
        await expect
          .poll(() => sandbox.api.get(drain), { message: drain.metadata.name })
          .toMatchObject(promised(drain));
        const { exclusion, backend } = (await sandbox.api.get(drain)).status;
        expect(backend?.opensearch ?? exclusion).toEqual(drain.status.exclusion);
      }
      for (const object of ['nodes', 'machines', 'pods'].flatMap(stored).filter(isSettled)) {
        const { annotations = {} } = (await sandbox.api.get(object)).metadata;
        expect(annotations).toMatchObject(object.metadata.annotations ?? {});
      }
      expect((await sandbox.api.get(paths.policy)).spec).toEqual(stored('policy')[0].spec);
    });

    test('serves the certificate in the stored Secret, and leaves the Secret alone', async () => {
      const ca = atob(restored.tls['ca.crt']);
      const { port } = sandbox.replicas.running[0];
      const socket = connect({ host: '127.0.0.1', port, servername: 'draingate.draingate.svc', ca });
      await once(socket, 'secureConnect');
      const served = socket.getPeerCertificate().fingerprint256;
      socket.destroy();
      expect(served).toBe(new X509Certificate(atob(restored.tls['tls.crt'])).fingerprint256);
      expect((await sandbox.api.get(stored('tls-secret')[0])).data).toEqual(restored.tls);
    });

    describe.concurrent('honours', () => {
      test.for([
        ['Complete', 'stored-drained-1'],
        ['TimedOut', 'stored-timed-out-1'],
        ['Forced', 'stored-forced-1'],
        ['NodeDead', 'stored-dead-1'],
      ])('an old %s proof', async ([outcome, node], { expect }) => {
        expect((await remove(node)).status).toBe(200);
        expect(await status(node)).toMatchObject({ outcome, finishTime: storedStatus(node).finishTime });
      });

      test('an old TimedOut proof only until another pod lands', async ({ expect }) => {
        const node = 'stored-timed-out-2';
        // Without this the drain would time out again at once, and excuse the new pod too.
        await change(node, { timeout: '1h' });
        await restored.scenes['stored-timed-out'].pod('late', { node });
        expect((await remove(node)).status).toBe(403);
      });

      test("a member's old proof", async ({ expect }) => {
        const { operator, cluster } = restored.members['stored-members-drained'];
        expect((await operator.put(2)).status).toBe(200);
        cluster.leave('data-2');
        await expect.poll(() => cluster.excluded()).toEqual([]);
      });
    });

    describe.concurrent('finishes', () => {
      const attemptOf = ({ attempt, startTime, deadline }: Json) => ({ attempt, startTime, deadline });

      test('an old drain, within its old deadline', async ({ expect }) => {
        const node = 'stored-budget-1';
        expect((await remove(node)).status).toBe(403);
        const budget = '/apis/policy/v1/namespaces/stored-budget/poddisruptionbudgets/web';
        await sandbox.api.patch(budget, { spec: { maxUnavailable: 1 } });
        expect(await reaches(node, 'Drained')).toMatchObject({ ...attemptOf(storedStatus(node)), outcome: 'Complete' });
        expect((await remove(node)).status).toBe(200);
      });

      test('an old queue, in its order', async ({ expect }) => {
        const [first, second] = ['stored-queue-1', 'stored-queue-2'];
        await release('stored-queue', first);
        await reaches(first, 'Drained');
        expect(await marks(second)).toEqual([]);
        expect((await remove(first)).status).toBe(200);
        expect(await reaches(second, 'Draining')).toMatchObject({ attempt: 1 });
      });

      test('an old scale-down, with the Machines that it had chosen', async ({ expect, onTestFinished }) => {
        const pool = await restored.startPool('stored-scale-down');
        onTestFinished(() => pool.controllers.stop());
        const chosen = stored('drains').filter(({ status }) => status.machine?.namespace === pool.namespace);
        expect((await pool.scale(1)).status).toBe(403);
        await pool.release(chosen.map(({ spec }) => spec.target.name));
        await pool.scaleUntilDone(1);
        expect(pool.controllers.removed.toSorted((a, b) => a.name.localeCompare(b.name))).toEqual(
          chosen.map(({ status }) => ({ name: status.machine.name, outcome: 'Complete', pods: [] })),
        );
      });

      test("a member's old drain", async ({ expect }) => {
        const members = restored.members['stored-members-draining'];
        expect((await members.operator.put(2)).status).toBe(403);
        await members.moveShardsOff('data-2');
        const { status } = await sandbox.waitForDrain(members.operator.drainOf('data-2'), 'Drained');
        expect(status).toMatchObject({ attempt: 1, outcome: 'Complete' });
        expect((await members.operator.put(2)).status).toBe(200);
        members.cluster.leave('data-2');
        await expect.poll(() => members.cluster.excluded()).not.toContain('id-data-2');
      });

      test("an old denial's attempt by the policy, not by the timeout and the Force of a user's earlier one", async ({
        expect,
      }) => {
        const node = 'stored-earlier-force-1';
        await drainSteps(sandbox).age(drainOf(node), 2 * HOUR);
        expect(await reaches(node, ({ phase }) => phase !== 'Draining')).toMatchObject({ phase: 'Failed' });
        expect(await restored.scenes['stored-earlier-force'].pods()).toHaveLength(1);
      });

      test.for(['failed', 'cancelled'])('a new attempt of an old %s drain', async (phase, { expect }) => {
        const node = `stored-${phase}-1`;
        await sandbox.api.patch(paths.node(node), { metadata: { labels: { settings: null } } });
        await release(`stored-${phase}`, node);
        await expect.poll(async () => (await remove(node)).status).toBe(200);
        expect(await status(node)).toMatchObject({ attempt: 2, outcome: 'Complete' });
      });
    });

    describe.concurrent('undoes', () => {
      test.for([
        ['an old cordon', 'stored-drained-2', []],
        ['an old drain, but not the cordon that it had found', 'stored-drained-3', ['cordon']],
      ] as [string, string, string[]][])('%s', async ([, node, left], { expect }) => {
        expect(await marks(node)).toEqual(['cordon', 'label', 'draingate.io/drained', 'draingate.io/held']);
        await command(node, 'Cancel');
        await undone(node, left);
      });

      test('an old pin', async ({ expect }) => {
        const machine = stored('machines').find(({ metadata }) => metadata.name === 'stored-pinned-a');
        const annotations = async () => Object.keys((await sandbox.api.get(machine)).metadata.annotations ?? {});
        expect(await annotations()).toEqual([v1beta2.pin, 'draingate.io/drained']);
        await command('stored-pinned-a', 'Cancel');
        await expect.poll(annotations).toEqual([]);
        await undone('stored-pinned-a');
      });

      test('an old surge', async ({ expect }) => {
        const surged = stored('pods').find(({ metadata }) => metadata.annotations?.['draingate.io/surge']);
        await command('stored-surge-1', 'Cancel');
        await expect
          .poll(async () => (await sandbox.api.get(surged)).metadata.ownerReferences)
          .toMatchObject([{ kind: 'ReplicaSet' }]);
        expect((await sandbox.api.get(surged)).metadata.annotations?.['draingate.io/surge']).toBeUndefined();
      });

      test("a member's old exclusion", async ({ expect }) => {
        const { operator, cluster } = restored.members['stored-members-excluded'];
        expect(cluster.excluded()).toEqual(['id-data-2']);
        await cancel(operator.drainOf('data-2'));
        await expect.poll(() => cluster.excluded()).toEqual([]);
      });
    });

    if (released !== v1) storedSinceV2(sandbox, restored);

    test('takes drain, cancel, delete and scale, which print every released field', async () => {
      const { pool, kept, removed, output } = await runRequests(sandbox, builtProgram, `commands-${released.name}`);
      expect(missingFrom(shapeOf(output), shapeOf(released.json('requests')))).toEqual([]);
      expect(output).toMatchObject({
        drain: { drains: [{ phase: 'Drained', outcome: 'Complete' }] },
        cancel: { drains: [{ phase: 'Cancelled' }] },
        delete: { passed: true },
        scale: { passed: true },
      });
      expect([await marks(kept), await sandbox.api.find(paths.node(removed))]).toEqual([[], undefined]);
      expect(pool.controllers.removed).toMatchObject([{ outcome: 'Complete', pods: [] }]);
    });
  });
});
