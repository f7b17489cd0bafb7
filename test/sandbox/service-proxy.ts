import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';

export interface Endpoint {
  port: number;
  ready: boolean;
  labels?: Record<string, string>;
}

/** Stands in for kube-proxy: each new connection to a Service goes to the next ready endpoint, or is refused. */
export class ServiceProxy {
  readonly endpoints = new Set<Endpoint>();
  /** Labels that an endpoint must have. */
  selector: Record<string, string> = {};
  private readonly sockets = new Set<Duplex>();
  private readonly server = createServer().on('connect', (_request, socket) => this.forward(socket));
  private connections = 0;

  async listen(socketPath: string): Promise<void> {
    await once(this.server.listen(socketPath), 'listening');
  }

  /** Makes the API server dial again, as it would after a network fault. */
  dropConnections(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  close(): void {
    this.server.close();
    this.dropConnections();
  }

  private forward(client: Duplex): void {
    this.sockets.add(client);
    client.on('error', () => {}).on('close', () => this.sockets.delete(client));
    const isSelected = ({ labels }: Endpoint) =>
      Object.entries(this.selector).every(([key, value]) => labels?.[key] === value);
    const ready = [...this.endpoints].filter((endpoint) => endpoint.ready && isSelected(endpoint));
    if (ready.length === 0) return void client.end('HTTP/1.1 503 connection refused\r\n\r\n');

    const { port } = ready[this.connections++ % ready.length]!;
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true }, () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', () => client.destroy());
    client.on('close', () => upstream.destroy());
  }
}
