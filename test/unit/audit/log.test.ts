import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { deleteNodeReview } from '../../reviews.js';
import { Child, until } from '../../sandbox/index.js';
import { startStandaloneReplica } from '../admission/standalone-replica.js';
import { bundle } from '../bundle.js';

const reviewOf = (name) => JSON.stringify(deleteNodeReview({ metadata: { name, uid: 'uid-1' } }));
const isAllowed = (reply) => reply.body?.response?.allowed === true;

/** The names in the audit lines that are whole. */
function auditedNames(log) {
  const lines = log.split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line)).flatMap(({ audit, name }) => (audit ? [name] : []));
}

async function expectStopped(child, cause) {
  await until('the server to stop', () => !child.running);
  const stderr = expect.stringMatching(new RegExp(`^draingate: cannot write the audit log to stdout.*${cause}.*\n$`));
  expect(await child.exited).toMatchObject({ code: 1, stderr });
}

describe('the server allows nothing more, stops and says why', () => {
  test('when the reader of stdout goes away', async () => {
    const { child, post, listening } = await startStandaloneReplica();
    await listening();
    expect(isAllowed(await post('/observe', reviewOf('before')))).toBe(true);
    await once(child.process.stdout.destroy(), 'close');
    const replies = await Promise.all(['a', 'b', 'c'].map((name) => post('/observe', reviewOf(name))));
    expect(replies.filter(isAllowed)).toEqual([]);
    await expectStopped(child, 'EPIPE');
  });

  test('when the disk is full', async () => {
    const { child } = await startStandaloneReplica({ shell: 'exec "$@" >/dev/full' });
    await expectStopped(child, 'ENOSPC');
  });

  test('when only a part of a line fits in the file', async () => {
    const { child, directory, post, listening } = await startStandaloneReplica({
      shell: 'ulimit -f 64; exec "$@" >log',
    });
    await listening();
    const allowed = [];
    for (let index = 0; index < 1000; index++) {
      if (!isAllowed(await post('/observe', reviewOf(`node-${index}`)))) break;
      allowed.push(`node-${index}`);
    }
    await expectStopped(child, 'EFBIG');
    expect(allowed).not.toEqual([]);
    expect(auditedNames(readFileSync(join(directory, 'log'), 'utf8'))).toEqual(expect.arrayContaining(allowed));
  });
});

test('a full pipe that does not block only delays the log, which loses nothing', async () => {
  // Using process.stdout makes a pipe non-blocking. The script fills it, says so, and then logs.
  const script = `
    import { writeSync } from 'node:fs';
    import { createLog } from './audit/log.js';
    const { log, flushed } = createLog();
    const { fd } = process.stdout;
    try {
      for (;;) writeSync(fd, '{}\\n');
    } catch (error) {
      writeSync(2, error.code);
    }
    for (let index = 0; index < 20000; index++) log.info({ audit: 1, name: 'é' + index });
    await flushed();`;
  const child = new Child(process.execPath, ['--input-type=module', '--eval', bundle(script)]);
  child.process.stdout.pause();
  await until('the pipe to be full', () => child.stderr);
  child.process.stdout.resume();
  const { code, stdout, stderr } = await child.exited;
  expect({ code, stderr }).toEqual({ code: 0, stderr: 'EAGAIN' });
  expect(auditedNames(stdout)).toEqual(Array.from({ length: 20_000 }, (_, index) => `é${index}`));
});
