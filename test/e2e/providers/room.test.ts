/** How Machines' removals go under the default policy, where room is short. */
import { beforeAll, describe, test } from 'vitest';
import { useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { machineSteps } from '../machine-steps.js';
import { nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%', pools: pools({ waves: { maxUnavailable: 1 } }) } });
const newPool = usePools(sandbox, v1beta2);
const { reaches, blockedBy, command } = nodeSteps(sandbox);
const { remove, removeAsController, setConditions } = machineSteps(sandbox, newPool);

beforeAll(() => installCrds(sandbox.api, v1beta2));

describe.concurrent('the only Machine, with pods that have nowhere to go', () => {
  async function onlyMachine() {
    const pool = await newPool({ replicas: 1 });
    await Promise.all([pool.controllers.stop(), pool.scene.statefulSet('db'), pool.scene.deployment('web')]);
    return { pool, name: pool.names[0] };
  }

  test('waits for room', async ({ expect }) => {
    const { pool, name } = await onlyMachine();
    expect((await remove(pool, name)).status).toBe(403);
    await blockedBy(name, 'NoRoom', 'Surging');
  });

  test('does not when it is remediated, since its replacement comes only afterwards', async ({ expect }) => {
    const { pool, name } = await onlyMachine();
    await setConditions(pool, name, {
      HealthCheckSucceeded: ['False', 'UnhealthyNode'],
      OwnerRemediated: ['False', 'WaitingForRemediation'],
    });
    await removeAsController(pool, name);
    expect(await reaches(name, 'Drained')).toMatchObject({ warnings: [{ reason: 'NoRoom' }, { reason: 'NoRoom' }] });
  });
});

test.concurrent(
  'a scale-down in waves taints its later nodes, so pods move to one that stays, until it is cancelled',
  async ({ expect }) => {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 4, nodeLabels: { pool: 'waves' } });
    const { scene } = pool;
    await Promise.all([scene.deployment('web', { replicas: 8 }), pool.block()]);
    const staying = await scene.node();
    const isTainted = ({ spec }: Json) => spec.taints?.some(({ key }: Json) => key === 'draingate.io/leaving');
    const tainted = async () => (await pool.nodes()).filter(isTainted).length;

    expect((await pool.scale(0)).status).toBe(403);
    await expect.poll(() => scene.pods({ node: staying })).toHaveLength(2);
    expect(await tainted()).toBe(3);

    await Promise.all(pool.names.map((name) => command(name, 'Cancel')));
    await expect.poll(tainted).toBe(0);
  },
);
