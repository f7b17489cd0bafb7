import { OUTAGES } from './actions/outages.js';
import { PAUSES } from './actions/pauses.js';
import { MEDDLING } from './actions/people.js';
import { REQUESTS } from './actions/requests.js';
import { LONG_TIMEOUTS, SETTINGS } from './actions/settings.js';
import type { Cluster } from './cluster/cluster.js';
import { restoreLostShards } from './cluster/members.js';
import { isUp, setReady } from './cluster/workloads.js';
import { CALL_FAULTS, type CallFault } from './link.js';
import { startOracle } from './oracle/oracle.js';
import type { Product } from './product.js';
import { Removers } from './removers.js';
import { addNode, type Scene, setScene } from './scene.js';
import { World } from './world.js';

const ACTIONS = { ...REQUESTS, ...MEDDLING, ...SETTINGS, ...LONG_TIMEOUTS, ...PAUSES, ...OUTAGES };
type ActionName = keyof typeof ACTIONS;

/** A drain that has failed three times is tried again after twenty minutes. */
const REMOVED_WITHIN_MS = 25 * 60_000;
/** A reservation that is never used lapses after five minutes, on a clock that may be two minutes behind. */
const TIDY_WITHIN_MS = 10 * 60_000;

/** What may happen in a schedule. */
export interface Mix extends Omit<Scene, 'members'> {
  requests: ActionName[];
  troubles: ActionName[];
  callFaults: CallFault[];
  maxSkewMs: number;
  /** Twice, nothing new happens for minutes, so that long timeouts run out and failed drains are retried. */
  long?: boolean;
}

/** Each schedule leaves most kinds of trouble out, so that the rest meet each other often. */
function mixOf(world: World): Mix {
  const chance = world.chance('mix');
  const [members, faulty] = [chance.odds(0.25), chance.odds(0.75)];
  const some = (actions: object, odds: number) =>
    Object.keys(actions).filter((name) => (name.includes('member') ? members : chance.odds(odds))) as ActionName[];
  const [paused, long] = [world.chance('paused').odds(0.35), world.chance('long').odds(0.12)];
  const all = (actions: object) => Object.keys(actions) as ActionName[];
  const requests = some(REQUESTS, members ? 0.15 : 0.5);
  return {
    clusters: members ? 'one' : chance.pick(['one', 'one', 'one', 'two', 'two installations'] as const),
    requests: requests.length > 0 ? requests : ['scale Machines down'],
    troubles: [
      ...some(MEDDLING, 0.35),
      ...some(SETTINGS, 0.5),
      ...some(OUTAGES, faulty ? 0.4 : 0),
      ...(paused ? [...all(PAUSES), 'pause a drain as it runs' as const] : []),
      ...(long ? [...all(LONG_TIMEOUTS), 'give the policy a long timeout' as const] : []),
    ],
    callFaults: CALL_FAULTS.filter(() => faulty && chance.odds(0.5)),
    maxSkewMs: chance.pick([0, 2000, 60_000, 60_000]),
    long,
  };
}

/** Resolves just after draingate has made that many more writes, when the next is most likely on its way. */
function betweenWrites(world: World, writes: number) {
  return new Promise<void>((resolve) => {
    const stops = world.clusters.map(({ store }) =>
      store.onChange(({ by, plural }) => {
        if (world.replicas.has(by) && plural !== 'leases' && --writes === 0) done();
      }),
    );
    const done = () => resolve(stops.forEach((stop) => stop()));
    world.clock.after(3000, done);
  });
}

/** Calls do not fail meanwhile, or every limit on time would be excused. */
async function letMinutesPass(world: World, minutes: number) {
  const { callFaults } = world;
  world.trace.note(`STEP ${minutes} minutes pass`);
  world.callFaults = [];
  await world.clock.sleep(minutes * 60_000);
  world.callFaults = callFaults;
}

async function storm(world: World, removers: Removers, { requests, troubles, callFaults, long }: Mix) {
  const chance = world.chance('storm');
  world.callFaults = callFaults;
  world.faultRate = chance.pick([0.02, 0.1, 0.25]);
  for (let step = 0, steps = chance.between(12, 28); step < steps; step++) {
    const name = chance.pick(step < 2 || troubles.length === 0 || chance.odds(0.3) ? requests : troubles);
    world.trace.note(`STEP ${name}`);
    ACTIONS[name]({ world, chance, removers });
    await world.clock.sleep(chance.between(0, chance.pick([30, 1000, 6000, 12_000])));
    if (chance.odds(0.4)) await betweenWrites(world, chance.between(1, 6));
    if (long && (step === 7 || step === steps - 1)) await letMinutesPass(world, chance.between(5, 10));
  }
  // Some actions take their second step a little later.
  await world.clock.sleep(3000);
  world.callFaults = [];
}

async function waitUntil({ clock }: World, ms: number, done: () => boolean) {
  for (const end = clock.now() + ms; !done() && clock.now() < end;) await clock.sleep(1000);
  return done();
}

/** Takes away whatever may rightly hold a drain for ever. */
function clearTheWay(cluster: Cluster) {
  const { store } = cluster;
  store.patch('person', 'drainpolicies', 'default', { spec: { timeout: '45s', removalRules: [] } });
  for (const { metadata } of store.list('drainpauses')) store.delete('person', 'drainpauses', metadata.name);
  // A surge needs somewhere to put the replacement.
  addNode(store, 'autoscaler', cluster.name === 'workload' ? 'w9' : 'n9');
  for (const node of store.list('nodes')) if (!isUp(node)) setReady(cluster, node.metadata.name, true);
  for (const { metadata } of store.list('poddisruptionbudgets')) {
    store.patch('person', 'poddisruptionbudgets', metadata.name, { spec: { minAvailable: 0 } });
  }
  for (const { metadata } of store.list('pods')) {
    if (metadata.labels?.app === 'late' && !metadata.ownerReferences) store.delete('person', 'pods', metadata.name);
  }
  for (const { metadata, spec, status } of store.list('drains')) {
    if (!spec.origin || spec.command || status?.origin === 'User') store.delete('person', 'drains', metadata.name);
  }
}

/** Once faults stop, those who keep asking get their way; once nobody asks, nothing of draingate's is left. */
async function calm(world: World, removers: Removers, leftovers: () => string[]) {
  world.trace.note('the faults stop', true);
  if (world.chance('calm').odds(0.4)) removers.giveUp();
  world.clusters.forEach(clearTheWay);
  world.clock.after(30_000, () => restoreLostShards(world));
  if (!(await waitUntil(world, REMOVED_WITHIN_MS, () => removers.asking.size === 0))) {
    const [{ name, plural }] = removers.asking;
    world.violate(3, name.replace('machine-', ''), `a request for ${plural}/${name} never passes`);
  }
  const isTidy = () => leftovers().length === 0 && world.calmSince(0) > 0;
  if (!(await waitUntil(world, TIDY_WITHIN_MS, isTidy))) {
    world.violate(6, /[nw]\d|data-\d/.exec(leftovers()[0])![0], `left over: ${leftovers().join(', ')}`);
  }
}

/** Runs the schedule of a seed until it ends or a promise is broken. */
export async function runSchedule(product: Product, seed: number, focus?: Partial<Mix>) {
  const world = new World(seed, product);
  const mix = { ...mixOf(world), ...(focus && { long: false }), ...focus };
  world.maxSkewMs = mix.maxSkewMs;
  setScene(world, { ...mix, members: mix.requests.includes('scale members down') });
  const leftovers = startOracle(world);
  const removers = new Removers(world);
  for (const { replicas } of world.installations) for (const index of [0, 1]) replicas.start(index);
  let over = false;
  const story = world.clock
    .sleep(1000)
    .then(() => storm(world, removers, mix))
    .then(() => calm(world, removers, leftovers))
    .finally(() => (over = true));
  await world.clock.runUntil(() => over || world.violation !== undefined);
  if (over) await story;
  return world;
}

/** Nothing if every promise held. */
export function reportOf({ seed, violation, trace }: World, whole = false) {
  if (!violation) return undefined;
  const { promise, subject, message } = violation;
  return [
    `Seed ${seed} breaks promise ${promise}: ${subject}: ${message}`,
    ...trace.lines(whole ? undefined : subject),
    `Replay it, with the whole trace: MODEL_SEED=${seed} npx vitest run model/promises`,
  ].join('\n');
}
