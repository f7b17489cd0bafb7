import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Sandbox } from '../sandbox/index.js';

export interface Call {
  method: string;
  url: string;
  body: string;
  /** Sends it to the API server. */
  forward(): Promise<IncomingMessage>;
}

type Matcher = (call: Call) => boolean;

/** Stands between a client and a sandbox's API server, to record calls and to keep some from arriving. */
export class ApiProxy {
  readonly calls: Call[] = [];
  /** The path of a kubeconfig that goes through the proxy. */
  kubeconfig!: string;
  /** Answers a call in the API server's place, if it returns something. */
  answer?: (call: Call) => { status: number; headers?: Record<string, string>; body: object } | undefined;
  /** A call waits for this before it goes on. */
  before?: (call: Call) => Promise<unknown> | undefined;
  private readonly server: Server;
  private readonly agent: Agent;
  private readonly dropped = new Set<Matcher>();
  private readonly open = new Map<ServerResponse, Call>();

  private constructor(
    private readonly sandbox: Sandbox,
    host?: string,
  ) {
    this.agent = new Agent({ keepAlive: true, ca: sandbox.plane.authority.cert, allowPartialTrustChain: true });
    // An API server keeps idle connections for far longer than Node's five seconds.
    const options = { ...sandbox.plane.authority.issue('proxy', [], host), keepAliveTimeout: 90_000 };
    this.server = createServer(options, (incoming, response) => {
      this.handle(incoming, response).catch(() => response.destroy());
    });
  }

  /** With the token in that kubeconfig; by default draingate's own. Its certificate is for loopback, or else for `host`. */
  static async start(sandbox: Sandbox, kubeconfig?: string, host?: string): Promise<ApiProxy> {
    const proxy = new ApiProxy(sandbox, host);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    kubeconfig ??= await sandbox.serviceAccountKubeconfig('draingate', 'draingate');
    const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
    config.clusters[0].cluster.server = `https://127.0.0.1:${(proxy.server.address() as AddressInfo).port}`;
    proxy.kubeconfig = join(sandbox.directory, `proxy-${randomUUID()}`);
    writeFileSync(proxy.kubeconfig, JSON.stringify(config));
    return proxy;
  }

  /** Hangs up on such calls, open watches included, until the returned function is called. */
  drop(matches: Matcher): () => void {
    this.dropped.add(matches);
    for (const [response, call] of this.open) if (matches(call)) response.destroy();
    return () => void this.dropped.delete(matches);
  }

  close(): void {
    this.server.close().closeAllConnections();
    this.agent.destroy();
  }

  private async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '', headers } = incoming;
    const body = await text(incoming);
    const forward = () =>
      new Promise<IncomingMessage>((resolve, reject) => {
        request(this.sandbox.api.server + url, { method, headers, servername: 'localhost', agent: this.agent }, resolve)
          .on('error', reject)
          .end(body);
      });
    const call = { method, url, body, forward };
    this.calls.push(call);
    if ([...this.dropped].some((matches) => matches(call))) return void response.destroy();

    await this.before?.(call);
    const own = this.answer?.(call);
    const json = { 'content-type': 'application/json' };
    if (own) return void response.writeHead(own.status, { ...json, ...own.headers }).end(JSON.stringify(own.body));

    this.open.set(response, call);
    response.on('close', () => this.open.delete(response));
    const reply = await forward();
    response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
    response.on('close', () => reply.complete || reply.destroy());
    reply.on('error', () => response.destroy()).pipe(response);
  }
}
