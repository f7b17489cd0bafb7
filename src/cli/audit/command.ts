import { timeOption, nonEmptyOption } from '../shared/arguments.js';
import type { CommonOptions } from '../shared/connection.js';
import { EXIT, Stop } from '../shared/exit.js';
import { type Example, runInCluster, Subcommand } from '../shared/subcommand.js';
import type { Terminal } from '../shared/terminal.js';
import type { AuditOptions } from './run.js';

const EXAMPLES: Example[] = [
  ['Who was blocked in the last day', 'draingate audit --since 24h'],
  [
    'The full record, passes and Audit mode included',
    'kubectl logs -n draingate -l app.kubernetes.io/name=draingate --tail=-1 | draingate audit --log -',
  ],
];

export function auditCommand(terminal: Terminal): Subcommand {
  const parseTime = (text: string): number => timeOption(text, Date.now());
  return new Subcommand('audit', EXAMPLES)
    .summary('report who was blocked from removing what')
    .description(
      "Report who was blocked from removing what, how often, why, and how it ended. The Drains keep each target's latest 20 requesters; a saved log is the full record, and needs no cluster. Dry runs are left out.",
    )
    .option('--log <file...>', 'read saved server logs instead of the Drains; - is stdin')
    .option('--since <time>', 'from a duration ago (24h), a day in UTC (2026-01-31) or an RFC 3339 time', parseTime)
    .option('--until <time>', 'up to such a time', parseTime)
    .option('--user <name>', 'only the requests of this user', nonEmptyOption)
    .addCommonOptions('only objects in this namespace (default: all)')
    .action(async (options: CommonOptions & AuditOptions & { log?: string[] }) => {
      const { since = -Infinity, until = Infinity } = options;
      if (since > until) throw new Stop(EXIT.usage, '--since is later than --until: swap them');
      const { auditDrains, auditLogs } = await import('./run.js');
      if (options.log) return auditLogs(terminal, options.log, options);
      const { listDrains } = await import('../shared/connection.js');
      await runInCluster(options, terminal, async ({ client }) =>
        auditDrains(terminal, await listDrains(client), options),
      );
    });
}
