// `npm run test:cluster` checks that the cluster is a throwaway one, runs this folder's tests on it, and cleans it up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { scratchDirectory } from '../sandbox/index.js';
import { cleanUpRun, inventory } from './cleanup.js';
import { IMAGE } from './installation.js';
import { refuseUsedCluster, workersAmong } from './preflight.js';
import { helm, kubectl, list, outputOf } from './programs.js';
import { SETTINGS_FILE, type Settings } from './settings.js';

/** The commit of release 0.2.0. */
const PREVIOUS_RELEASE = '7fc794f';

type Flags = Pick<Settings, 'image' | 'previousImage' | 'workloadImage' | 'rebootCommand'>;

function imageName(text: string): string {
  if (IMAGE.test(text)) return text;
  throw new InvalidArgumentError('Write it as NAME:TAG or NAME@DIGEST.');
}

/** Copies the current context, so that `kubectl config use-context` in another shell cannot move the run elsewhere. */
async function pinKubeconfig(directory: string): Promise<void> {
  if (!process.env.KUBECONFIG) throw new Error('set KUBECONFIG to a throwaway cluster: ~/.kube/config is never used');
  const file = join(directory, 'kubeconfig');
  writeFileSync(file, await kubectl('config', 'view', '--minify', '--flatten'), { mode: 0o600 });
  process.env.KUBECONFIG = file;
  // Helm would prefer these to the kubeconfig.
  for (const name of Object.keys(process.env)) if (name.startsWith('HELM_KUBE')) delete process.env[name];
}

async function unpackPreviousChart(directory: string): Promise<string> {
  const archive = join(directory, 'chart.tar');
  await outputOf('git', ['archive', '--output', archive, PREVIOUS_RELEASE, 'manifests/chart']);
  await outputOf('tar', ['-xf', archive, '-C', directory]);
  return join(directory, 'manifests/chart');
}

async function testsPass(filters: string[]): Promise<boolean> {
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--config=test/cluster/vitest.config.ts', ...filters];
  const child = spawn(process.execPath, args, { stdio: 'inherit' });
  // A signal ends the tests, and this process stays to clean up.
  const stop = () => child.kill();
  process.on('SIGINT', stop).on('SIGTERM', stop);
  const [code] = await once(child, 'exit');
  return code === 0;
}

async function testCluster(filters: string[], flags: Flags): Promise<void> {
  const directory = scratchDirectory().path;
  await pinKubeconfig(directory);
  await refuseUsedCluster();
  const nodes = await list('nodes');
  const workers = workersAmong(nodes);
  await helm('version');
  const settings: Settings = { ...flags, previousChart: await unpackPreviousChart(directory), nodes, workers };
  writeFileSync((process.env[SETTINGS_FILE] = join(directory, 'settings.json')), JSON.stringify(settings));
  const before = await inventory();

  const passed = await testsPass(filters);

  console.log('Cleaning up.');
  await cleanUpRun();
  const after = await inventory();
  const changes = [
    ...before.filter((line) => !after.includes(line)).map((line) => `- ${line}`),
    ...after.filter((line) => !before.includes(line)).map((line) => `+ ${line}`),
  ];
  if (changes.length > 0) throw new Error(`the cluster is not as it was found:\n${changes.join('\n')}`);
  console.log(`The tests ${passed ? 'passed' : 'FAILED'}, and the cluster is as it was found.`);
  process.exitCode = passed ? 0 : 1;
}

const command = new Command('npm run test:cluster --')
  .description(
    'Tests draingate on the throwaway cluster that KUBECONFIG names. Every node must be able to run the images.',
  )
  .argument('[file...]', 'only the files of test/cluster with these words in their names')
  .requiredOption('--image <name>', "this checkout's image", imageName)
  .requiredOption('--previous-image <name>', 'the image of release 0.2.0', imageName)
  .requiredOption('--workload-image <name>', 'an image with busybox, such as busybox:1.37', imageName)
  .option(
    '--reboot-command <command>',
    'lets the rolls reboot each node by running this there, such as "systemctl reboot"',
  )
  .action(testCluster);
await command.parseAsync().catch((error) => command.error(`error: ${error.message}`));
