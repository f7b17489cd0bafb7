import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { screen } from './fixtures.js';

describe('the terminal', () => {
  const hostile = fc.string({ unit: fc.constantFrom('a', '\x1b', '\x9b', '\n', '\r', '\u202e', '\u{e0041}', '"') });

  test('no text can carry a control character into a line or into JSON, and JSON loses nothing', () => {
    const property = fc.property(hostile, (text) => {
      const [lines, json] = [screen(), screen()];
      lines.terminal.print([text, { text, style: 'red' }]);
      json.terminal.json(text);
      expect(lines.stdout.text).toMatch(/^[a" ]*\n[a" ]*\n$/);
      expect(json.stdout.text).toMatch(/^[ -~]*\n$/);
      expect(JSON.parse(json.stdout.text)).toBe(text);
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([
    [{ isTTY: true }, {}, true],
    [{ isTTY: true }, { NO_COLOR: '1' }, false],
    [{ isTTY: true }, { TERM: 'dumb' }, false],
    [{}, {}, false],
  ])('on %j with %j, colour is %s', (traits, env, coloured) => {
    const { terminal, stdout } = screen(traits, env);
    terminal.print([{ text: 'x', style: 'red' }]);
    expect(stdout.text).toBe(coloured ? '\x1b[31mx\x1b[39m\n' : 'x\n');
  });
});

describe('live progress', () => {
  async function live(size, env = { NO_COLOR: '1' }) {
    const parts = screen({ isTTY: true, ...size }, env);
    await parts.terminal.enableLiveDisplay();
    return parts;
  }
  const erasedRows = (text) => text.split('\x1b[2K').length - 1;

  test('fits the screen, and exactly its rows are erased before a result', async () => {
    const { terminal, stderr } = await live({ columns: 30, rows: 6 });
    terminal.draw(['first', ...Array(10).fill('word '.repeat(10))]);
    const rows = stderr.text.split('\n').slice(0, -1);
    expect(rows).toHaveLength(5);
    expect([rows[0], rows[4]]).toEqual(['first', '… 17 more lines']);
    expect(Math.max(...rows.map((row) => row.length))).toBeLessThan(30);
    stderr.text = '';
    terminal.print(['done']);
    // The row that the cursor is on is erased too.
    expect(erasedRows(stderr.text)).toBe(6);
  });

  test('wraps at spaces with a hanging indent, and counts a wide character as two columns', async () => {
    const { terminal, stderr } = await live({ columns: 20 });
    terminal.draw(['  pod shop/db: a budget holds it', '字'.repeat(12)]);
    expect(stderr.text).toBe(`  pod shop/db: a\n    budget holds it\n${'字'.repeat(9)}\n  字字字\n`);
  });

  test('redraws the rows below one that is added', async () => {
    const { terminal, stderr } = await live({});
    terminal.draw(['node a', 'node b']);
    stderr.text = '';
    terminal.draw(['node a', '  a blocker', 'node b']);
    expect(stderr.text).toContain('  a blocker\nnode b\n');
  });

  test('is drawn on a terminal that reports a size of 0', async () => {
    const { terminal, stderr } = await live({ columns: 0, rows: 0 });
    terminal.draw(['node a: Draining']);
    expect(stderr.text).toBe('node a: Draining\n');
  });

  test("has its own colours, and no escape sequence from a user's text", async () => {
    const { terminal, stderr } = await live({}, {});
    terminal.draw([{ text: 'a\x1b[2J\nb', style: 'red' }]);
    expect(stderr.text).toBe('\x1b[31ma [2J b\x1b[39m\n');
  });

  test('is not drawn in a pipe', async () => {
    const { terminal, stderr } = await live({ isTTY: false });
    terminal.draw(['node a: Draining']);
    expect([terminal.live, stderr.text]).toEqual([false, '']);
  });
});
