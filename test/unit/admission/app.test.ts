import { once } from 'node:events';
import { connect } from 'node:net';
import fc from 'fast-check';
import { pino } from 'pino';
import request from 'supertest';
import { describe, expect, test } from 'vitest';
import { Metrics } from '../../../src/audit/metrics.js';
import { isUndecided } from '../../../src/cli/shared/request-removal.js';
import { admissionApp } from '../../../src/admission/app.js';
import {
  countValues,
  MAX_CONCURRENT_REVIEWS,
  MAX_VALUES,
  MAX_DEPTH,
  MAX_REVIEW_BYTES,
} from '../../../src/admission/limits.js';
import { probeApp } from '../../../src/server/probes.js';
import { decodeReview } from '../../../src/admission/review.js';
import { deleteNodeReview, review, scaleReview } from '../../reviews.js';

const node = { metadata: { name: 'worker-1', uid: 'uid-1', resourceVersion: '7' } };
const denial = { verdict: 'Denied', reason: 'NotDrained', message: 'not yet', drains: ['node-worker-1'] };
const allowance = { verdict: 'Allowed', reason: 'Drained', message: 'drained' };

function gate(verdict = allowance) {
  const [lines, judged] = [[], []];
  const metrics = new Metrics();
  const log = pino({ base: undefined }, { write: (line) => lines.push(line) });
  const app = admissionApp({ handle: (each) => (judged.push(each), verdict), log, metrics });
  const post = (body, path = '/validate') => request(app).post(path).type('json').send(body);
  return { app, post, lines, judged, metrics };
}

describe('a verdict', () => {
  test('that denies is 403 Forbidden with no Retry-After, under the id of its review', async () => {
    const { body } = await gate(denial).post(deleteNodeReview(node));
    expect(body.response).toEqual({
      uid: 'a-review',
      allowed: false,
      status: {
        status: 'Failure',
        code: 403,
        reason: 'Forbidden',
        message: 'not yet',
        details: { causes: [{ reason: 'Drain', message: 'node-worker-1' }] },
      },
      auditAnnotations: { verdict: 'Denied', reason: 'NotDrained', drains: 'node-worker-1' },
    });
  });

  test('that denies an eviction is 429', async () => {
    const eviction = { operation: 'CREATE', subResource: 'eviction', namespace: 'search', name: 'data-0' };
    const resource = { group: '', version: 'v1', resource: 'pods' };
    const { body } = await gate(denial).post(review({ ...eviction, resource, object: { metadata: {} } }));
    expect(body.response.status).toMatchObject({ code: 429, reason: 'TooManyRequests' });
  });

  test.each([
    ['Error', true],
    ['NotReady', true],
    ['NotDrained', false],
  ])('of reason %s tells the commands that it is undecided: %s', async (reason, undecided) => {
    const { body } = await gate({ ...denial, reason }).post(deleteNodeReview(node));
    expect(isUndecided({ status: 403, body: body.response.status })).toBe(undecided);
  });

  test('that would deny allows, with a warning', async () => {
    const { body } = await gate({ ...denial, verdict: 'WouldDeny' }).post(deleteNodeReview(node));
    expect(body.response).toMatchObject({ allowed: true, warnings: ['not yet'] });
  });

  test('is one audit line and one count', async () => {
    const { post, lines, metrics } = gate(denial);
    await post(deleteNodeReview(node, { dryRun: true }));
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([
      {
        audit: 1,
        verdict: 'Denied',
        user: 'ada',
        operation: 'DELETE',
        kind: 'Node',
        namespace: '',
        name: 'worker-1',
        uid: 'uid-1',
        reason: 'NotDrained',
        dryRun: true,
      },
    ]);
    expect(await metrics.registry.metrics()).toContain(
      'verdicts_total{verdict="Denied",kind="Node",reason="NotDrained"} 1',
    );
  });

  test('keeps a forged log line and terminal escapes as text, and out of metric labels', async () => {
    const forged = 'x"}\n{"audit":1,"verdict":"Allowed"}\u001b[2J\u009b2J\u202e\u2028';
    const { post, lines, metrics } = gate(denial);
    const annotations = { 'draingate.io/bypass': forged };
    const userInfo = { username: forged };
    await post(deleteNodeReview({ metadata: { name: forged, uid: forged, annotations } }, { userInfo }), '/observe');
    await post(review({ operation: forged, resource: { group: forged, version: 'v1', resource: forged }, userInfo }));
    expect(lines.join('').trimEnd().split('\n')).toHaveLength(2);
    for (const line of lines) expect(Object.values(JSON.parse(line)).join()).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u);
    expect(await metrics.registry.metrics()).not.toContain('audit');
  });

  test('on /observe always allows, and counts a bypass', async () => {
    const { post, judged, metrics } = gate(denial);
    const annotated = { metadata: { ...node.metadata, annotations: { 'draingate.io/bypass': 'fire' } } };
    const { body } = await post(deleteNodeReview(annotated), '/observe');
    expect(body.response).toMatchObject({ allowed: true, auditAnnotations: { verdict: 'Passed', reason: 'Bypass' } });
    expect(judged).toEqual([]);
    expect(await metrics.registry.metrics()).toContain('draingate_bypasses_total 1');
  });
});

describe('a review', () => {
  test('of a delete by collection takes its name from the old object', () => {
    expect(decodeReview(deleteNodeReview(node, { name: undefined })).removal.name).toBe('worker-1');
  });

  test('of /scale has the kind of its owner', () => {
    const set = { ...node, apiVersion: 'apps/v1', kind: 'StatefulSet', spec: { replicas: 1 } };
    expect(decodeReview(scaleReview(set, 0)).removal).toMatchObject({ kind: 'StatefulSet', subresource: 'scale' });
  });

  test('of two objects of 3 MiB is read', async () => {
    const big = { ...node, spec: { padding: 'x'.repeat(3 * 1024 * 1024) } };
    expect((await gate().post(deleteNodeReview(big, { object: big }))).status).toBe(200);
  });

  const whole = JSON.stringify(deleteNodeReview(node));
  const padded = (json) => whole.replace('"object":null', `"padding":${json}`);
  test.each([
    ['that is empty', '', 400, 'AdmissionReview'],
    ['that is not JSON', '{"token": hunter2', 400, 'the body is not JSON'],
    ['that is cut short', whole.slice(0, -5), 400, 'the body is not JSON'],
    ['that is an array', '[]', 400, 'AdmissionReview'],
    ['of another version', whole.replace('k8s.io/v1', 'k8s.io/v1beta1'), 400, 'apiVersion'],
    ['with no id', whole.replace('"a-review"', '""'), 400, 'request.uid'],
    ['with a path for a version', whole.replace('"version":"v1"', '"version":"../v1"'), 400, 'resource.version'],
    ['that is too large', padded(`"${'x'.repeat(MAX_REVIEW_BYTES)}"`), 413, 'larger than'],
    ['that is too deep', padded('['.repeat(MAX_DEPTH) + ']'.repeat(MAX_DEPTH)), 413, 'nested deeper'],
    ['of too many values', padded(`[${'{},'.repeat(MAX_VALUES)}1]`), 413, 'values'],
  ])('%s is refused unjudged, with the cause', async (_what, body, status, cause) => {
    const { app, post, judged } = gate();
    const server = app.listen(0, '127.0.0.1');
    // A client that is still sending when it is refused may see the connection close instead.
    const headers = body.length > MAX_REVIEW_BYTES ? { 'content-length': String(body.length) } : undefined;
    const reply = await request(server)
      .post('/validate')
      .type('json')
      .set(headers ?? {})
      .send(headers ? '{' : body);
    server.close();
    expect([reply.status, reply.body.error]).toEqual([status, expect.stringContaining(cause)]);
    expect(reply.text).not.toContain('hunter2');
    expect(judged).toEqual([]);
    expect((await post(whole)).status).toBe(200);
  });

  test.each([
    ['content-encoding', 'gzip', 415],
    ['content-type', 'application/json; charset=utf-16', 415],
    ['content-type', 'text/plain', 400],
  ])('with %s: %s is refused', async (header, value, status) => {
    expect((await gate().post(whole).set(header, value)).status).toBe(status);
  });

  test('may hold any number of brackets inside strings', () => {
    const json = JSON.stringify({ text: `\\"${'['.repeat(2 * MAX_DEPTH)}`, more: '\\' });
    expect(countValues(Buffer.from(json))).toBe(2);
  });

  test('with any one field replaced is refused, unrouted, or still names a whole object', () => {
    const paths = (value, path = []) =>
      Object.entries(value ?? {}).flatMap(([key, child]) => [
        [...path, key],
        ...(typeof child === 'object' ? paths(child, [...path, key]) : []),
      ]);
    const field = fc.constantFrom(...paths(deleteNodeReview(node)));
    const property = fc.property(field, fc.option(fc.jsonValue(), { nil: undefined }), (path, value) => {
      const body = structuredClone(deleteNodeReview(node));
      path.slice(0, -1).reduce((parent, key) => parent[key], body)[path.at(-1)] = value;
      const decoded = decodeReview(body);
      if (typeof decoded === 'string' || !decoded.route) return;
      expect(decoded.removal).toMatchObject({ operation: 'DELETE', kind: 'Node' });
      expect([decoded.id, decoded.removal.name, decoded.removal.uid]).toEqual(
        Array(3).fill(expect.stringMatching(/./s)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test('one review more than the limit is refused, until the others have their verdicts', async () => {
  let decide;
  const { app, post, judged } = gate(new Promise((resolve) => (decide = resolve)));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const body = JSON.stringify(deleteNodeReview(node));
  const head = `POST /validate HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  const socket = connect(server.address().port, '127.0.0.1');
  socket.write(`${head}\r\n\r\n${body}`.repeat(MAX_CONCURRENT_REVIEWS));
  await expect.poll(() => judged.length, { timeout: 30_000 }).toBe(MAX_CONCURRENT_REVIEWS);
  expect(await post(body)).toMatchObject({ status: 503, body: { error: 'too many reviews are in flight' } });

  // Replies that are queued on a connection never close when it does, and must be counted out all the same.
  socket.destroy();
  decide(allowance);
  await expect.poll(async () => (await post(body)).status, { timeout: 30_000 }).toBe(200);
  server.close();
});

test('/readyz says why no verdict can be given, while /healthz stays well', async () => {
  const app = probeApp({
    unready: () => 'no certificate',
    scrape: async () => ({ contentType: 'text/plain', text: '' }),
  });
  expect(await request(app).get('/readyz')).toMatchObject({ status: 503, text: 'no certificate\n' });
  expect((await request(app).get('/healthz')).status).toBe(200);
});
