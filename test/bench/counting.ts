import { AUTOSCALER, SCALE_DOWN_DISABLED } from '../e2e/autoscaler-steps.js';
import { paths, sleep, until, type Json, type Sandbox } from '../sandbox/index.js';
import { addNodes } from './cluster.js';
import { atMost, cpuSeconds, median, under, type Figure } from './figures.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const NODES = scaled(5000, 50);
const MARKED = scaled(300, 5);
const RULES = 32;
const ROUNDS = 5;
const IDLE_SECONDS = 20;

/** Each selects every node by a selector of its own. Only the last refuses, so all of them have to count. */
function countingRules(count: number): Json[] {
  return Array.from({ length: count }, (_, index) => ({
    name: `rule-${index}`,
    nodeSelector: { matchExpressions: [{ key: `spare-${index}`, operator: 'DoesNotExist' }] },
    minNodesPerZone: index === count - 1 ? NODES : 1,
  }));
}

/** The server's CPU seconds for one dry run, which is never answered from memory. */
async function costOfVerdict(sandbox: Sandbox, node: string, rules: number): Promise<number> {
  await sandbox.setPolicy({ removalRules: countingRules(rules) });
  const [replica] = sandbox.replicas.running;
  const costs = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const before = await cpuSeconds(replica);
    const { body } = await sandbox.api.delete(paths.node(node), { dryRun: ['All'] });
    if (!body.message.includes(`removal rule rule-${rules - 1} refuses`)) throw new Error(body.message);
    costs.push((await cpuSeconds(replica)) - before);
  }
  return median(costs.slice(1));
}

/** The share of a core that the server takes while that many nodes stay marked for the autoscaler. */
async function costOfMarks(sandbox: Sandbox, { items }: Json): Promise<number> {
  await sandbox.setPolicy({ removalRules: countingRules(1) });
  const autoscalerRefusals = items.map(({ metadata: { name, uid } }: Json) => ({
    ...{ name, uid },
    ...{ user: AUTOSCALER, groups: [] },
  }));
  const set = { apiVersion: 'draingate.io/v1', kind: 'ReservationSet', metadata: { name: 'default' } };
  await sandbox.api.create({ ...set, spec: { autoscalerRefusals } });
  const marked = async () =>
    (await sandbox.api.get(`/api/v1/nodes?limit=${MARKED}`)).items.every(
      ({ metadata }: Json) => metadata.annotations?.[SCALE_DOWN_DISABLED],
    );
  await until('the nodes to be marked', marked, { interval: 1000 });
  const [replica] = sandbox.replicas.running;
  const before = await cpuSeconds(replica);
  await sleep(IDLE_SECONDS * 1000);
  const seconds = (await cpuSeconds(replica)) - before;
  if (!(await marked())) throw new Error('A mark was lifted');
  return seconds / IDLE_SECONDS;
}

async function measure(sandbox: Sandbox): Promise<Figure[]> {
  const [node] = await addNodes(sandbox, await sandbox.scene(), NODES);
  const one = await costOfVerdict(sandbox, node, 1);
  const many = await costOfVerdict(sandbox, node, RULES);
  const share = await costOfMarks(sandbox, await sandbox.api.get(`/api/v1/nodes?limit=${MARKED}`));
  const among = `among ${withCommas(NODES)} Nodes`;
  return [
    atMost(
      `CPU for a verdict ${among}: ${RULES} counting rules / 1`,
      `${many.toFixed(2)} / ${one.toFixed(2)} s`,
      many / one,
      1.5,
    ),
    under(`Share of a core for ${MARKED} autoscaler marks at rest, ${among}`, '', share, 0.05),
  ];
}

export const counting = () => withSandbox('counting', { controllers: false }, measure);
