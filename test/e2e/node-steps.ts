import { randomUUID } from 'node:crypto';
import { drainName } from '../../src/api/names.js';
import { paths, until, type Json, type Sandbox } from '../sandbox/index.js';

export const PROOF = 'draingate.io/drained';
export const LOAD_BALANCER_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';

export const drainOf = (node: string) => drainName({ kind: 'Node', name: node });

/** Pools that each take the nodes labelled `pool: <name>`, so that concurrent tests have settings of their own. */
export const pools = (settings: Record<string, Json>) =>
  Object.entries(settings).map(([name, own]) => ({ name, nodeSelector: { matchLabels: { pool: name } }, ...own }));

export const inPool = (pool: string) => ({ labels: { pool } });

/** Everything that a drain changes on a Node. */
export const marksOn = ({ metadata, spec }: Json): string[] => [
  ...(spec.unschedulable ? ['cordon'] : []),
  ...(LOAD_BALANCER_LABEL in metadata.labels ? ['label'] : []),
  ...Object.keys(metadata.annotations ?? {}).filter((key) => key.startsWith('draingate.io/')),
];

export const reasonsOf = (status: Json): string[] => (status?.blockers ?? []).map(({ reason }: Json) => reason);

/** What a user does to a node and its Drain, and waits for. */
export function nodeSteps(sandbox: Sandbox) {
  const steps = {
    remove: (node: string, options?: Json) => sandbox.api.delete(paths.node(node), options),
    marks: async (node: string) => marksOn(await sandbox.api.get(paths.node(node))),
    findDrain: (node: string) => sandbox.api.find(paths.drain(drainOf(node))),
    status: async (node: string) => (await sandbox.api.find(paths.drain(drainOf(node))))?.status,
    cordon: (node: string, unschedulable = true) => sandbox.api.patch(paths.node(node), { spec: { unschedulable } }),
    change: (node: string, spec: Json) => sandbox.api.patch(paths.drain(drainOf(node)), { spec }),
    command: (node: string, action: string) => steps.change(node, { command: { action, id: randomUUID() } }),

    drain: (node: string, spec?: Json) =>
      sandbox.api.create({
        apiVersion: 'draingate.io/v1',
        kind: 'Drain',
        metadata: { name: drainOf(node) },
        spec: { target: { kind: 'Node', name: node }, ...spec },
      }),

    /** Returns the status once it has that phase, or passes the test. */
    async reaches(node: string, wanted: string | ((status: Json) => unknown)): Promise<Json> {
      const test = typeof wanted === 'string' ? wanted : ({ status }: Json) => status && wanted(status);
      return (await sandbox.waitForDrain(drainOf(node), test, 45_000)).status;
    },

    /** Returns the status once the blockers have exactly these reasons, in this order. */
    blockedBy: (node: string, ...reasons: string[]) =>
      steps.reaches(node, (status) => reasonsOf(status).join() === reasons.join()),

    /** Brings the deadline forward, so that no test depends on how much a loaded machine gets done in a timeout. */
    async expire(node: string, onTimeout?: string): Promise<Json> {
      await steps.change(node, { timeout: '1ms', onTimeout });
      return steps.reaches(node, ({ phase }) => phase !== 'Draining');
    },

    async undone(node: string, left: string[] = []): Promise<void> {
      let marks: string[];
      await until(
        () => `${node} to be given back; it has ${marks}`,
        async () => (marks = await steps.marks(node)).join() === left.join(),
        { interval: 100, timeout: 45_000 },
      );
    },

    waitsFor: (node: string, why: string) =>
      steps.reaches(node, ({ phase, reason }) => phase === 'Queued' && reason === why),

    /** The pods of `draingate plan`, by name. */
    async plan(node: string, ...flags: string[]): Promise<{ code: number | null; pods: Json[] }> {
      const { code, stdout } = await sandbox.cli('plan', node, '-o', 'json', flags);
      return { code, pods: JSON.parse(stdout).nodes[0].pods.sort((a: Json, b: Json) => a.name.localeCompare(b.name)) };
    },

    removed(node: string) {
      let reply: Json;
      return until(
        () => `${node} to go. The last reply: ${reply.body.message}`,
        async () => (reply = await steps.remove(node)).status === 200,
      );
    },

    /** A node whose one pod a budget will not let go. */
    async budgetedNode(options?: Json) {
      const scene = await sandbox.scene();
      const node = await scene.node(options);
      await scene.replicaSet('web', { node, stopDelay: 600_000, spec: { terminationGracePeriodSeconds: 600 } });
      const budget = await scene.budget('web', { maxUnavailable: 0 });
      const [pod] = await scene.pods();
      return { scene, node, pod, budget };
    },

    /** A node that a pod with no controller holds until `free` is called. */
    async heldNode(options?: Json, scene?: Json) {
      scene ??= await sandbox.scene();
      const node: string = await scene.node(options);
      const pod = await scene.pod(`on-${node}`, { node });
      return { scene, node, pod, free: () => sandbox.api.delete(pod, { gracePeriodSeconds: 0 }) };
    },
  };
  return steps;
}
