// `npm run test:matrix [kubernetes/node…]` runs every test on the pairs that `npm test` on Node 20 leaves out.
import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { installTools, nodeTools } from './sandbox/index.js';

const pairs = process.argv.length > 2 ? process.argv.slice(2) : ['1.30/24', '1.30/20', '1.34/24'];
const failed = [];
for (const pair of pairs) {
  const [, kubernetes, node] = /^(1\.\d+)\/(\d+)$/.exec(pair) ?? [];
  if (!node) throw new Error(`"${pair}" is not a pair such as 1.30/24`);
  const bin = await installTools(nodeTools(Number(node)));
  console.log(`Kubernetes ${kubernetes} on Node ${node}`);
  const env = { ...process.env, DRAINGATE_KUBERNETES: kubernetes, PATH: `${bin}${delimiter}${process.env.PATH}` };
  const { status } = spawnSync(join(bin, 'node'), ['--import', 'tsx', 'test/run.ts'], {
    env,
    stdio: 'inherit',
  });
  if (status !== 0) failed.push(pair);
}
console.log(failed.length > 0 ? `Failed: ${failed.join(', ')}` : `Passed: ${pairs.join(', ')}`);
process.exitCode = failed.length > 0 ? 1 : 0;
