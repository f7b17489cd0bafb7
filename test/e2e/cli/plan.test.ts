/** Plans of many nodes. */
import { beforeAll, describe, test } from 'vitest';
import { planResult } from '../../../src/cli/terminal/results.js';
import { paths, useSandbox } from '../../sandbox/index.js';
import { inPool } from '../node-steps.js';

const sandbox = useSandbox({ replicas: 0 });
const viewer = ['--as', 'kim', '--as-group', 'viewers'];
const small = (pool) => ({ ...inPool(pool), resources: { cpu: '4' } });

async function plan(...args) {
  const { code, stdout, stderr } = await sandbox.cli('plan', ...args, '-o', 'json');
  return { code, stderr, ...planResult.parse(JSON.parse(stdout)) };
}

beforeAll(async () => {
  await sandbox.kubectl('create', 'clusterrolebinding', 'view', '--clusterrole=draingate-view', '--group=viewers');
  const shop = await sandbox.scene('shop', { team: 'checkout' });
  const [first, second] = await shop.nodes(2);
  const [misc, full] = await Promise.all([sandbox.scene('misc'), sandbox.scene('full')]);
  const old = await full.nodes(2, small('old'));
  await Promise.all([
    shop.deployment('db', { replicas: 2, node: first, workloadSpec: { strategy: { type: 'Recreate' } } }),
    shop.deployment('web', { node: second }),
    shop.job('report', { node: second, labels: { team: 'data' }, workloadSpec: { backoffLimit: 0 } }),
    shop.deployment('calm', { labels: { team: 'search' } }),
    shop.pod('stopping', { node: second, stopDelay: 600_000, spec: { terminationGracePeriodSeconds: 600 } }),
    misc.node().then((node) => misc.pod('bare', { node, annotations: { 'karpenter.sh/do-not-disrupt': 'true' } })),
    ...old.map((node) => full.deployment(`on-${node}`, { node, requests: { cpu: '3' }, labels: { team: 'search' } })),
  ]);
  await Promise.all([
    full.node(small('new')),
    shop.budget('db', { minAvailable: 2 }),
    shop.budget('web', { maxUnavailable: 1 }),
    sandbox.api.delete(paths.pod('shop', 'stopping')),
  ]);
});

describe.concurrent('plan', () => {
  test("gives each team its own list, by the pod's label or else its namespace's", async ({ expect }) => {
    const { code, stderr, groups } = await plan('--all', '--group-by', 'label:team', viewer);
    expect([code, stderr]).toEqual([3, expect.stringMatching(/^[^\n]*3 pods would hold up a drain of [^\n]*\n$/)]);
    expect(groups).toEqual([
      {
        name: 'checkout',
        workloads: [
          {
            namespace: 'shop',
            workload: { kind: 'Deployment', name: 'db' },
            budget: 'db',
            reason: 'DisruptionBudget',
            message: expect.stringContaining('Add ready replicas, or relax the budget.'),
            warnings: [],
            pods: [expect.stringMatching(/^db-/), expect.stringMatching(/^db-/)],
            nodes: ['shop-1'],
          },
        ],
      },
      {
        name: 'data',
        workloads: [
          expect.objectContaining({
            workload: { kind: 'Job', name: 'report' },
            warnings: [expect.objectContaining({ reason: 'JobFails' })],
          }),
        ],
      },
      { name: 'search', workloads: [] },
      { workloads: [expect.objectContaining({ pods: ['bare'], reason: 'Waiting' })] },
    ]);
  });

  test('--all agrees with the dry runs of a plan by name', async ({ expect }) => {
    const all = await plan('--all');
    const named = await plan(...all.nodes.map(({ target }) => target.name));
    expect(all.nodes).toHaveLength(6);
    expect(all.nodes).toEqual(named.nodes);
  });

  test('prints what needs somebody as text, and every pod as CSV', async ({ expect }) => {
    const [teams, nodes, csv] = await Promise.all(
      [['--group-by', 'label:team'], [], ['--group-by', 'namespace', '-o', 'csv']].map((flags) =>
        sandbox.cli('plan', '--all', flags),
      ),
    );
    expect(teams.stdout).toContain(
      'team=checkout: 1 blocking, 0 with warnings\n  Deployment shop/db (budget db; 2 pods on shop-1)\n    Blocks: DisruptionBudget.',
    );
    expect(teams.stdout).toMatch(
      /team=search: nothing to do\n\nno label team: 1 blocking[^]*\n6 nodes: 4 can be drained now.\n$/,
    );
    expect(nodes.stdout.match(/^node [^:]+/gm)).toEqual(['node misc-1', 'node shop-1', 'node shop-2']);
    expect(csv.stdout.trim().split('\n')).toHaveLength(10);
    expect(csv.stdout).toMatch(
      /^"shop","shop-1","shop","db-[^"]+","Deployment\/db","db","Block",1,"DisruptionBudget",/m,
    );
  });

  test('--together sees that nodes which each fit do not fit at once', async ({ expect }) => {
    const [alone, together, paced, one] = await Promise.all([
      plan('-l', 'pool=old'),
      plan('-l', 'pool=old', '--together', '--no-room', 'Warn'),
      plan('-l', 'pool=old', '--together'),
      sandbox.cli('plan', 'full-1', '--together'),
    ]);
    const reasons = ({ nodes }) => nodes.flatMap(({ pods }) => pods.flatMap(({ warnings }) => warnings));
    expect(reasons(alone)).toEqual([]);
    expect(together).toMatchObject({ code: 0, together: { fits: false, podsWithoutRoom: 1 } });
    expect(reasons(together)).toEqual([{ reason: 'NoRoom', message: expect.stringContaining('1 node short of CPU') }]);
    expect(paced).toMatchObject({ code: 3, together: { fits: false } });
    expect(one.stdout).toContain('Together: the rest of the cluster has room for all their pods.');
  });

  test('takes a pod that is stopping in time for progress', async ({ expect }) => {
    const { code, nodes } = await plan('shop-2');
    expect(nodes[0].pods[0]).toMatchObject({ name: 'stopping', action: 'Block', progress: true });
    expect([code, nodes[0].blocked]).toEqual([0, false]);
  });
});
