import { describe, expect, test } from 'vitest';
import { commandFirst, createProgram } from '../../../src/cli/program.js';
import { timeOption, parseNames } from '../../../src/cli/terminal/arguments.js';
import { screen } from './fixtures.js';

describe('the command line', () => {
  test.each([
    ['a', ['Node/a']],
    ['node/a no/b', ['Node/a', 'Node/b']],
    ['Nodes a b', ['Node/a', 'Node/b']],
    ['node/node', ['Node/node']],
    ['node.example.com', ['Node/node.example.com']],
    ['a machine/b', ['Node/a', 'Machine/b']],
  ])('"%s" names %j', (line, expected) => {
    const names = parseNames(line.split(' '), ['Node', 'Machine']);
    expect(names.map(({ kind, name }) => `${kind}/${name}`)).toEqual(expected);
  });

  test('a group after the kind narrows the search', () => {
    expect(parseNames(['machines.machine.openshift.io/a'], ['Machine'])[0].groups).toEqual(['machine.openshift.io']);
  });

  test("kubectl's flags may come before the command, and take an equals sign", () => {
    expect(commandFirst(['--context', 'p', '-o=json', 'drain', 'a'])).toEqual([
      'drain',
      '--context',
      'p',
      '-ojson',
      'a',
    ]);
  });

  test('--since takes a duration ago, a day, or a time with its zone', () => {
    expect(timeOption('90s', 100_000)).toBe(10_000);
    expect(timeOption('1970-01-02', 0)).toBe(86_400_000);
    expect(timeOption('1970-01-01T02:00:00+01:00', 0)).toBe(3_600_000);
    for (const bad of ['1970-01-01T02:00:00', '5', '2026-13-01']) expect(() => timeOption(bad, 0)).toThrow('24h');
  });

  const program = createProgram(screen().terminal);
  const listed = program.createHelp().visibleCommands(program);
  const commands = program.commands.filter((command) => listed.includes(command));
  test.each(commands.map((command) => [command.name(), command.examples]))(
    'the examples of %s parse',
    async (name, examples) => {
      expect(examples).not.toEqual([]);
      for (const [, line] of examples) {
        const program = createProgram(screen().terminal);
        let ran;
        program.commands.forEach((command) => command.action(() => void (ran = command.name())));
        await program.parseAsync(line.split(/(?:^|\| )draingate /)[1].match(/"[^"]*"|\S+/g), { from: 'user' });
        expect(ran).toBe(name);
      }
    },
  );
});
