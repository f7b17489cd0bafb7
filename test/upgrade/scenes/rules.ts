/** The situations in which pauses, reservations, autoscaler marks and the records of overrides are stored. */
import { autoscalerSteps, SCALE_DOWN_DISABLED } from '../../e2e/autoscaler-steps.js';
import { HOUR } from '../../e2e/drain-steps.js';
import { paths, until, type Json, type Sandbox } from '../../sandbox/index.js';
import { nameOf, node, sceneSteps, type StoredScene } from './steps.js';

const inHours = (hours: number) => new Date(Date.now() + hours * HOUR).toISOString();

export function ruleScenes(sandbox: Sandbox): Record<string, StoredScene> {
  const { api } = sandbox;
  const { drain, deny, remove, blockedNodes, budgetedNode } = sceneSteps(sandbox);
  const underRule = (rule: string) => ({ labels: { rule } });
  const underPause = (pause: string) => ({ labels: { pause } });

  const pause = (name: string, period?: Json) =>
    api.create({
      apiVersion: 'draingate.io/v1',
      kind: 'DrainPause',
      metadata: { name },
      spec: { reason: `the reason of ${name}`, nodeSelector: { matchLabels: { pause: name } }, ...period },
    });
  const isHeld = (name: string) => sandbox.waitForDrain(nameOf(node(name)), ({ status }) => status.pauseTime);
  const recordOf = (name: string, wanted: (spec: Json) => unknown = () => true) =>
    until(`the record of the refusal for ${name}`, async () => {
      const records = await api.list(paths.records);
      return records.some(({ spec }) => spec.object.name === name && spec.verdict === 'Denied' && wanted(spec));
    });

  /** Each replica writes its records in batches. The refusal has to be stored before either can end it. */
  async function removeAndRecord(name: string) {
    await recordOf(name);
    await remove(name);
    await recordOf(name, ({ ending }) => ending);
  }

  return {
    async paused(name) {
      const running = await budgetedNode(name, underPause(name));
      return async () => {
        await drain(node(running), 'Draining');
        await pause(name, { until: inHours(6) });
        await isHeld(running);
      };
    },

    async 'paused-queued'(name) {
      const empty = await (await sandbox.scene(name)).node(underPause(name));
      return async () => {
        await pause(name);
        await until('the pause to refuse', async () => {
          const { body } = await api.delete(paths.node(empty), { dryRun: ['All'] });
          return body.message?.includes('DrainPause');
        });
        await drain(node(empty), 'Queued');
      };
    },

    async 'paused-later'(name) {
      await (await sandbox.scene(name)).node(underPause(name));
      return () => pause(name, { from: inHours(24), until: inHours(48) });
    },

    async resumed(name) {
      const [blocked] = await blockedNodes(name, 1, underPause(name));
      return async () => {
        await drain(node(blocked), 'Draining');
        await pause(name);
        await isHeld(blocked);
        await api.delete(paths.pause(name));
        await sandbox.waitForDrain(nameOf(node(blocked)), ({ status }) => status.pausedSeconds && status.blockers);
      };
    },

    /** One of two nodes is reserved while it drains, and the other must stay. */
    async minimum(name) {
      const [first] = await blockedNodes(name, 2, underRule('minimum'));
      return () => deny(first, 'Draining');
    },

    /** A node has gone, and still counts against the rate. */
    async rate(name) {
      const [first] = await (await sandbox.scene(name)).nodes(3, underRule('rate'));
      return async () => {
        await remove(first);
        await until('the reservation to show that the node has gone', async () => {
          const { spec } = await api.get(paths.reservations);
          return spec.reservations.find((reserved: Json) => reserved.name === first).goneTime;
        });
      };
    },

    async autoscaler(name) {
      const refused = await (await sandbox.scene(name)).node(underRule('protected'));
      return async () => {
        await autoscalerSteps(sandbox).addTaint(refused);
        await until('the mark', async () => {
          return (await api.get(paths.node(refused))).metadata.annotations?.[SCALE_DOWN_DISABLED];
        });
      };
    },

    async bypassed(name) {
      const [blocked] = await blockedNodes(name, 1);
      return async () => {
        await deny(blocked, 'Draining');
        await api.patch(paths.node(blocked), { metadata: { annotations: { 'draingate.io/bypass': 'it is on fire' } } });
        await removeAndRecord(blocked);
        await api.delete(paths.pod(name, `blocks-${blocked}`), { gracePeriodSeconds: 0 });
      };
    },

    async removed(name) {
      const scene = await sandbox.scene(name);
      const [busy] = await scene.nodes(2);
      await scene.deployment('web', { node: busy });
      return () => deny(busy, 'Drained').then(() => removeAndRecord(busy));
    },
  };
}
