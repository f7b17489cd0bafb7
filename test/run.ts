// `npm test [-- arguments of vitest]`. The tests on the control plane mostly wait, so the others run meanwhile.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setPriority } from 'node:os';
import { installTools } from './sandbox/installer.js';
import { openSearchTools } from './sandbox/opensearch-home.js';

const BELOW_NORMAL = 5;

async function vitest(args: string[], priority?: number): Promise<boolean> {
  const child = spawn(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args], { stdio: 'inherit' });
  if (priority) setPriority(child.pid!, priority);
  const [code] = await once(child, 'exit');
  return code === 0;
}

const args = process.argv.slice(2);
if (args.length > 0) {
  process.exitCode = (await vitest(args)) ? 0 : 1;
} else {
  // OpenSearch is needed last and takes longest to fetch. If this fails, its tests try again and say why.
  installTools(openSearchTools, { progress: () => {} }).catch(() => {});
  // Two reporters cannot both redraw one terminal.
  const [unit, e2e] = await Promise.all([
    vitest(['--project=unit', '--maxWorkers=1', '--reporter=dot'], BELOW_NORMAL),
    vitest(['--project=e2e']),
  ]);
  console.log(`unit: ${unit ? 'passed' : 'FAILED'}; e2e: ${e2e ? 'passed' : 'FAILED'}`);
  process.exitCode = unit && e2e ? 0 : 1;
}
