import { afterAll, beforeAll, beforeEach } from 'vitest';
import { startOnSharedPlane, type Sandbox, type SandboxOptions } from './sandbox.js';

/**
 * One sandbox for the file or suite that calls this, with no object and no replica of an earlier one. A failed test
 * prints the end of the replicas' logs.
 */
export function useSandbox(options: SandboxOptions = {}): Sandbox {
  let sandbox: Sandbox | undefined;
  beforeAll(async () => {
    sandbox = await startOnSharedPlane(options);
  });
  afterAll(() => sandbox?.stop());
  beforeEach(({ onTestFailed, task }) => {
    onTestFailed(() => void process.stderr.write(`\nLogs after "${task.name}":\n${sandbox?.replicas.tail(12)}\n`));
  });

  return new Proxy({} as Sandbox, {
    get(_target, key: keyof Sandbox) {
      if (!sandbox) throw new Error('The sandbox starts in beforeAll: use it inside a test or a later hook');
      const value = sandbox[key];
      return typeof value === 'function' ? value.bind(sandbox) : value;
    },
  });
}
