import { scaleReview } from '../reviews.js';
import { until, type Json, type Replica, type Sandbox } from '../sandbox/index.js';
import { installCrds } from '../sandbox/machines/crds.js';
import { openShift } from '../sandbox/machines/providers.js';
import { addBusyPool, addNodes } from './cluster.js';
import { atMost, cpuSeconds, median, type Figure } from './figures.js';
import { postRepeatedly } from './load.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const POOL_SIZES = [8, 9, scaled(20, 2), scaled(200, 20)];
const NODES_IN_POOLS = POOL_SIZES.reduce((sum, size) => sum + size);
const NODES = scaled(5000, NODES_IN_POOLS);
const ROUNDS = 7;
const WARM_UP_ROUNDS = 2;
const REVIEWS = 5;
/** An audit line names no more Drains than this. */
const MAX_LOGGED_DRAINS = 100;

/** The time and the server's CPU time, in milliseconds, of one verdict on scaling this set to zero. */
async function costOfVerdict(replica: Replica, set: Json) {
  // A dry run is never answered from memory and starts no drain, so each one is the same whole verdict.
  const review = scaleReview(set, 0, { dryRun: true });
  const before = await cpuSeconds(replica);
  const seconds = await postRepeatedly(replica, review, REVIEWS, 1);
  const cpu = (await cpuSeconds(replica)) - before;
  return { ms: (seconds * 1000) / REVIEWS, cpuMs: (cpu * 1000) / REVIEWS };
}

/** An error is a denial too, so only the audit lines show that each verdict found its victims. */
async function assertVictimsFound(replica: Replica, { metadata, spec }: Json): Promise<void> {
  const lines = () => replica.audit().filter(({ namespace }) => namespace === metadata.namespace);
  await until('an audit line for each review', () => lines().length === (WARM_UP_ROUNDS + ROUNDS) * REVIEWS);
  const named = Math.min(spec.replicas, MAX_LOGGED_DRAINS);
  const wrong = lines().find(({ reason, drains }) => reason !== 'NotDrained' || drains?.length !== named);
  if (wrong) throw new Error(`Not a denial for ${spec.replicas} victims: ${JSON.stringify(wrong)}`);
}

/** Takes the verdicts on two pools in turn, so that a busy moment of the machine slows both. */
async function compare(replica: Replica, sets: Json[], limit: number): Promise<Figure> {
  const costs = sets.map(() => [] as { ms: number; cpuMs: number }[]);
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    for (const [index, set] of sets.entries()) costs[index].push(await costOfVerdict(replica, set));
  }
  for (const set of sets) await assertVictimsFound(replica, set);
  const [[few, many], [fewCpu, manyCpu]] = (['ms', 'cpuMs'] as const).map((unit) =>
    costs.map((rounds) => median(rounds.slice(WARM_UP_ROUNDS).map((cost) => cost[unit]))),
  );
  return atMost(
    `A verdict among ${withCommas(NODES)} Nodes: ${sets[1].spec.replicas} victims / ${sets[0].spec.replicas}`,
    `${many.toFixed(1)} / ${few.toFixed(1)} ms; ${manyCpu.toFixed(1)} / ${fewCpu.toFixed(1)} ms of CPU`,
    many / few,
    limit,
  );
}

async function measure(sandbox: Sandbox): Promise<Figure[]> {
  const [replica] = sandbox.replicas.running;
  await installCrds(sandbox.api, openShift);
  const sets = [];
  for (const size of POOL_SIZES) sets.push((await addBusyPool(sandbox, size)).set);
  await addNodes(sandbox, await sandbox.scene(), NODES - NODES_IN_POOLS);
  return [await compare(replica, sets.slice(0, 2), 1.5), await compare(replica, sets.slice(2), 12)];
}

export const victims = () => withSandbox('victims', { controllers: false }, measure);
