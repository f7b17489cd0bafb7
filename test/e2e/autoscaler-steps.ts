import { patchTypes, paths, until, type Json, type Sandbox } from '../sandbox/index.js';
import { v1beta2, type Pool } from '../sandbox/machines/index.js';

export const AUTOSCALER = 'system:serviceaccount:kube-system:cluster-autoscaler';
export const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
const TAINT = { key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' };

/** A simulated cluster-autoscaler with the Cluster API provider. */
export function autoscalerSteps(sandbox: Sandbox) {
  const api = () => sandbox.api.as(AUTOSCALER, ['system:masters']);
  const steps = {
    /** It writes the whole Node, again on a conflict. */
    updateSpec: (node: string, change: (spec: Json) => Json) =>
      until(`an update of ${node}`, async () => {
        const live = await sandbox.api.get(paths.node(node));
        const reply = await api().request('PUT', live, { ...live, spec: { ...live.spec, ...change(live.spec) } });
        return reply.status !== 409 && reply;
      }),
    addTaint: (node: string, more?: Json, time = Date.now()) =>
      steps.updateSpec(node, ({ taints = [] }) => ({
        taints: [...taints, { ...TAINT, value: String(Math.floor(time / 1000)) }],
        ...more,
      })),
    removeTaint: (node: string, more?: Json) =>
      steps.updateSpec(node, ({ taints = [] }) => ({ taints: taints.filter(({ key }) => key !== TAINT.key), ...more })),

    /** What follows the taint: it evicts, pins the Machine and lowers the replicas. After a denial it takes all back. */
    async removeTainted(pool: Pool, node: string, cordon = true): Promise<boolean> {
      const pin = (value: string | null) =>
        api().patch(pool.path('Machine', node), { metadata: { annotations: { [v1beta2.pin]: value } } });
      const pods = () => pool.scene.pods({ app: `on-${node}`, node });
      for (const { metadata } of await pods()) {
        const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: metadata.name } };
        await api().request('POST', `${paths.pod(metadata.namespace, metadata.name)}/eviction`, eviction);
      }
      await until('the evicted pods to go', async () => (await pods()).length === 0);
      await pin(new Date().toISOString());
      const scale = `${await sandbox.api.pathOf(pool.owner)}/scale`;
      const replicas = (await api().get(scale)).spec.replicas - 1;
      const { status, body } = await api().request('PATCH', scale, { spec: { replicas } }, patchTypes.merge);
      if (status === 200) return true;
      if (status !== 403) throw new Error(body.message);
      await pin(null);
      await steps.removeTaint(node, cordon && { unschedulable: false });
      return false;
    },

    async tryToRemove(pool: Pool, node: string, { cordon }: { cordon: boolean }): Promise<boolean> {
      await steps.addTaint(node, cordon && { unschedulable: true });
      return steps.removeTainted(pool, node, cordon);
    },

    banned: async (pool: Pool): Promise<string[]> =>
      (await pool.nodes())
        .filter(({ metadata }) => metadata.annotations?.[SCALE_DOWN_DISABLED])
        .map(({ metadata }) => metadata.name),

    /**
     * One of its rounds, over the nodes that are not banned. It taints them all at once, and one refusal spoils the
     * batch. Returns how many it tried.
     */
    async round(pool: Pool): Promise<number> {
      const banned = await steps.banned(pool);
      const batch = (await pool.nodes()).map(({ metadata }) => metadata.name).filter((name) => !banned.includes(name));
      const replies = await Promise.all(batch.map((node) => steps.addTaint(node, { unschedulable: true })));
      if (replies.some(({ status }) => status !== 200)) {
        await Promise.all(batch.map((node) => steps.removeTaint(node, { unschedulable: false })));
        return batch.length;
      }
      for (const node of batch) {
        if (await steps.removeTainted(pool, node))
          await until(`${node} to go`, async () => !(await pool.machine(node)));
      }
      return batch.length;
    },
  };
  return steps;
}
