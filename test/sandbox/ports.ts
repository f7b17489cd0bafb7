import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

const given = new Set<number>();

/** A free loopback port, from below the ephemeral range so that no outgoing connection takes it meanwhile. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (given.has(port)) continue;
    given.add(port);
    const free = await new Promise((resolve, reject) => {
      const server = createServer();
      server.once('error', (error: NodeJS.ErrnoException) =>
        error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
      );
      server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
    });
    if (free) return port;
  }
}

/** Gives each member of one StatefulSet a loopback address of its own, since they all listen on the same port. */
export function podAddresses(): (pod: string) => string {
  const network = `127.${randomInt(1, 255)}.${randomInt(255)}`;
  const hosts = new Map<string, number>();
  return (pod) => `${network}.${hosts.get(pod) ?? hosts.set(pod, hosts.size + 1).get(pod)}`;
}
