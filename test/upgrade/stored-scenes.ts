/** The situations whose objects are kept. Each builds its workloads, and returns what then brings its Drains about. */
import { paths, until, type Json, type Sandbox } from '../sandbox/index.js';
import { startPool, v1beta2, type PoolOptions } from '../sandbox/machines/index.js';
import type { Members } from './members.js';

type StoredScene = (name: string) => Promise<() => Promise<unknown>>;

export const memberNamespaces = ['draining', 'drained', 'excluded', 'ended'].map((name) => `stored-members-${name}`);

export function storedScenes(sandbox: Sandbox, members: Record<string, Members>): Record<string, StoredScene> {
  const { api } = sandbox;
  const nameOf = ({ kind, namespace, name }: Json) => (kind === 'Pod' ? `pod-${namespace}.${name}` : `node-${name}`);
  const node = (name: string) => ({ kind: 'Node', name });
  const member = (namespace: string, name: string) => ({ kind: 'Pod', namespace, name });
  const inPool = (settings: string) => ({ labels: { settings } });

  const reaches = (target: Json, phase: string) =>
    sandbox.waitForDrain(nameOf(target), ({ status }) => {
      if (status?.phase !== phase) return false;
      if (phase === 'Draining') return status.blockers?.some(({ reason }: Json) => reason !== 'NeverAttempted');
      return phase === 'Drained' || !status.held;
    });

  async function drain(target: Json, phase: string, spec?: Json) {
    const metadata = { name: nameOf(target), finalizers: ['draingate.io/undo'] };
    const object = { apiVersion: 'draingate.io/v1', kind: 'Drain', metadata };
    await api.create({ ...object, spec: { target, origin: 'User', ...spec } });
    await reaches(target, phase);
  }

  async function cancel(target: Json) {
    await api.patch(paths.drain(nameOf(target)), { spec: { command: { action: 'Cancel', id: 'first' } } });
    await reaches(target, 'Cancelled');
  }

  async function deny(name: string, phase: string) {
    await api.delete(paths.node(name));
    await reaches(node(name), phase);
  }

  /** Nodes that each hold a pod with no controller. */
  async function blockedNodes(name: string, count: number, options?: Json) {
    const scene = await sandbox.scene(name);
    const nodes = await scene.nodes(count, options);
    await Promise.all(nodes.map((node) => scene.pod(`blocks-${node}`, { node })));
    return nodes;
  }

  async function blockedPool(name: string, options: Partial<PoolOptions>) {
    const pool = await startPool(sandbox, { provider: v1beta2, name, replicas: 1, ...options });
    await pool.controllers.stop();
    await pool.block();
    return pool;
  }

  return {
    async queue(name) {
      const [first, second] = await blockedNodes(name, 2, inPool('queue'));
      return () => deny(first, 'Draining').then(() => deny(second, 'Queued'));
    },

    async budget(name) {
      const scene = await sandbox.scene(name);
      const [node] = await scene.nodes(2);
      await scene.deployment('web', { node });
      await scene.budget('web', { maxUnavailable: 0 });
      return () => deny(node, 'Draining');
    },

    async drained(name) {
      const [removed, givenBack, cordonedBefore] = await (await sandbox.scene(name)).nodes(3);
      await api.patch(paths.node(cordonedBefore), { spec: { unschedulable: true } });
      return () => Promise.all([removed, givenBack, cordonedBefore].map((name) => drain(node(name), 'Drained')));
    },

    async 'timed-out'(name) {
      const nodes = await blockedNodes(name, 2);
      return () =>
        Promise.all(nodes.map((name) => drain(node(name), 'Drained', { timeout: '2s', onTimeout: 'Proceed' })));
    },

    async forced(name) {
      const [blocked] = await blockedNodes(name, 1);
      return () => drain(node(blocked), 'Drained', { timeout: '2s', onTimeout: 'Force' });
    },

    async dead(name) {
      const dead = await (await sandbox.scene(name)).node();
      await sandbox.kubelets.markNotReady(dead, new Date(Date.now() - 600_000));
      return () => drain(node(dead), 'Drained');
    },

    async failed(name) {
      const [blocked] = await blockedNodes(name, 1, inPool('short-timeout'));
      return () => deny(blocked, 'Failed');
    },

    async cancelled(name) {
      const [blocked] = await blockedNodes(name, 1);
      return () => drain(node(blocked), 'Draining').then(() => cancel(node(blocked)));
    },

    async gone(name) {
      const empty = await (await sandbox.scene(name)).node();
      return async () => {
        await until('the Node to be deleted', async () => (await api.delete(paths.node(empty))).status === 200);
        await sandbox.waitForDrain(nameOf(node(empty)), ({ status }) => status.goneTime && !status.held);
      };
    },

    /** A denial has begun an attempt on a Drain that still has the Force of a user's earlier one. */
    async 'earlier-force'(name) {
      const [blocked] = await blockedNodes(name, 1);
      return async () => {
        await drain(node(blocked), 'Draining', { timeout: '2h', onTimeout: 'Force' });
        await cancel(node(blocked));
        await deny(blocked, 'Draining');
      };
    },

    /** The replacement has no other node to go to, so the surge stays in progress. */
    async surge(name) {
      const scene = await sandbox.scene(name);
      const only = await scene.node(inPool('surge'));
      await scene.deployment('web', { node: only });
      return async () => {
        await drain(node(only), 'Draining');
        await until('the replacement', async () => (await scene.pods()).length === 2);
      };
    },

    async 'scale-down'(name) {
      const pool = await blockedPool(name, { replicas: 4, drainTimeout: 7200, nodeLabels: { settings: 'waves' } });
      const wave = (count: number, done?: string) =>
        until(`wave ${count}`, async () => {
          await pool.scale(1);
          return (await pool.cordoned()).find((name) => name !== done);
        });
      return async () => {
        const first = await wave(1);
        await pool.release([first]);
        await reaches(node(first), 'Drained');
        await reaches(node(await wave(2, first)), 'Draining');
      };
    },

    async pinned(name) {
      const pool = await blockedPool(name, {});
      return async () => {
        await pool.scale(0);
        await pool.release();
        await reaches(node(pool.names[0]), 'Drained');
      };
    },

    async 'scale-down-failed'(name) {
      const pool = await blockedPool(name, { nodeLabels: { settings: 'short-timeout' } });
      return () => pool.scale(0).then(() => reaches(node(pool.names[0]), 'Failed'));
    },

    async 'scale-down-cancelled'(name) {
      const pool = await blockedPool(name, {});
      const target = node(pool.names[0]);
      return async () => {
        await pool.scale(0);
        await sandbox.waitForDrain(nameOf(target), ({ status }) => status?.requests);
        await cancel(target);
      };
    },

    async 'members-draining'(name) {
      await members[name].createSet();
      return async () => {
        await members[name].operator.put(2);
        await reaches(member(name, 'data-2'), 'Draining');
        await drain(member(name, 'data-0'), 'Queued');
      };
    },

    async 'members-drained'(name) {
      await members[name].createSet();
      return async () => {
        await Promise.all([members[name].operator.put(2), members[name].moveShardsOff('data-2')]);
        await reaches(member(name, 'data-2'), 'Drained');
      };
    },

    async 'members-excluded'(name) {
      await members[name].createSet();
      return () => Promise.all([drain(member(name, 'data-2'), 'Drained'), members[name].moveShardsOff('data-2')]);
    },

    async 'members-ended'(name) {
      await members[name].createSet();
      return async () => {
        await drain(member(name, 'data-1'), 'Draining');
        await cancel(member(name, 'data-1'));
        await drain(member(name, 'data-2'), 'Failed', { timeout: '1s' });
      };
    },
  };
}
