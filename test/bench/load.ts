import { connect } from 'node:tls';

export interface Server {
  port: number;
  pathFor(review: object): Promise<string>;
}

/**
 * Posts one review `total` times to a loopback port, and returns the seconds that it took. It writes to bare sockets,
 * because an HTTP client would cost more than the server and hide the difference between two of them.
 */
export async function postRepeatedly(server: Server, review: object, total: number, connections: number) {
  const body = JSON.stringify(review);
  const head = `POST ${await server.pathFor(review)} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n`;
  const request = Buffer.from(`${head}Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  let left = total;
  const began = performance.now();
  const session = () =>
    new Promise<void>((resolve, reject) => {
      const socket = connect({ host: '127.0.0.1', port: server.port, rejectUnauthorized: false });
      const next = () => (left-- > 0 ? socket.write(request) : (socket.destroy(), resolve()));
      let reply = '';
      socket.setEncoding('latin1').setTimeout(30_000, () => socket.destroy(new Error('No reply')));
      socket.on('error', reject).on('secureConnect', next);
      socket.on('data', (text) => {
        reply += text;
        const length = Number(/content-length: (\d+)/i.exec(reply)?.[1]);
        if (reply.length < reply.indexOf('\r\n\r\n') + 4 + length) return;
        if (!reply.includes('"allowed":false')) return void socket.destroy(new Error(`Not a denial: ${reply}`));
        reply = '';
        next();
      });
    });
  await Promise.all(Array.from({ length: connections }, session));
  return (performance.now() - began) / 1000;
}
