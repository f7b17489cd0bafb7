/** Decides which of several replicas coordinates, and which of them gives the verdicts. */
import { paths, until, type Replica, type Sandbox } from '../sandbox/index.js';

export const isLeader = async (replica: Replica) => /^draingate_leader 1$/m.test(await replica.metrics());

export async function becomesLeader(replica: Replica): Promise<void> {
  await until(`${replica.podName} to coordinate`, () => isLeader(replica));
}

/** From now on the API server sends every review to this replica. */
export async function sendReviewsTo(sandbox: Sandbox, replica: Replica): Promise<void> {
  const probe = await (await sandbox.scene()).node();
  sandbox.service.endpoints.clear();
  sandbox.service.endpoints.add(replica);
  sandbox.service.dropConnections();
  await until(`${replica.podName} to get a review`, async () => {
    await sandbox.api.delete(paths.node(probe), { dryRun: ['All'] });
    return replica.audit().some((line) => JSON.stringify(line).includes(`"${probe}"`));
  });
}
