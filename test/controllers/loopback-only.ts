import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';

/**
 * Cluster API's webhook server listens on every address, and has no flag to say otherwise. So this runs the script
 * again in a network namespace that has nothing but loopback, and returns only there.
 */
export function continueWithLoopbackOnly(): void {
  if (process.env.DRAINGATE_IN_NAMESPACE) {
    if (Object.keys(networkInterfaces()).join() === 'lo') return;
    throw new Error('DRAINGATE_IN_NAMESPACE is set, but there are other network interfaces than loopback');
  }
  const script = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status, error } = spawnSync(
    'unshare',
    [
      '--net',
      '--map-root-user',
      'sh',
      '-c',
      'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
      'sh',
      ...script,
    ],
    { stdio: 'inherit', env: { ...process.env, DRAINGATE_IN_NAMESPACE: '1' } },
  );
  if (error) console.error(`This needs unshare and ip, to keep every port on loopback: ${error.message}`);
  process.exit(status ?? 1);
}
