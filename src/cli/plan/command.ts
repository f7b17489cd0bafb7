import { InvalidArgumentError } from 'commander';
import { parseSelection } from '../terminal/arguments.js';
import { EXIT, Stop } from '../terminal/exit.js';
import {
  type Example,
  noRoomOption,
  runInCluster,
  selectorOption,
  type SelectorOptions,
  Subcommand,
} from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';
import type { GroupBy } from './groups.js';
import type { PlanOptions } from './planner.js';

const EXAMPLES: Example[] = [
  ['See what draining a node would take', 'draingate plan worker-1'],
  ['Tell each team what would block the next upgrade', 'draingate plan --all --group-by label:team'],
  ['See whether the rest of the cluster could hold a pool', 'draingate plan -l pool=blue --together'],
];

function groupByOption(text: string): GroupBy {
  if (/^(namespaces?|ns)$/.test(text)) return {};
  const [, label] = /^label:((?:[-.a-z0-9]+\/)?[-.\w]+)$/.exec(text) ?? [];
  if (label) return { label };
  throw new InvalidArgumentError('Write namespace, or label:KEY, such as label:team.');
}

export function planCommand(terminal: Terminal): Subcommand {
  return new Subcommand('plan', EXAMPLES)
    .summary('say what a drain would evict, leave and be blocked by')
    .description(
      'Say what a drain would evict, leave and be blocked by, and what harm it would do. It changes nothing, and works before draingate is installed. Warnings do not change the exit code.',
    )
    .argument('[target...]', 'NODE, or KIND/NAME or KIND NAME of a node or machine')
    .addOption(selectorOption())
    .option('--all', "every node; it goes by the budgets' status, and makes no dry-run evictions")
    .option('--together', 'as if all the chosen nodes were removed at once, instead of each alone')
    .option('--group-by <what>', 'namespace, or label:KEY of the pod or else of its namespace', groupByOption)
    .addOption(noRoomOption())
    .addCommonOptions(undefined, ['json', 'csv'])
    .action(async (words: string[], options: SelectorOptions & PlanOptions) => {
      const { all, selector, together } = options;
      if (all && (selector || words.some((word) => !/^(nodes?|no)$/.test(word))))
        throw new Stop(EXIT.usage, '--all takes no names and no selector');
      if (all && together)
        throw new Stop(EXIT.usage, '--all --together would leave no node: choose those that go with -l');
      const selection = all ? undefined : parseSelection(words, ['Node', 'Machine'], selector);
      const { plan } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => plan(connection, selection, options));
    });
}
