// Writes docs/reference.md from the schemas and the commands: `npm run reference`.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Command, Option } from 'commander';
import { format, resolveConfig } from 'prettier';
import { z } from 'zod';
import { BLOCKER_REASONS } from '../../src/api/blocker.js';
import { type OpenApiSchema, schemasWith } from '../../src/api/crds.js';
import { BACKEND_FIELDS } from '../../src/drainers/statefulset/backends.js';
import { KINDS } from '../../src/cli/terminal/arguments.js';
import { EXIT_MEANINGS } from '../../src/cli/terminal/exit.js';
import { createProgram } from '../../src/cli/program.js';
import * as results from '../../src/cli/terminal/results.js';
import type { Subcommand } from '../../src/cli/terminal/subcommand.js';
import { Terminal } from '../../src/cli/terminal/terminal.js';

const SCHEMAS = schemasWith(BACKEND_FIELDS);

export const referenceFile = fileURLToPath(new URL('../../docs/reference.md', import.meta.url));

const code = (text: string) => `\`${text}\``;

/** Keeps Markdown from reading a description's brackets, bars and stars, outside its code spans. */
const prose = (text: string) =>
  text.replace(/`[^`]*`|[<*_]/g, (match) => (match.length > 1 ? match : `\\${match}`)).replaceAll('|', '\\|');

const table = (head: string[], rows: string[][]) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

type Schema = OpenApiSchema & { format?: string; 'x-kubernetes-validations'?: { rule: string }[] };

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.items) return schema.items.properties ? 'list' : `list of ${typeOf(schema.items)}`;
  if (schema.format === 'date-time') return 'time';
  if (schema['x-kubernetes-validations']?.some(({ rule }) => rule.includes('duration(self)'))) return 'duration';
  if (schema.type === 'object' && !schema.properties) return 'map';
  return schema.type ?? 'integer or string';
}

/** `shared` names the fields that are described once, elsewhere. */
function fieldRows(schema: Schema, shared: Record<string, string>, prefix = ''): string[][] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const path = `${prefix}${name}`;
    const elsewhere = shared[name];
    const type = (elsewhere ?? typeOf(field)) + (schema.required?.includes(name) ? ', required' : '');
    const row = [code(path), type, prose(field.description ?? '')];
    return [row, ...(elsewhere ? [] : fieldRows(field.items ?? field, shared, `${path}${field.items ? '[]' : ''}.`))];
  });
}

const fields = (schema: Schema, shared = {}) => table(['Field', 'Type', 'Meaning'], fieldRows(schema, shared));
const output = (schema: z.ZodType, shared = {}) =>
  fields(z.toJSONSchema(schema) as Schema, shared).replaceAll(', required |', ', always |');

const section = (kind: string, schema: Schema, shared = {}) =>
  `## ${kind}\n\n\`draingate.io/v1\`, cluster-scoped. ${schema.description}\n\n${fields(schema, shared)}`;

const COMMON = ['--namespace', '--output', '--kubeconfig', '--context', '--as', '--as-group'];

function flags(command: Command, options: readonly Option[]): string {
  const help = command.createHelp();
  return table(
    ['Flag', 'Meaning'],
    options.map((option) => [code(option.flags), prose(help.optionDescription(option))]),
  );
}

function commandSection(command: Command, common: readonly Option[]): string {
  const isCommon = ({ flags, description, argChoices }: Option) =>
    common.some(
      (one) => one.flags === flags && one.description === description && `${one.argChoices}` === `${argChoices}`,
    );
  const examples = (command as Subcommand).examples.map(([purpose, line]) => `# ${purpose}\n${line}`).join('\n\n');
  const own = command.options.filter((option) => !isCommon(option));
  return [
    `### ${command.name()}`,
    `${code(`draingate ${command.name()} ${command.usage()}`)}`,
    prose(command.description()),
    ...command.registeredArguments.map((argument) => `${code(argument.name())}: ${prose(argument.description)}.`),
    own.length > 0 && flags(command, own),
    examples && `\`\`\`sh\n${examples}\n\`\`\``,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export async function renderReference(): Promise<string> {
  const program = createProgram(new Terminal(process.stdout, process.stderr, {}));
  const shown = program.createHelp().visibleCommands(program);
  const commands = program.commands.filter((command) => shown.includes(command));
  const common = commands[0].options.filter(({ long }) => COMMON.includes(long!));
  const kinds = Object.entries(KINDS).map(([kind, { plural, short, groups }]) => [
    [...new Set([kind.toLowerCase(), plural, short])].map(code).join(', '),
    groups.map((group) => (group ? code(group) : 'core')).join(', '),
  ]);
  const selector = 'label selector';
  const ownChoices = '`timeout`, `onTimeout`, `noRoom` and `now`, as in the spec';
  const drain = SCHEMAS.Drain;
  const policy = SCHEMAS.DrainPolicy;
  const inOutput = {
    drains: 'list of [drains](#a-drain)',
    pauses: 'as for [pause](#pause-and-resume)',
    rolls: 'as for [roll](#the-result-of-a-roll)',
    target: 'as in [Drain](#drain)',
    blockers: 'as in [Drain](#drain)',
    requests: 'as in [Drain](#drain)',
  };
  const text = `<!-- Generated from the schemas and commands by \`npm run reference\`. -->

# Reference

[Commands](#commands) · [Exit codes](#exit-codes) · [JSON output](#json-output) · [DrainPolicy](#drainpolicy) · [Drain](#drain) · [DrainPause](#drainpause) · [AuditRecord](#auditrecord) · [Roll](#roll-1) · [MaintenancePlan](#maintenanceplan)

## Commands

Each also runs as \`kubectl draingate\`. All but \`serve\` act with your own credentials, found as kubectl finds them: \`--kubeconfig\`, the files in \`KUBECONFIG\`, \`~/.kube/config\`, and in a pod its service account. Login plugins, \`HTTPS_PROXY\` and \`NO_PROXY\` work as they do there. Results go to stdout, progress and errors to stderr. On a terminal the progress is redrawn in place and coloured, unless \`NO_COLOR\` is set. Durations are written as in Go, \`90s\` or \`1h30m\`, and may begin with days: \`2d12h\`.

${flags(commands[0], common)}

Where two groups have an object of one kind and name, add the group: \`machines.machine.openshift.io/NAME\`.

${table(['Kind', 'Groups'], kinds)}

${commands.map((command) => commandSection(command, common)).join('\n\n')}

## Exit codes

${table(['Code', 'Meaning'], Object.entries(EXIT_MEANINGS))}

\`status\` and \`audit\` exit with 0 whatever they report. \`drain\` exits with 0 for every outcome of a Drained target, \`TimedOut\` and \`Forced\` included.

## JSON output

With \`-o json\` a command prints one JSON object on stdout. It does so with exit codes 0, 3 and 4, and with 130 once it has begun to change something. Fields may be added; none is renamed, retyped or removed. A field that is not marked "always" is left out when it has no value. Times are RFC 3339.

### status, drain and cancel

${output(results.drainsResult, inOutput)}

### pause and resume

${output(results.pausesResult)}

### delete and scale

${output(results.requestResult, inOutput)}

With several names or a selector, \`delete\` prints this instead, with exit code 1 too. The exit code is the first of 130, 1, 3 and 4 that any object has.

${output(results.deletionsResult, inOutput)}

### The result of a roll

${output(results.rollResult)}

### A drain

${output(results.drainView, inOutput)}

### The plan

${output(results.planResult, inOutput)}

### The audit report

${output(results.auditResult)}

### The steps of uninstall

${output(results.uninstallResult)}

## DrainPolicy

\`draingate.io/v1\`, cluster-scoped, named \`default\`. ${policy.description} A ${selector} has Kubernetes' \`matchLabels\` and \`matchExpressions\`.

${fields(policy, { selector, nodeSelector: selector, conditions: 'list of conditions' })}

## Drain

\`draingate.io/v1\`, cluster-scoped. ${drain.description}

${fields(drain, {
  conditions: 'list of conditions',
  endpoint: 'as in `statefulSets` of the policy',
  exclusion: 'as `backend.opensearch`',
  lastRequest: 'as `spec.request`',
  choices: ownChoices,
  observedChoices: ownChoices,
  ignoredSpec: ownChoices,
})}

The reasons of blockers, in the order in which they are listed: ${BLOCKER_REASONS.map(code).join(', ')}.

${section('DrainPause', SCHEMAS.DrainPause, { nodeSelector: selector })}

${section('AuditRecord', SCHEMAS.AuditRecord)}

${section('Roll', SCHEMAS.Roll)}

${section('MaintenancePlan', SCHEMAS.MaintenancePlan, { nodeSelector: selector, conditions: 'list of conditions' })}

${section('LeavingSet', SCHEMAS.LeavingSet)}

${section('ReservationSet', SCHEMAS.ReservationSet)}
`;
  return format(text, { ...(await resolveConfig(referenceFile)), parser: 'markdown' });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(referenceFile, await renderReference());
