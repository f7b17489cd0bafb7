import { randomUUID } from 'node:crypto';
import { expect, vi } from 'vitest';
import { auditResult } from '../../src/cli/terminal/results.js';
import { paths, sleep, until, type Json, type Sandbox } from '../sandbox/index.js';
import { setBootId, withHeartbeats } from '../upgrade/commands.js';

/** What people do under their own names, and what an auditor reads of it. */
export function auditSteps(sandbox: Sandbox) {
  const steps = {
    as: (user: string) => sandbox.api.as(user, ['system:masters']),
    cliAs: (user: string, command: string, ...args: string[]) =>
      sandbox.cli(command, '--kubeconfig', sandbox.userKubeconfig(user, ['system:masters']), args),
    goes: (user: string, node: string) =>
      until(`${node} to go`, async () => (await steps.as(user).delete(paths.node(node))).status === 200),
    breakGlass: (user: string, node: string) =>
      steps.as(user).patch(paths.node(node), { metadata: { annotations: { 'draingate.io/bypass': 'fire' } } }),
    /** Rolls one node, which keeps rebooting for as long as it is drained. */
    async rolls(user: string, node: string, ...flags: string[]): Promise<void> {
      await setBootId(sandbox, node, randomUUID());
      const selector = `kubernetes.io/hostname=${node}`;
      const rolling = steps.cliAs(user, 'roll', '-l', selector, '--reboot', ...flags, '--', 'true');
      const reboots = async () => {
        while (!(await Promise.race([rolling, sleep(500)])))
          if ((await sandbox.api.find(paths.drain(`node-${node}`)))?.status?.phase === 'Drained')
            await setBootId(sandbox, node, randomUUID());
      };
      const [{ code, stderr }] = await Promise.all([withHeartbeats(sandbox, [node], rolling), reboots()]);
      expect(code, stderr).toBe(0);
    },

    stored: async (): Promise<Json[]> => (await sandbox.api.list(paths.records)).map(({ spec }) => spec),
    /** Returns the first record that passes the test. */
    recorded: (what: string, test: (spec: Json) => unknown): Promise<Json> =>
      until(`a record of ${what}`, async () => (await steps.stored()).find(test), { interval: 500, timeout: 90_000 }),

    async audit(...flags: Json[]): Promise<Json[]> {
      const { code, stdout, stderr } = await sandbox.cli('audit', '-o', 'json', ...flags);
      expect(code, stderr).toBe(0);
      return auditResult.parse(JSON.parse(stdout)).records;
    },
    /** From the logs of all replicas so far, saved twice. */
    auditOfLog(...flags: string[]): Promise<Json[]> {
      const log = sandbox.replicas.all.map(({ stdout }) => stdout.slice(0, stdout.lastIndexOf('\n') + 1)).join('');
      return steps.audit('--log', '-', ...flags, { input: log + log });
    },
    /** The rows from the cluster, once the log gives the same. */
    async agreed(...flags: string[]): Promise<Json[]> {
      let rows: Json[] = [];
      await vi.waitFor(
        async () => {
          rows = await steps.audit('--all', ...flags);
          expect(await steps.auditOfLog('--all', ...flags)).toEqual(rows);
        },
        { timeout: 45_000, interval: 1000 },
      );
      return rows;
    },
  };
  return steps;
}
