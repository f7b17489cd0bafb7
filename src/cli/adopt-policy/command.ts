// The chart's hook for the changes to the DrainPolicy that Helm cannot make in place. See policy-hook.yaml.
import type { CommonOptions } from '../client/connection.js';
import { runInCluster, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';
import type { DrainPolicy } from '../../api/policy.js';

export function adoptPolicyCommand(terminal: Terminal): Subcommand {
  return new Subcommand('adopt-policy', [])
    .description('Write the DrainPolicy as the chart renders it. Only the chart runs this.')
    .argument('<policy>', 'JSON, in base64')
    .addCommonOptions()
    .action(async (encoded: string, options: CommonOptions) => {
      const policy = JSON.parse(Buffer.from(encoded, 'base64').toString()) as DrainPolicy;
      const { adoptPolicy } = await import('./run.js');
      await runInCluster(options, terminal, ({ client }) => adoptPolicy(client, policy));
    });
}
