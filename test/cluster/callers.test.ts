import { expect, test } from 'vitest';
import { deleteNodeReview } from '../reviews.js';
import { NAMESPACE } from './installation.js';
import { get, list } from './programs.js';
import { expectNodesAsFound, useCluster } from './use-cluster.js';
import { IDLE, newNamespace, running, runPod, startOn, workload } from './workloads.js';

const { image, workers } = useCluster();
const [node] = workers;

const PATHS = ['/validate', '/rules', '/observe', '/overrides'];
/** For the Node.js in draingate's image, since busybox speaks too little TLS. It prints the status for each path. */
const POST = `
  const [host, body, ...paths] = process.argv.slice(1);
  const options = { host, method: 'POST', headers: { 'content-type': 'application/json' }, rejectUnauthorized: false };
  for (const path of paths)
    https.request({ ...options, path }, (response) => console.log(path, response.resume().statusCode)).end(body);`;

test('a review from a pod with no credentials gets 401, and nothing happens', async () => {
  const namespace = await newNamespace();
  await startOn(node, workload('Deployment', namespace, 'idle', running(IDLE)));
  const { metadata, spec } = await get('node', node);
  const review = deleteNodeReview({ metadata, spec }, { userInfo: { username: 'a-stranger' } });
  const { clusterIP } = (await get('service', 'draingate', '--namespace', NAMESPACE)).spec;
  const command = ['node', '-e', POST, clusterIP, JSON.stringify(review), ...PATHS];

  const log = await runPod(namespace, { ...running('', { image, command }), nodeName: workers[1] });
  expect(log.trim().split('\n').sort()).toEqual(PATHS.map((path) => `${path} 401`).sort());
  expect(await list('drains')).toEqual([]);
  expect(JSON.stringify(await list('auditrecords'))).not.toContain('a-stranger');
  await expectNodesAsFound();
});
