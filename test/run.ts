// `npm test [-- --all | arguments of vitest]`. The tests on the control plane mostly wait, so the others run meanwhile.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setPriority } from 'node:os';
import { installTools } from './sandbox/installer.js';
import { openSearchTools } from './sandbox/opensearch-home.js';

const BELOW_NORMAL = 5;
/** With these, a slow machine takes longer than CI allows. */
const ONLY_WITH_ALL = ['install/package', 'install/helm', 'server/availability', 'drainers/node/scheduler'];

async function vitest(args: string[], priority?: number): Promise<boolean> {
  const child = spawn(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args], { stdio: 'inherit' });
  if (priority) setPriority(child.pid!, priority);
  const [code] = await once(child, 'exit');
  return code === 0;
}

const args = process.argv.slice(2);
const all = args.join() === '--all';
if (args.length > 0 && !all) {
  process.exitCode = (await vitest(args)) ? 0 : 1;
} else {
  // OpenSearch is needed last and takes longest to fetch. If this fails, its tests try again and say why.
  installTools(openSearchTools, { progress: () => {} }).catch(() => {});
  const leftOut = all ? [] : ONLY_WITH_ALL;
  // Two reporters cannot both redraw one terminal.
  const [unit, e2e] = await Promise.all([
    vitest(['--project=unit', '--maxWorkers=1', '--reporter=dot'], BELOW_NORMAL),
    vitest(['--project=e2e', ...leftOut.map((file) => `--exclude=test/e2e/${file}.test.ts`)]),
  ]);
  console.log(`unit: ${unit ? 'passed' : 'FAILED'}; e2e: ${e2e ? 'passed' : 'FAILED'}`);
  if (!all) console.log(`"npm test -- --all" also runs ${leftOut.join(', ')}`);
  process.exitCode = unit && e2e ? 0 : 1;
}
