/** `npm run demo`: draingate at work on a real control plane, as seen through kubectl. */
import { parseArgs } from 'node:util';
import { boundClaim, localDisk } from '../e2e/volume-steps.js';
import { isReady, paths, sleep, startSandbox, until, type Sandbox } from '../sandbox/index.js';
import { installCrds, startPool, v1beta2 } from '../sandbox/machines/index.js';

const STAY_MINUTES = 60;

const say = (text: string) => console.log(`\n# ${text}`);
const quoted = (arg: string) => (/^[\w./=:,-]+$/.test(arg) ? arg : `'${arg}'`);

/** Shows a kubectl command with its output. The demo ends if the command does not go as it tells. */
async function show(sandbox: Sandbox, args: string[], { refused = false } = {}): Promise<void> {
  console.log(`$ kubectl ${args.map(quoted).join(' ')}`);
  const { code, stdout, stderr } = await sandbox.kubectl(args);
  console.log((stdout + stderr).trimEnd());
  if ((code !== 0) !== refused) throw new Error(`That command should have ${refused ? 'been refused' : 'passed'}`);
}

async function deleteANode(sandbox: Sandbox): Promise<void> {
  const shop = await sandbox.scene('shop');
  const node = await shop.node({ name: 'worker-1' });
  await shop.node({ name: 'worker-2' });
  await shop.deployment('web', { node, replicas: 2 });
  await shop.statefulSet('db', { node });
  await shop.budget('db', { maxUnavailable: 0 });
  const pods = ['get', 'pods', '-n', 'shop', '-o', 'custom-columns=POD:.metadata.name,NODE:.spec.nodeName'];

  say('worker-1 runs a shop. The budget of its database allows no disruption.');
  await show(sandbox, pods);

  say('Deleting the node is refused, and that starts a drain.');
  await show(sandbox, ['delete', 'node', node], { refused: true });
  await sandbox.waitForDrain(
    'node-worker-1',
    ({ status }) => status?.blockers?.length === 1 && status.blockers[0].reason === 'DisruptionBudget',
  );

  say('The web pods have moved. The database has not, and the Drain says why.');
  await show(sandbox, pods);
  await show(sandbox, ['get', 'drains']);

  say('Once the budget has room, the drain finishes and the same delete passes.');
  await show(sandbox, ['patch', 'pdb', 'db', '-n', 'shop', '-p', '{"spec":{"maxUnavailable":1}}']);
  await show(sandbox, ['wait', 'drain/node-worker-1', '--for=condition=Drained', '--timeout=60s']);
  await show(sandbox, ['delete', 'node', node]);
}

async function keepAPodReady(sandbox: Sandbox): Promise<void> {
  const login = await sandbox.scene('login');
  const node = await login.node({ name: 'worker-3' });
  await login.node({ name: 'worker-4' });
  await login.deployment('web', { node, startDelay: 2000 });

  const serving = new Map<string, string>();
  const history: string[] = [];
  const stopWatching = await sandbox.api.watch(paths.pod('login'), (type, pod) => {
    const isServing = type !== 'DELETED' && isReady(pod) && !pod.metadata.deletionTimestamp;
    if (isServing) serving.set(pod.metadata.uid, pod.spec.nodeName);
    else serving.delete(pod.metadata.uid);
    const now = [...serving.values()].join(' and ') || 'none';
    if (history.at(-1) !== now) history.push(now);
  });

  say(
    'This service has one pod and no budget, so kubectl drain would take it down. Here its replacement starts first.',
  );
  await show(sandbox, ['delete', 'node', node], { refused: true });
  await show(sandbox, ['wait', `drain/node-${node}`, '--for=condition=Drained', '--timeout=60s']);
  await show(sandbox, ['delete', 'node', node]);
  stopWatching();
  say(`Meanwhile a watch saw its ready pods on: ${history.join(', then ')}.`);
  if (history.includes('none')) throw new Error('The service should have kept a ready pod');
}

async function keepLocalData(sandbox: Sandbox): Promise<void> {
  const ledger = await sandbox.scene('ledger');
  const node = await ledger.node({ name: 'worker-5' });
  await boundClaim(sandbox.api, ledger, 'data', localDisk(node));

  say('worker-5 runs no pod, but its disk has the only copy of a volume.');
  await show(sandbox, ['delete', 'node', node], { refused: true });

  say('Once its owner says that the data may go, the node can too.');
  await show(sandbox, ['annotate', 'pvc', 'data', '-n', 'ledger', 'draingate.io/disposable=true']);
  // For a second, the gate repeats a refusal from memory.
  await sleep(1000);
  await show(sandbox, ['delete', 'node', node]);
}

async function waitForRoom(sandbox: Sandbox): Promise<void> {
  const search = await sandbox.scene('search');
  const small = { resources: { cpu: '2' } };
  const [node] = await search.nodes(1, small);
  await search.deployment('api', { requests: { cpu: '1500m' } });
  const pods = ['get', 'pods', '-n', 'search', '-o', 'custom-columns=STATUS:.status.phase,NODE:.spec.nodeName'];

  say('This service has one pod, no budget and nowhere to go. Its drain waits for room.');
  await show(sandbox, ['delete', 'node', node], { refused: true });
  await sandbox.waitForDrain(`node-${node}`, ({ status }) => status?.blockers?.[0].reason === 'Surging');
  await until('the replacement', async () => (await search.pods()).length === 2);
  await show(sandbox, ['get', 'drain', `node-${node}`, '-o', 'jsonpath={.status.blockers[0].message}']);

  say('The old pod still serves. Its replacement is Pending, which is what wakes an autoscaler.');
  await show(sandbox, pods);

  say('A node is added, and the drain goes on.');
  await search.node(small);
  await show(sandbox, ['wait', `drain/node-${node}`, '--for=condition=Drained', '--timeout=60s']);
  await show(sandbox, ['delete', 'node', node]);
  await show(sandbox, pods);
}

async function scaleDown(sandbox: Sandbox): Promise<void> {
  const pool = await startPool(sandbox, { provider: v1beta2, kind: 'MachineDeployment', name: 'pool' });
  await pool.scene.deployment('api', { node: pool.names[0], stopDelay: 3000 });
  const scale = ['scale', 'machinedeployment', 'workers', '-n', 'pool', '--replicas=2'];

  say('A scale-down waits too. draingate works out which Machine would go, pins it and drains its node.');
  await show(sandbox, scale, { refused: true });
  await show(sandbox, ['wait', 'drain/node-pool-a', '--for=condition=Drained', '--timeout=60s']);
  await show(sandbox, scale);
  await pool.settle(2);
  await show(sandbox, ['get', 'machines', '-n', 'pool', '-o', 'name']);
}

async function refuseByRule(sandbox: Sandbox): Promise<void> {
  const zone = await sandbox.scene('cache');
  const [node] = await zone.nodes(2, { labels: { pool: 'cache' } });
  await sandbox.setPolicy({
    removalRules: [{ name: 'cache', nodeSelector: { matchLabels: { pool: 'cache' } }, minNodes: 2 }],
  });

  say('Removal rules hold empty nodes too. This pool has the rule minNodes: 2.');
  await show(sandbox, ['delete', 'node', node], { refused: true });
  await until('its record', async () =>
    (await sandbox.api.list(paths.records)).some(({ spec }) => spec.object.name === node),
  );

  say('Each refusal has a record, which outlives the Drains and the server.');
  await show(sandbox, ['get', 'auditrecords']);
}

async function showAudit(sandbox: Sandbox): Promise<void> {
  say('draingate audit tells the story of one node.');
  console.log('$ draingate audit --object worker-1');
  console.log((await sandbox.cli('audit', '--object', 'worker-1')).stdout.trimEnd());
}

async function stay(sandbox: Sandbox): Promise<void> {
  say(`The cluster stays up for ${STAY_MINUTES} minutes, or until Ctrl-C. In another terminal:`);
  console.log(`export KUBECONFIG=${quoted(sandbox.kubeconfig)} PATH="${sandbox.bin}:$PATH"`);
  console.log('kubectl get nodes,drains\nnode dist/main.js plan node/worker-2');
  await sleep(STAY_MINUTES * 60_000);
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { stay: { type: 'boolean' } } });
  console.log('# Starting etcd, an API server, its controllers and draingate. Kubelets and Machines are simulated.');
  const sandbox = await startSandbox({ replicas: 0 });
  try {
    await installCrds(sandbox.api, v1beta2);
    await sandbox.replicas.start();
    await deleteANode(sandbox);
    await keepAPodReady(sandbox);
    await waitForRoom(sandbox);
    await keepLocalData(sandbox);
    await scaleDown(sandbox);
    await refuseByRule(sandbox);
    await showAudit(sandbox);
    if (values.stay) await stay(sandbox);
  } finally {
    await sandbox.stop();
  }
}

await main().catch((error) => {
  console.error(`demo: ${error.message}`);
  process.exitCode = 1;
});
