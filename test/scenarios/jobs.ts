/**
 * A platform team's ordinary jobs. CI runs them against the simulated controllers, and `npm run test:controllers`
 * against the real ones, with and without the gate.
 */
import { paths, sleep, until, type Json, type Sandbox } from '../sandbox/index.js';
import { openShift, v1beta2, type Pool, type PoolOptions } from '../sandbox/machines/index.js';

/** How long things take. CI makes them short. */
export interface Pace {
  podStopMs: number;
  /** The Machines' drain timeout, and the health check's patience. */
  timeoutSeconds: number;
  /** The policy's timeout where a drain is to fail, and how long its pod stays blocked at least. */
  failsAfter: string;
  blockedMs: number;
  /** When a job counts as hanging. */
  patienceMs: number;
}

export interface Run {
  sandbox: Sandbox;
  pool: Pool;
  pace: Pace;
  gated: boolean;
}

export interface Job {
  /** Names its pool in the policy, and labels its nodes. */
  id: string;
  title: string;
  pool(pace: Pace): PoolOptions;
  policy?(pace: Pace): Json;
  /** Without the gate the Machine is deleted at once, so there is nothing to compare with. */
  needsGate?: boolean;
  /** Why pods may be on a VM when it goes. */
  losesPods?: string;
  prepare?(run: Run): Promise<unknown>;
  /** The part that is timed. */
  run(run: Run): Promise<unknown>;
}

const NEW_VERSION = 'v1.34.1';
const deployment = (more: Partial<PoolOptions>): PoolOptions => ({
  provider: v1beta2,
  kind: 'MachineDeployment',
  ...more,
});

const waitFor = <T>({ pace }: Run, what: string, probe: () => Promise<T> | T) =>
  until(what, probe, { timeout: pace.patienceMs, interval: 250 });

function setVersion({ sandbox, pool }: Run, version: string | null) {
  return sandbox.api.patch(pool.owner, { spec: { template: { spec: { version } } } });
}

/** Waits for exactly so many Machines, all of that version and with a Node, and none of them among `replaced`. */
function settles(run: Run, count: number, version?: string, replaced: string[] = []) {
  const isRight = ({ metadata, spec, status }: Json) =>
    spec.version === version && status?.nodeRef && !metadata.deletionTimestamp && !replaced.includes(metadata.name);
  return waitFor(run, `${count} Machines of version ${version}`, async () => {
    const machines = await run.pool.machines();
    return machines.length === count && machines.every(isRight);
  });
}

/** Asks twice a second, as a script would. */
function deleteFirstMachine(run: Run) {
  const { sandbox, pool, pace } = run;
  const passes = async () => (await sandbox.api.delete(pool.path('Machine', pool.names[0]))).status === 200;
  return until('the delete to pass', passes, { timeout: pace.patienceMs, interval: 500 });
}

async function deletePool(run: Run) {
  const { status, body } = await run.sandbox.api.delete(run.pool.owner);
  if (status !== 200) throw new Error(body.message);
  await settles(run, 0);
}

/** Gives the first node a pod that no eviction can move. */
async function pinPod({ pool }: Run) {
  await pool.scene.replicaSet('db', { node: pool.names[0] });
  await pool.scene.budget('db', { maxUnavailable: 0 });
}

const firstSetWantsAtMost = (run: Run, replicas: number) =>
  waitFor(run, `the first MachineSet to want at most ${replicas}`, async () => {
    const sets = await run.sandbox.api.list(run.pool.path('MachineSet'));
    return sets.some(({ spec }) => !spec.template.spec.version && spec.replicas <= replicas);
  });

const firstDrainIs = (run: Run, phase: string) =>
  run.sandbox.waitForDrain(`node-${run.pool.names[0]}`, phase, run.pace.patienceMs);

function setDeadlock({ sandbox, pool }: Run, status: string) {
  const now = new Date().toISOString();
  const conditions = [{ type: 'KernelDeadlock', status, lastHeartbeatTime: now, lastTransitionTime: now }];
  return sandbox.api.patch(`${paths.node(pool.names[0])}/status`, { status: { conditions } }, 'strategic');
}

export const jobs: Job[] = [
  {
    id: 'delete',
    title: 'Delete a MachineDeployment of 6 Machines',
    pool: () => deployment({ replicas: 6 }),
    run: deletePool,
  },
  {
    id: 'openshift',
    title: 'Delete an OpenShift MachineSet of 4 Machines',
    pool: () => ({ provider: openShift, replicas: 4 }),
    run: deletePool,
  },
  {
    id: 'rollback',
    title: 'Roll back in the middle of a rollout',
    pool: () => deployment({ replicas: 4, rollout: { maxSurge: 2, maxUnavailable: 1 } }),
    async run(run) {
      await setVersion(run, NEW_VERSION);
      await firstSetWantsAtMost(run, 2);
      await sleep(run.pace.podStopMs / 2);
      await setVersion(run, null);
      await settles(run, 4);
    },
  },
  {
    id: 'dead',
    title: 'A health check replaces a dead node',
    pool: ({ timeoutSeconds }) => deployment({ replicas: 3, healthCheck: timeoutSeconds }),
    losesPods: 'the node is dead',
    async run(run) {
      const [dead] = run.pool.names;
      await run.sandbox.kubelets.markNotReady(dead);
      await settles(run, 3, undefined, [dead]);
    },
  },
  {
    id: 'recovery',
    title: 'An unhealthy node recovers, and is given back',
    pool: () => deployment({ replicas: 3, healthCheck: 1 }),
    needsGate: true,
    async prepare(run) {
      await pinPod(run);
      await setDeadlock(run, 'True');
      await waitFor(run, 'the cordon', async () => (await run.pool.cordoned()).length === 1);
    },
    async run(run) {
      await setDeadlock(run, 'False');
      await waitFor(run, 'the uncordon', async () => (await run.pool.cordoned()).length === 0);
    },
  },
  {
    id: 'timeout',
    title: "A Machine's drain timeout ends the wait for a pod that cannot be evicted",
    pool: ({ timeoutSeconds }) => deployment({ replicas: 2, drainTimeout: timeoutSeconds }),
    losesPods: 'the timeout',
    prepare: pinPod,
    async run(run) {
      await deleteFirstMachine(run);
      await waitFor(run, 'the VM to go', () => run.pool.vms.get(run.pool.names[0])?.destroyed);
    },
  },
  {
    id: 'excluded',
    title: 'Delete a Machine that has exclude-node-draining',
    pool: () => deployment({ replicas: 2 }),
    losesPods: 'the annotation',
    prepare: (run) => Promise.all([pinPod(run), run.pool.annotate(run.pool.names[0], { [v1beta2.exclude]: '' })]),
    async run(run) {
      await deleteFirstMachine(run);
      await settles(run, 2, undefined, [run.pool.names[0]]);
    },
  },
  {
    id: 'skip',
    title: 'A MachineDrainRule skips a pod whose budget allows nothing',
    pool: () => deployment({ replicas: 2 }),
    losesPods: 'the rule',
    async prepare(run) {
      await pinPod(run);
      await run.sandbox.api.create({
        apiVersion: v1beta2.apiVersion,
        kind: 'MachineDrainRule',
        metadata: { namespace: run.pool.namespace, name: 'skip-db' },
        spec: { drain: { behavior: 'Skip' }, pods: [{ selector: { matchLabels: { app: 'db' } } }] },
      });
    },
    async run(run) {
      await deleteFirstMachine(run);
      await settles(run, 2, undefined, [run.pool.names[0]]);
    },
  },
  {
    id: 'failure',
    title: 'A rollout in which one drain fails',
    pool: () => deployment({ replicas: 3 }),
    policy: ({ failsAfter }) => ({ timeout: failsAfter }),
    prepare: pinPod,
    async run(run) {
      await setVersion(run, NEW_VERSION);
      await Promise.all([sleep(run.pace.blockedMs), run.gated && firstDrainIs(run, 'Failed')]);
      await run.sandbox.api.delete(`/apis/policy/v1/namespaces/${run.pool.scene.namespace}/poddisruptionbudgets/db`);
      await settles(run, 3, NEW_VERSION);
    },
  },
  {
    id: 'shrink',
    title: 'Scale down in the middle of a rollout',
    pool: () => deployment({ replicas: 4 }),
    async run(run) {
      await setVersion(run, NEW_VERSION);
      await firstSetWantsAtMost(run, 3);
      const { status, body } = await run.pool.scale(3);
      if (status !== 200) throw new Error(`The scale-down is refused: ${body.message}`);
      await settles(run, 3, NEW_VERSION);
    },
  },
];
