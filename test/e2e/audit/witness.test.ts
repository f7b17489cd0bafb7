/** Holds the trail against the API server's own audit log. DRAINGATE_SEED chooses another run. */
import { expect, test } from 'vitest';
import { Chance } from '../../model/chance.js';
import { paths, serviceAccountUser, until, useSandbox, type Json } from '../../sandbox/index.js';
import { auditSteps } from '../audit-steps.js';
import { drainOf, nodeSteps } from '../node-steps.js';

const SEED = Number(process.env.DRAINGATE_SEED ?? 1);
const [TEAMS, ACTS] = [4, 5];

const sandbox = useSandbox({ audit: true, evictsWithoutRoom: true, replicas: 2, policy: { maxUnavailable: '100%' } });
const { reaches, undone, command, findDrain } = nodeSteps(sandbox);
const { as, cliAs, goes, breakGlass, rolls, recorded, audit, agreed } = auditSteps(sandbox);

/** A call fails while the API server moves from one replica to another. */
const refused = (user: string, node: string) =>
  until(`a refusal for ${node}`, async () => (await as(user).delete(paths.node(node))).status === 403);

async function cancel(node: string): Promise<void> {
  await command(node, 'Cancel');
  await reaches(node, ({ phase, held }) => phase === 'Cancelled' && !held);
  await undone(node);
}

/** Each is done by a user of its own, to a node that has pods to evict and one pod that holds it until `free`. */
const ACTIONS: Record<string, (user: string, node: string, free: () => Promise<unknown>) => Promise<unknown>> = {
  async deletes(user, node, free) {
    await refused(user, node);
    await free();
    await reaches(node, 'Drained');
    await goes(user, node);
  },
  async 'gives-up'(user, node) {
    await refused(user, node);
    await reaches(node, ({ blockers = [] }) => blockers.map(({ reason }: Json) => reason).join() === 'Unmanaged');
    await cancel(node);
  },
  async drains(user, node, free) {
    await free();
    expect(await cliAs(user, 'drain', node)).toMatchObject({ code: 0 });
    await cancel(node);
    await sandbox.api.delete(paths.drain(drainOf(node)));
    await until('the Drain to go', async () => !(await findDrain(node)));
  },
  async forces(user, node) {
    await cliAs(user, 'drain', node, '--timeout', '1s', '--on-timeout', 'Force');
    await reaches(node, 'Drained');
    await goes(user, node);
  },
  async rolls(user, node, free) {
    await free();
    await rolls(user, node, '--no-room', 'Warn');
  },
  async 'breaks-glass'(user, node) {
    await breakGlass(user, node);
    await goes(user, node);
  },
};

/** A pod is named after the user whose act finds it on the node. */
const responsibleFor = (pod: string) => /^[a-z-]+-\d-\d/.exec(pod)?.[0];

/** One team's acts come one after another, so a node that stays is used again by the next user. */
async function play(team: number, afterAct: () => void): Promise<void> {
  const chance = new Chance(SEED, `team ${team}`);
  const scene = await sandbox.scene();
  let node: string | undefined;
  for (let act = 0; act < ACTS; act++) {
    const [name, action] = chance.pick(Object.entries(ACTIONS));
    const user = `${name}-${team}-${act}`;
    if (!node || !(await sandbox.api.find(paths.node(node)))) node = await scene.node();
    const [bare, ...sets] = await Promise.all([
      scene.pod(`${user}-bare`, { node }),
      ...Array.from({ length: chance.between(1, 3) }, (_, index) => scene.replicaSet(`${user}-${index}`, { node })),
    ]);
    await action(user, node, () => sandbox.api.delete(bare, { gracePeriodSeconds: 0 }));
    for (const set of sets) await sandbox.api.delete(set);
    await until('the pods to go', async () => {
      const pods = await scene.pods();
      for (const pod of pods) await sandbox.api.delete(pod, { gracePeriodSeconds: 0 });
      return pods.length === 0;
    });
    afterAct();
  }
}

async function leader() {
  return until('a coordinator', async () => {
    for (const replica of sandbox.replicas.running.filter(({ ready }) => ready))
      if (/^draingate_leader 1$/m.test(await replica.metrics())) return replica;
  });
}

const succeeded = (verb: string, resource: string, subresource?: string) =>
  sandbox.requests().filter(({ objectRef = {}, responseStatus, requestURI, ...event }) => {
    const isSuch = event.verb === verb && objectRef.resource === resource && objectRef.subresource === subresource;
    return isSuch && responseStatus.code < 300 && !requestURI.includes('dryRun');
  });
const userOf = ({ impersonatedUser, user }: Json): string => (impersonatedUser ?? user).username;
const podOf = ({ namespace, name }: Json): string => `${namespace}/${name}`;

/** Every pod that draingate removed and every Node that anybody did, each with its user, as the API server tells it. */
function witnessed(): string[] {
  const pods = (action: string, events: Json[]) =>
    events
      .filter((event) => userOf(event) === serviceAccountUser)
      .map(({ objectRef }) => `${action} ${podOf(objectRef)} for ${responsibleFor(objectRef.name)}`);
  return [
    // The next coordinator may evict a pod again that its watch does not yet show as terminating.
    ...new Set(pods('Evicted', succeeded('create', 'pods', 'eviction'))),
    ...pods('Deleted', succeeded('delete', 'pods')),
    ...succeeded('delete', 'nodes').map((event) => `Removed ${event.objectRef.name} for ${userOf(event)}`),
  ].sort();
}

/** The same from the trail. A user's drain and the delete that follows it list the pods of one attempt. */
function claimed(rows: Json[]): string[] {
  const pods = rows.flatMap(({ user, attempt, pods = [] }) =>
    pods
      .filter(({ action }: Json) => action !== 'Undrained')
      .map((pod: Json) => `${attempt} ${pod.action} ${podOf(pod)} for ${user}`),
  );
  const removals = rows.filter(({ action, ending }) => action === 'Remove' && ending === 'Removed');
  return [
    ...[...new Set(pods)].map((line) => line.replace(/^\S+ /, '')),
    ...removals.map(({ object, user, endedBy }) => `Removed ${object.name} for ${endedBy?.user ?? user}`),
  ].sort();
}

test('every eviction and removal is in the trail once, under the right user, and the log says the same', async () => {
  let acts = 0;
  const restarts = async () => {
    const chance = new Chance(SEED, 'restarts');
    for (const after of [chance.between(2, 5), chance.between(8, 12)]) {
      await until(`${after} acts`, () => acts >= after, { timeout: 60_000 });
      const old = await leader();
      await sandbox.replicas.start();
      await old.stop();
    }
  };
  await Promise.all([restarts(), ...Array.from({ length: TEAMS }, (_, team) => play(team, () => acts++))]);

  for (const kind of ['Evicted', 'Deleted', 'Removed']) expect(witnessed().join()).toContain(kind);
  await expect
    .poll(async () => claimed(await audit('--all')), { interval: 1000, timeout: 45_000 })
    .toEqual(witnessed());
  const rows = await agreed();
  expect(claimed(rows)).toEqual(witnessed());
  expect(rows.filter(({ action }) => action === 'Gap')).toEqual([]);
}, 240_000);

test('replicas that are killed leave a marked gap at worst', async () => {
  const scene = await sandbox.scene();
  const [node] = await scene.nodes(1);
  await recorded('the node', ({ nodes }) => nodes?.some((each: string) => each.startsWith(`${node} `)));
  const killed = sandbox.replicas.running;
  await goes('nina', node);
  const time = new Date().toISOString();
  await sandbox.replicas.stopAll('SIGKILL');
  await sandbox.replicas.releaseLease();
  await sandbox.replicas.start();

  for (const { podName } of killed) {
    const gap = await recorded(
      'the gap',
      ({ reasons, object }) => reasons[0] === 'ReplicaLost' && object.name === podName,
    );
    expect([gap.firstTime <= time, time <= gap.endTime]).toEqual([true, true]);
  }
  // Its own record if the replica had written that, and otherwise the gap's.
  expect(await audit('--all', '--object', node)).toMatchObject([{ ending: 'Removed' }]);
});
