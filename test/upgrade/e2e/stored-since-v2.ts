/** The part of stored-state.test.ts that is about what version 0.2.0 was the first to store. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { SCALE_DOWN_DISABLED } from '../../e2e/autoscaler-steps.js';
import { drainSteps, HOUR, timeoutOf } from '../../e2e/drain-steps.js';
import { drainOf, nodeSteps } from '../../e2e/node-steps.js';
import { builtProgram, paths, until, type Json, type Sandbox } from '../../sandbox/index.js';
import { jsonOf, setBootId, withHeartbeats } from '../commands.js';
import type { Restored } from '../restore.js';

const EVICTION_TIME = 'draingate.io/eviction-time';

export function storedSinceV2(sandbox: Sandbox, restored: Restored): void {
  const { remove, marks, status, command, reaches, blockedBy, undone } = nodeSteps(sandbox);
  const { age, survives, coordinatorCatchesUp } = drainSteps(sandbox);
  const storedStatus = (node: string) => restored.stored('drains').find(({ spec }) => spec.target.name === node).status;
  const storedPod = (namespace: string) =>
    restored.stored('pods').find(({ metadata }) => metadata.namespace === namespace);
  const refusalOf = async (node: string) => (await remove(node, { dryRun: ['All'] })).body.message;

  describe.concurrent('takes up', () => {
    test('a first request that no coordinator had seen', async ({ expect }) => {
      expect(await blockedBy('stored-unseen-1', 'Unmanaged')).toMatchObject({ attempt: 1, origin: 'Denial' });
    });

    test("such a request for a cancelled drain, by the policy and not by a user's earlier choices", async ({
      expect,
    }) => {
      const node = 'stored-unseen-2';
      const again = await reaches(node, 'Draining');
      expect(again).toMatchObject({ attempt: 2, origin: 'Denial', requests: storedStatus(node).requests });
      expect(timeoutOf(again)).toBe(2 * HOUR);
      await age(drainOf(node), 2 * HOUR);
      expect(await reaches(node, ({ phase }) => phase !== 'Draining')).toMatchObject({ phase: 'Failed' });
    });

    test('a command that no coordinator had seen', async ({ expect }) => {
      expect(await reaches('stored-unseen-3', 'Cancelled')).toMatchObject({ attempt: 1, reason: 'CancelRequested' });
      await undone('stored-unseen-3');
    });
  });

  describe.concurrent('keeps', () => {
    test("a user's own timeout and onTimeout", async ({ expect }) => {
      const node = 'stored-choices-1';
      await age(drainOf(node), 9 * HOUR);
      await coordinatorCatchesUp();
      expect(await status(node)).toMatchObject({ phase: 'Draining' });
      await age(drainOf(node), HOUR);
      expect(await reaches(node, ({ phase }) => phase !== 'Draining')).toMatchObject({ outcome: 'TimedOut' });
    });

    test('a running drain paused, and then gives it the time that it had left', async ({ expect }) => {
      const node = 'stored-paused-1';
      const budget = '/apis/policy/v1/namespaces/stored-paused/poddisruptionbudgets/web';
      await sandbox.api.patch(budget, { spec: { maxUnavailable: 1 } });
      await age(drainOf(node), 3 * HOUR);
      await coordinatorCatchesUp();
      expect(await status(node)).toMatchObject({ phase: 'Draining', reason: 'Paused' });
      expect(await survives(storedPod('stored-paused'))).toBe(true);

      await sandbox.api.delete(paths.pause('stored-paused'));
      const ended = await reaches(node, ({ phase }) => phase !== 'Draining');
      expect(ended).toMatchObject({ attempt: 1, outcome: 'Complete' });
      expect(timeoutOf(ended)).toBeGreaterThanOrEqual(5 * HOUR);
    });

    test('a queued drain paused until its pause is deleted', async ({ expect }) => {
      const node = 'stored-paused-queued-1';
      expect(await refusalOf(node)).toContain('the reason of stored-paused-queued');
      expect(await marks(node)).toEqual([]);
      await sandbox.api.delete(paths.pause('stored-paused-queued'));
      expect(await reaches(node, 'Drained')).toMatchObject({ attempt: 1 });
    });

    test('a pause that has yet to begin, which holds nothing', async ({ expect }) => {
      await expect.poll(async () => (await remove('stored-paused-later-1')).status).toBe(200);
      expect(await sandbox.api.find(paths.pause('stored-paused-later'))).toBeDefined();
    });

    test('a reservation, which counts against a minimum until its drain is undone', async ({ expect }) => {
      expect(await refusalOf('stored-minimum-2')).toContain('removal rule minimum');
      await command('stored-minimum-1', 'Cancel');
      await expect.poll(() => refusalOf('stored-minimum-2')).not.toContain('removal rule');
    });

    test('a removal that counts against a rate', async ({ expect }) => {
      expect(await refusalOf('stored-rate-2')).toMatch(/removal rule rate.*at most 1 node/);
    });

    test("an autoscaler's mark, until the removal would be allowed", async ({ expect }) => {
      const node = paths.node('stored-autoscaler-1');
      const annotations = async () => Object.keys((await sandbox.api.get(node)).metadata.annotations ?? {});
      const ours = [SCALE_DOWN_DISABLED, 'draingate.io/scale-down-disabled'];
      const left = async () => (await annotations()).filter((key) => ours.includes(key));
      expect(await left()).toEqual(ours);
      await sandbox.api.patch(node, { metadata: { labels: { rule: null } } });
      await expect.poll(left).toEqual([]);
    });

    test('a notice, until the pod answers it', async ({ expect }) => {
      const pod = storedPod('stored-notice');
      await blockedBy('stored-notice-1', 'Notice');
      expect(await survives(pod)).toBe(true);
      const annotations = { 'draingate.io/ready-to-evict': pod.metadata.annotations[EVICTION_TIME] };
      await sandbox.api.patch(pod, { metadata: { annotations } });
      expect(await reaches('stored-notice-1', 'Drained')).toMatchObject({ attempt: 1, outcome: 'Complete' });
    });

    test('a notice, until its drain is cancelled', async ({ expect }) => {
      const annotations = async () => (await sandbox.api.get(storedPod('stored-notice-undone'))).metadata.annotations;
      expect(await annotations()).toHaveProperty([EVICTION_TIME]);
      await command('stored-notice-undone-1', 'Cancel');
      await expect.poll(annotations).not.toHaveProperty([EVICTION_TIME]);
    });

    test('every audit record, and ends an open one when its node goes', async ({ expect }) => {
      for (const record of restored.stored('records')) {
        const { action, user, object, verdict, firstTime, ending } = record.spec;
        const kept = ending ? record.spec : { action, user, object, verdict, firstTime };
        expect((await sandbox.api.get(record)).spec).toMatchObject(kept);
      }
      // An earlier test has removed this node.
      const { firstTime } = restored.stored('records').find(({ spec }) => spec.object.name === 'stored-budget-1').spec;
      const rows = async () => (await jsonOf(sandbox, builtProgram, 'audit --object node/stored-budget-1')).records;
      await expect
        .poll(async () => (await rows()).filter(({ verdict }: Json) => verdict === 'Denied'), { interval: 1000 })
        .toMatchObject([{ user: 'admin', firstTime, count: 2, ending: 'Removed' }]);
    });
  });

  describe.concurrent('resumes a roll', () => {
    const logOf = (name: string) => join(sandbox.directory, `${name}.log`);
    /** The nodes for which the command has been run since the upgrade. */
    const patched = (name: string) =>
      existsSync(logOf(name)) ? readFileSync(logOf(name), 'utf8').trim().split('\n') : [];
    const resume = (name: string, nodes: string[], ...flags: string[]) => {
      const patch = ['sh', '-c', 'echo "$NODE" >> "$0"', logOf(name)];
      return withHeartbeats(sandbox, nodes, sandbox.cli('roll', '-l', `roll=${name}`, '--resume', flags, '--', patch));
    };

    test('at the node whose command had failed', async ({ expect }) => {
      const nodes = [1, 2, 3].map((number) => `stored-roll-${number}`);
      expect(await marks(nodes[1])).toContain('cordon');
      const { code, stderr } = await resume('stored-roll', nodes);
      expect(code, stderr).toBe(0);
      expect(patched('stored-roll')).toEqual(nodes.slice(1));
      expect(await Promise.all(nodes.map(marks))).toEqual([[], [], []]);
    });

    test('that was killed, and still waits for each reboot', async ({ expect }) => {
      const nodes = [1, 2].map((number) => `stored-reboot-${number}`);
      const early = await resume('stored-reboot', nodes, '--ready-timeout', '1s');
      expect(early.code, early.stderr).toBe(3);
      expect([(await marks(nodes[0]))[0], patched('stored-reboot')]).toEqual(['cordon', []]);

      await setBootId(sandbox, nodes[0], 'second');
      const resumed = resume('stored-reboot', nodes);
      await until('the command for the second node', () => patched('stored-reboot').length > 0);
      await setBootId(sandbox, nodes[1], 'second');
      const { code, stderr } = await resumed;
      expect(code, stderr).toBe(0);
      expect(patched('stored-reboot')).toEqual([nodes[1]]);
      expect(await Promise.all(nodes.map(marks))).toEqual([[], []]);
    });
  });
}
