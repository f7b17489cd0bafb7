import { expect, test } from 'vitest';
import { NAMESPACE, ownPods, settled, tryDelete } from './installation.js';
import { draingate, get, waitFor } from './programs.js';
import { useCluster } from './use-cluster.js';

useCluster();

/** The Lease's holder is named after its pod. */
const coordinator = () =>
  waitFor('a coordinator', async () => {
    const { holderIdentity } = (await get('lease', 'draingate', '--namespace', NAMESPACE)).spec;
    return (await ownPods()).find(({ metadata }) => holderIdentity?.startsWith(metadata.name));
  });

/** Asks the gate about a node for as long as the work takes. Returns the replies that were no verdict. */
async function unansweredDuring(work: Promise<unknown>, node: string): Promise<string[]> {
  let isDone = false;
  const finished = work.finally(() => (isDone = true));
  const unanswered: string[] = [];
  const asking = waitFor('the drain to end', async () => {
    const { code, stderr } = await tryDelete(node);
    if (code !== 0 && !stderr.includes('denied the request')) unanswered.push(stderr);
    return isDone;
  });
  await Promise.all([finished, asking]);
  return unanswered;
}

test("it drains the coordinator's node and then the other replica's, and answers throughout", async () => {
  const leader = await coordinator();
  const nodes = new Set([leader, ...(await settled())].map(({ spec }) => spec.nodeName));
  for (const node of nodes) {
    expect(await unansweredDuring(draingate('drain', node), node)).toEqual([]);
    expect((await settled()).map(({ spec }) => spec.nodeName)).not.toContain(node);
    expect(await tryDelete(node)).toMatchObject({ code: 0 });
    await draingate('cancel', node);
  }
});
