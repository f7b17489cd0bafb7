import { fileURLToPath } from 'node:url';
import { deleteNodeReview } from '../reviews.js';
import { Child, freePort, paths, until, type Sandbox } from '../sandbox/index.js';
import { atLeast, atMost, median, metric, requestsSince, type Figure } from './figures.js';
import { postRepeatedly } from './load.js';

const DENIALS = 15_000;
const ROUNDS = 5;

/** The review of a delete that a budget will block for ever. */
export async function blockedDelete(sandbox: Sandbox) {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.replicaSet('web', { replicas: 3 });
  await scene.budget('web', { minAvailable: 3 });
  await scene.node();
  await sandbox.api.delete(paths.node(node));
  await sandbox.waitForDrain(`node-${node}`, (drain) => drain.status?.blockers?.[2]?.reason === 'DisruptionBudget');
  return deleteNodeReview(await sandbox.api.get(paths.node(node)));
}

export async function denials(sandbox: Sandbox): Promise<Figure[]> {
  const [replica] = sandbox.replicas.running;
  const review = await blockedDelete(sandbox);
  const { cert, key } = sandbox.plane.authority.issue('bare');
  const port = await freePort();
  const program = fileURLToPath(new URL('bare-express.ts', import.meta.url));
  const bare = new Child(process.execPath, ['--import', 'tsx', program], {
    env: { CERT: cert, KEY: key, PORT: `${port}` },
  });
  try {
    await until('the bare server', () => bare.stdout.includes('listening'));
    const since = Date.now();
    const rates: number[][] = [[], []];
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [index, each] of [replica, { port, pathFor: async () => '/validate' }].entries()) {
        const seconds = await postRepeatedly(each, review, DENIALS, 16);
        if (round > 0) rates[index].push(DENIALS / seconds);
      }
    }
    const sent = DENIALS * (ROUNDS + 1);
    const { name } = review.request.oldObject.metadata;
    const { username } = review.request.userInfo;
    await sandbox.waitForDrain(`node-${name}`, ({ status }) =>
      status.requests.some((each: { user: string; count: number }) => each.user === username && each.count === sent),
    );
    const logged = replica.audit().filter((line) => line.user === username && line.name === name).length;
    const counted = await metric(replica, 'draingate_verdicts_total{verdict="Denied"');
    if (logged !== sent || counted < sent)
      throw new Error(`Of ${sent} denials, ${logged} logged and ${counted} counted`);
    const calls = requestsSince(sandbox, since).length;
    const [gate, lowerBound] = rates.map(median);
    return [
      atLeast(
        'Repeated denials: draingate / bare Express',
        `${gate.toFixed(0)} / ${lowerBound.toFixed(0)} a second`,
        gate / lowerBound,
        0.85,
      ),
      atMost('API calls for each 100 denials', `${calls} calls of any kind for ${sent}`, (calls / sent) * 100, 1),
    ];
  } finally {
    await bare.kill();
  }
}
