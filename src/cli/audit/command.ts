import { KINDS, nonEmptyOption, type Kind, parseOneName, timeOption } from '../terminal/arguments.js';
import type { CommonOptions } from '../client/connection.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { type Example, runInCluster, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';
import type { AuditFilter } from './filter.js';

const EXAMPLES: Example[] = [
  ['Who was blocked in the last day, and who overrode what', 'draingate audit --since 24h'],
  ['Everything about one node', 'draingate audit --all --object node/worker-1'],
  ['For a spreadsheet', 'draingate audit --since 90d -o csv'],
  [
    'From the log, which needs no cluster',
    'kubectl logs -n draingate -l app.kubernetes.io/name=draingate --tail=-1 | draingate audit --log -',
  ],
];

function objectOption(text: string): AuditFilter['object'] {
  return text.includes('/') ? parseOneName([text], Object.keys(KINDS) as Kind[]) : { name: nonEmptyOption(text) };
}

export function auditCommand(terminal: Terminal): Subcommand {
  const parseTime = (text: string): number => timeOption(text, Date.now());
  return new Subcommand('audit', EXAMPLES)
    .summary('report refusals, passes and overrides')
    .description(
      'Report who tried to remove what, why it was refused, who overrode that, how it ended, and which pods went. It reads the AuditRecords, or a saved log. Dry runs are left out.',
    )
    .option('--all', 'include the removals that were allowed at once')
    .option('--object <name>', 'only what is about this object or removed this pod: NAME or KIND/NAME', objectOption)
    .option('--log <file...>', 'read saved server logs instead of the cluster; - is stdin')
    .option(
      '--since <time>',
      'from a duration ago (24h, 90d), a day in UTC (2026-01-31) or an RFC 3339 time',
      parseTime,
    )
    .option('--until <time>', 'up to such a time', parseTime)
    .option('--user <name>', 'only the requests of this user', nonEmptyOption)
    .addCommonOptions('only objects in this namespace (default: all)', ['json', 'csv'])
    .action(async (options: CommonOptions & AuditFilter & { log?: string[] }) => {
      const { since = -Infinity, until = Infinity } = options;
      if (since > until) throw new Stop(EXIT.usage, '--since is later than --until: swap them');
      const { report } = await import('./report.js');
      if (options.log) {
        const { readLogs } = await import('./read-logs.js');
        const records = await readLogs(terminal, options.log, options);
        return report(terminal, { source: 'Log', records }, options.output);
      }
      const { readCluster } = await import('./from-cluster.js');
      await runInCluster(options, terminal, async (connection) =>
        report(terminal, { source: 'Drains', records: await readCluster(connection, options) }, options.output),
      );
    });
}
