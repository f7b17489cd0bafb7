import type { CommonOptions } from '../client/connection.js';
import { type Example, maxWaitOption, reasonOption, runInCluster, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';
import type { UninstallOptions } from './run.js';

const EXAMPLES: Example[] = [
  ['See what it would do', 'draingate uninstall'],
  ['Do it', 'draingate uninstall --yes'],
  ['Leave not even the audit trail', 'draingate uninstall --yes --purge'],
];

export function uninstallCommand(terminal: Terminal): Subcommand {
  return new Subcommand('uninstall', EXAMPLES)
    .summary('undo every drain and remove draingate')
    .description(
      'Abort the rolls, remove the webhook, stop the server, undo every cordon, label, pin, exclusion and surge, and remove the rest but the audit trail. It works with the server dead. If something cannot be undone, its Drain and the installation stay, and a second run goes on from there.',
    )
    .option('--yes', 'do it; without this it only says what it would do')
    .option('--keep-installation', 'leave what the manifests installed, apart from the webhook, to Helm or GitOps')
    .option('--purge', 'delete the audit trail too; it otherwise stays, with its CRD')
    .addOption(maxWaitOption('how long to wait for nodes and members that are being patched or removed').default('2m'))
    .addOption(reasonOption('why, for the audit trail and an Event in the namespace default'))
    .addCommonOptions("draingate's namespace (default: found from the webhook)")
    .action(async (options: CommonOptions & UninstallOptions) => {
      const { uninstall } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => uninstall(connection, options));
    });
}
