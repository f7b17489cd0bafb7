import { resolve } from 'node:path';
import { startSandbox, until, type ReplicaOptions, type Sandbox, type SandboxOptions } from '../sandbox/index.js';

const PROFILES = process.env.BENCH_PROFILE && resolve(process.env.BENCH_PROFILE);

/** With BENCH_PROFILE, the server writes NAME.cpuprofile to that directory when it exits. */
export function profiledAs(name: string): ReplicaOptions {
  if (!PROFILES) return {};
  return { nodeFlags: ['--cpu-prof', `--cpu-prof-dir=${PROFILES}`, `--cpu-prof-name=${name}.cpuprofile`] };
}

/** The sandbox would end the server with SIGKILL, after which Node writes no profile. */
async function saveProfile(sandbox: Sandbox): Promise<void> {
  void sandbox.replicas.stopAll('SIGTERM');
  await until('the server to exit and write its profile', () => sandbox.replicas.running.length === 0);
}

/** Measures on a sandbox of its own. A run that fails leaves its profile too. */
export async function withSandbox<T>(
  name: string,
  options: SandboxOptions,
  measure: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await startSandbox({ ...options, replicaOptions: profiledAs(name) });
  try {
    return await measure(sandbox);
  } finally {
    if (PROFILES) await saveProfile(sandbox).catch((error) => console.error(error.message));
    await sandbox.stop();
  }
}
