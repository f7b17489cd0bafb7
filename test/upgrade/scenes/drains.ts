/** The situations in which Drains, and their marks on Nodes, Machines, pods and members, are stored. */
import { paths, until, type Json, type Sandbox } from '../../sandbox/index.js';
import { startPool, v1beta2, type PoolOptions } from '../../sandbox/machines/index.js';
import type { Members } from '../members.js';
import { nameOf, node, sceneSteps, type StoredScene } from './steps.js';

export const memberNamespaces = ['draining', 'drained', 'excluded', 'ended'].map((name) => `stored-members-${name}`);

export function drainScenes(sandbox: Sandbox, members: Record<string, Members>): Record<string, StoredScene> {
  const { api } = sandbox;
  const { reaches, drain, cancel, deny, remove, blockedNodes, budgetedNode } = sceneSteps(sandbox);
  const member = (namespace: string, name: string) => ({ kind: 'Pod', namespace, name });
  const inPool = (settings: string) => ({ labels: { settings } });

  /** The deadline is brought forward, so that a loaded machine does not reach it before the cordon. */
  async function timeOut(name: string, onTimeout: string) {
    await drain(node(name), 'Draining', { onTimeout });
    await api.patch(paths.drain(nameOf(node(name))), { spec: { timeout: '1s' } });
    await reaches(node(name), 'Drained');
  }

  const notice: StoredScene = async (name) => {
    const scene = await sandbox.scene(name);
    const [first] = await scene.nodes(2);
    await scene.deployment('game', { node: first, annotations: { 'draingate.io/notice': '15m' } });
    const isTold = ({ metadata }: Json) => metadata.annotations['draingate.io/eviction-time'];
    return async () => {
      await drain(node(first), 'Draining');
      await until('the notice', async () => (await scene.pods()).some(isTold));
      await sandbox.waitForDrain(nameOf(node(first)), ({ status }) => status.blockers[0].reason === 'Notice');
    };
  };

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
      const budgeted = await budgetedNode(name);
      return () => deny(budgeted, 'Draining');
    },

    async drained(name) {
      const [removed, givenBack, cordonedBefore] = await (await sandbox.scene(name)).nodes(3);
      await api.patch(paths.node(cordonedBefore), { spec: { unschedulable: true } });
      return () => Promise.all([removed, givenBack, cordonedBefore].map((name) => drain(node(name), 'Drained')));
    },

    async 'timed-out'(name) {
      const nodes = await blockedNodes(name, 2);
      return () => Promise.all(nodes.map((name) => timeOut(name, 'Proceed')));
    },

    async forced(name) {
      const [blocked] = await blockedNodes(name, 1);
      return () => timeOut(blocked, 'Force');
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
      return () => remove(empty);
    },

    /** A denial has begun an attempt on a Drain that still has the timeout and the Force of a user's earlier one. */
    async 'earlier-force'(name) {
      const [blocked] = await blockedNodes(name, 1);
      return async () => {
        await drain(node(blocked), 'Draining', { timeout: '10h', onTimeout: 'Force', noRoom: 'Pace', now: true });
        await cancel(node(blocked));
        await deny(blocked, 'Draining');
      };
    },

    async choices(name) {
      const [blocked] = await blockedNodes(name, 1);
      const choices = {
        timeout: '10h',
        onTimeout: 'Proceed',
        noRoom: 'Pace',
        now: true,
        reason: 'the disk is failing',
      };
      return () => drain(node(blocked), 'Draining', choices);
    },

    notice,
    'notice-undone': notice,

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
