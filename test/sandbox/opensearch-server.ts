import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { HttpCall, HttpClient } from '../../src/drainers/statefulset/http-client.js';
import type { KeyPair } from './authority.js';

export interface Served {
  url: string;
  close(): void;
}

export async function listen(handler: http.RequestListener, tls?: KeyPair): Promise<Served> {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * Puts a cluster on a loopback port, with the TLS and basic authentication that conda-forge's build lacks.
 * `login()` gives the accepted `username:password`. A refusal echoes what was sent, as a careless proxy would.
 */
export function serve(cluster: HttpClient, { tls, login }: { tls?: KeyPair; login?: () => string } = {}) {
  return listen(async (request, response) => {
    const content = await text(request).catch(() => '');
    const { authorization = '' } = request.headers;
    const given = Buffer.from(authorization.replace(/^Basic /, ''), 'base64').toString();
    if (login && given !== login()) return void response.writeHead(401).end(`${authorization} (${given}) is refused`);
    const call = {
      method: request.method as HttpCall['method'],
      url: `http://127.0.0.1${request.url}`,
      body: content ? JSON.parse(content) : undefined,
    };
    await cluster.send(call, AbortSignal.timeout(60_000)).then(
      (reply) => response.writeHead(reply.status, { 'content-type': 'application/json' }).end(reply.text),
      () => response.destroy(),
    );
  }, tls);
}
