// Stands in for a replica of version 0.2.0 in a cluster with no drained node: it denies on `/validate`, allows on the
// paths that only record, and knows no secret path.
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import process from 'node:process';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';

const options = { port: { type: 'string' }, 'metrics-port': { type: 'string' } };
const { values } = parseArgs({ options, strict: false });
const allowedByPath = { '/validate': false, '/observe': true, '/overrides': true };

createServer({ key: process.env.TLS_KEY, cert: process.env.TLS_CERT }, async (request, response) => {
  const allowed = allowedByPath[request.url.split('?')[0]];
  if (allowed === undefined) return response.writeHead(404).end();
  const { apiVersion, kind, request: review } = await json(request);
  const verdict = { uid: review.uid, allowed, status: allowed ? undefined : { code: 403, message: 'not drained' } };
  response.setHeader('Content-Type', 'application/json').end(JSON.stringify({ apiVersion, kind, response: verdict }));
}).listen(Number(values.port), '127.0.0.1');

createHttpServer((_request, response) => response.end()).listen(Number(values['metrics-port']), '127.0.0.1');
