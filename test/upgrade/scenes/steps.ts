import { paths, until, type Json, type Sandbox } from '../../sandbox/index.js';

/** Builds the workloads of one situation, and returns what then brings its stored objects about. */
export type StoredScene = (name: string) => Promise<() => Promise<unknown>>;

export const nameOf = ({ kind, namespace, name }: Json) =>
  kind === 'Pod' ? `pod-${namespace}.${name}` : `node-${name}`;
export const node = (name: string) => ({ kind: 'Node', name });

/** What the scenes ask of the released server, and wait for. */
export function sceneSteps(sandbox: Sandbox) {
  const { api } = sandbox;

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

  const askToCancel = (target: Json) =>
    api.patch(paths.drain(nameOf(target)), { spec: { command: { action: 'Cancel', id: 'first' } } });

  async function cancel(target: Json) {
    await askToCancel(target);
    await reaches(target, 'Cancelled');
  }

  async function deny(name: string, phase: string) {
    await api.delete(paths.node(name));
    await reaches(node(name), phase);
  }

  /** Asks until the Node has gone, and the coordinator has noticed. */
  async function remove(name: string) {
    await until('the Node to be deleted', async () => (await api.delete(paths.node(name))).status === 200);
    await sandbox.waitForDrain(nameOf(node(name)), ({ status }) => status.goneTime && !status.held);
  }

  /** Nodes that each hold a pod with no controller. */
  async function blockedNodes(name: string, count: number, options?: Json) {
    const scene = await sandbox.scene(name);
    const nodes = await scene.nodes(count, options);
    await Promise.all(nodes.map((node) => scene.pod(`blocks-${node}`, { node })));
    return nodes;
  }

  /** The first of two nodes, with a pod that its budget will not let go. */
  async function budgetedNode(name: string, options?: Json) {
    const scene = await sandbox.scene(name);
    const [first] = await Promise.all([scene.node(options), scene.node()]);
    await scene.deployment('web', { node: first });
    await scene.budget('web', { maxUnavailable: 0 });
    return first;
  }

  return { reaches, drain, askToCancel, cancel, deny, remove, blockedNodes, budgetedNode };
}
