import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { Child, freePort, until } from '../../sandbox/index.js';

const listens = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });

test.concurrent.for(['SIGINT', 'SIGTERM', 'SIGKILL'] as const)(
  "the sandbox's programs and files do not outlive a %s",
  async (signal) => {
    const port = await freePort();
    const server = `require('net').createServer().listen(${port}, '127.0.0.1'); setTimeout(process.exit, 60_000)`;
    const script = `
      import { Child, scratchDirectory } from ${JSON.stringify(new URL('../../sandbox/child.ts', import.meta.url))};
      new Child(process.execPath, ['-e', ${JSON.stringify(server)}]);
      console.log(scratchDirectory().path);`;
    const owner = new Child(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
    const directory = await until('its directory', () => (owner.assertRunning(), owner.stdout.trim()));
    await until('its server', () => listens(port));
    expect(existsSync(directory)).toBe(true);

    await owner.kill(signal);
    await until('the clean-up', async () => !existsSync(directory) && !(await listens(port)), { timeout: 20_000 });
  },
);
