// A sidecar for the `http` backend. Its application works off the files in DATA_DIR/queue, accepts no new ones while
// DATA_DIR/draining exists, and knows each of its peers by a file in DATA_DIR/peers.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename } from 'node:path';
import { env } from 'node:process';
import { json } from 'node:stream/consumers';

const { POD_IP, PORT = 8080, DATA_DIR = '/data', MIN_MEMBERS = 2 } = env;
if (!POD_IP) throw new Error("set POD_IP to the pod's status.podIP");
const marker = `${DATA_DIR}/draining`;

function report() {
  if (!existsSync(marker)) return { state: 'idle' };
  // Judge the whole group: members that could each leave alone may be too many together.
  const { leaving } = JSON.parse(readFileSync(marker, 'utf8'));
  const staying = readdirSync(`${DATA_DIR}/peers`).filter((peer) => !leaving.includes(peer));
  if (staying.length < MIN_MEMBERS)
    return { state: 'blocked', message: `fewer than ${MIN_MEMBERS} members would stay` };
  const remaining = readdirSync(`${DATA_DIR}/queue`).length;
  return { state: remaining > 0 ? 'draining' : 'drained', remaining, unit: 'messages' };
}

const routes = {
  'GET /drain': report,
  'POST /drain': async (request) => writeFileSync(marker, JSON.stringify(await json(request))),
  'DELETE /drain': () => rmSync(marker, { force: true }),
  'POST /forget': async (request) =>
    rmSync(`${DATA_DIR}/peers/${basename((await json(request)).member)}`, { force: true }),
};

createServer(async (request, response) => {
  const route = routes[`${request.method} ${request.url}`];
  if (!route) return response.writeHead(404).end();
  try {
    response.end(JSON.stringify((await route(request)) ?? {}));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}).listen(PORT, POD_IP);
