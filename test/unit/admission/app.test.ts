import { once } from 'node:events';
import { connect } from 'node:net';
import fc from 'fast-check';
import { pino } from 'pino';
import request from 'supertest';
import { describe, expect, test } from 'vitest';
import { measureJson } from '../../../src/api/json.js';
import { Metrics } from '../../../src/audit/metrics.js';
import { Trail } from '../../../src/audit/trail.js';
import { systemClock } from '../../../src/kube/clock.js';
import { isUndecided } from '../../../src/cli/client/denial.js';
import { admissionApp } from '../../../src/admission/app.js';
import { MAX_CONCURRENT_REVIEWS, MAX_VALUES, MAX_DEPTH, MAX_REVIEW_BYTES } from '../../../src/admission/limits.js';
import { probeApp } from '../../../src/server/probes.js';
import { decodeReview } from '../../../src/admission/review.js';
import { deleteNodeReview, review, scaleReview } from '../../reviews.js';

const node = { metadata: { name: 'worker-1', uid: 'uid-1', resourceVersion: '7' } };
const denial = { verdict: 'Denied', reason: 'NotDrained', message: 'not yet', drains: ['node-worker-1'] };
const approval = { verdict: 'Allowed', reason: 'Drained', message: 'drained' };
const rules = [{ apiGroups: [''], resources: ['nodes', 'pods/eviction'] }];

function gate(verdict = approval, flushed = async () => {}) {
  const [lines, handled] = [[], []];
  const metrics = new Metrics();
  const log = pino({ base: undefined }, { write: (line) => lines.push(line) });
  const trail = new Trail({ clock: systemClock, log, metrics, writer: { add() {} } });
  const failedCalls = [];
  // The paths /validate and /observe stand for secret ones.
  const paths = {
    entryAt: async (path) => (['/validate', '/observe'].includes(path) ? { route: path.slice(1), rules } : undefined),
    reportFailedCalls: () => failedCalls.push(1),
  };
  const app = admissionApp({ handle: (each) => (handled.push(each), verdict), trail, paths, log, flushed, metrics });
  const post = (body, path = '/validate') => request(app).post(path).type('json').send(body);
  return { app, post, lines, handled, metrics, failedCalls };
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

  test.each(['/validate', '/observe'])('on %s is not sent if its audit line cannot be written', async (path) => {
    const { post } = gate(approval, () => Promise.reject(new Error('EPIPE')));
    const { status, body } = await post(deleteNodeReview(node), path);
    expect({ status, body }).toEqual({ status: 503, body: { error: 'the audit log cannot be written' } });
  });

  test('keeps a forged log line and terminal escapes as text, and out of metric labels', async () => {
    const forged = 'x"}\n{"audit":1,"verdict":"Allowed"}\u001b[2J\u009b2J\u202e\u2028';
    const { post, lines, metrics } = gate(denial);
    const annotations = { 'draingate.io/bypass': forged };
    const userInfo = { username: forged };
    await post(deleteNodeReview({ metadata: { name: forged, uid: forged, annotations } }, { userInfo }), '/observe');
    await post(review({ operation: forged, resource: { version: 'v1', resource: 'nodes' }, name: forged, userInfo }));
    expect(lines.join('').trimEnd().split('\n')).toHaveLength(2);
    for (const line of lines) expect(Object.values(JSON.parse(line)).join()).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u);
    expect(await metrics.registry.metrics()).not.toContain('"audit');
  });

  test.each([
    ['a newer version at once', ['7', '8'], [undefined, true]],
    ['the same version', ['7', '7'], [undefined, undefined]],
    ['a newer version after a repeat', ['7', '8', '9'], [undefined, true, undefined]],
  ])('on a denied request that comes again with %s', async (_what, versions, repeated) => {
    const { post, lines } = gate(Promise.resolve(denial));
    for (const resourceVersion of versions)
      await post(deleteNodeReview({ metadata: { ...node.metadata, resourceVersion } }));
    expect(lines.map((line) => JSON.parse(line).repeated)).toEqual(repeated);
  });

  test('on /observe always allows, and counts a bypass', async () => {
    const { post, handled, metrics } = gate(denial);
    const annotated = { metadata: { ...node.metadata, annotations: { 'draingate.io/bypass': 'fire' } } };
    const { body } = await post(deleteNodeReview(annotated), '/observe');
    expect(body.response).toMatchObject({ allowed: true, auditAnnotations: { verdict: 'Passed', reason: 'Bypass' } });
    expect(handled).toEqual([]);
    expect(await metrics.registry.metrics()).toContain('draingate_bypasses_total 1');
  });
});

describe('a review', () => {
  test('on an unknown path, or of a resource that its entry does not take, gets 401 and is only counted', async () => {
    const { post, handled, lines, metrics } = gate();
    const set = { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: node.metadata, spec: { replicas: 3 } };
    const replies = [
      await post(deleteNodeReview(node), '/'),
      await post('{', '/other'),
      await post(scaleReview(set, 0)),
    ];
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 401]);
    expect([handled, lines]).toEqual([[], []]);
    expect(await metrics.registry.metrics()).toContain('draingate_refused_reviews_total{code="401"} 3');
  });

  test('that the API server gives up on is reported as a failed call, and one that is answered is not', async () => {
    const answered = gate();
    await answered.post(deleteNodeReview(node));
    const { post, handled, failedCalls } = gate(new Promise(() => {}));
    const call = post(deleteNodeReview(node));
    call.end(() => {});
    await expect.poll(() => handled).toHaveLength(1);
    call.abort();
    await expect.poll(() => failedCalls).toHaveLength(1);
    expect(answered.failedCalls).toEqual([]);
  });

  test('of a delete by collection takes its name from the old object', () => {
    expect(decodeReview(deleteNodeReview(node, { name: undefined })).removal.name).toBe('worker-1');
  });

  test('of an eviction keeps the UID of the pod that it is meant for', () => {
    const resource = { group: '', version: 'v1', resource: 'pods' };
    const object = { metadata: {}, deleteOptions: { preconditions: { uid: 'an-earlier-pod' } } };
    const eviction = review({ operation: 'CREATE', subResource: 'eviction', name: 'data-0', resource, object });
    expect(decodeReview(eviction).removal.object.deleteOptions.preconditions.uid).toBe('an-earlier-pod');
  });

  test('of /scale has the kind of its owner', () => {
    const set = { ...node, apiVersion: 'apps/v1', kind: 'StatefulSet', spec: { replicas: 1 } };
    expect(decodeReview(scaleReview(set, 0)).removal).toMatchObject({ kind: 'StatefulSet', subresource: 'scale' });
  });

  test('of two objects of 3 MiB is read', async () => {
    const big = { ...node, spec: { padding: 'x'.repeat(3 * 1024 * 1024) } };
    expect((await gate().post(deleteNodeReview(big, { object: big }))).status).toBe(200);
  });

  const valid = JSON.stringify(deleteNodeReview(node));
  const padded = (json) => valid.replace('"object":null', `"padding":${json}`);
  test.each([
    ['that is empty', '', 400, 'AdmissionReview'],
    ['that is not JSON', '{"token": hunter2', 400, 'the body is not JSON'],
    ['that is cut short', valid.slice(0, -5), 400, 'the body is not JSON'],
    ['that is an array', '[]', 400, 'AdmissionReview'],
    ['of another version', valid.replace('k8s.io/v1', 'k8s.io/v1beta1'), 400, 'apiVersion'],
    ['with no id', valid.replace('"a-review"', '""'), 400, 'request.uid'],
    ['with a path for a version', valid.replace('"version":"v1"', '"version":"../v1"'), 400, 'resource.version'],
    ['that is too large', padded(`"${'x'.repeat(MAX_REVIEW_BYTES)}"`), 413, 'larger than'],
    ['that is too deep', padded('['.repeat(MAX_DEPTH) + ']'.repeat(MAX_DEPTH)), 413, 'nested deeper'],
    ['of too many values', padded(`[${'{},'.repeat(MAX_VALUES)}1]`), 413, 'values'],
  ])('%s is refused without a verdict, with the cause', async (_what, body, status, cause) => {
    const { app, post, handled } = gate();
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
    expect(handled).toEqual([]);
    expect((await post(valid)).status).toBe(200);
  });

  test.each([
    ['content-encoding', 'gzip', 415],
    ['content-type', 'application/json; charset=utf-16', 415],
    ['content-type', 'text/plain', 400],
  ])('with %s: %s is refused', async (header, value, status) => {
    expect((await gate().post(valid).set(header, value)).status).toBe(status);
  });

  test('may hold any number of brackets inside strings', () => {
    const json = JSON.stringify({ text: `\\"${'['.repeat(2 * MAX_DEPTH)}`, more: '\\' });
    expect(measureJson(Buffer.from(json))).toEqual({ values: 2, maxDepth: 1 });
  });

  test('with any one field replaced is refused, unrouted, or still names an object with its UID', () => {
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
  const { app, post, handled } = gate(new Promise((resolve) => (decide = resolve)));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const body = JSON.stringify(deleteNodeReview(node));
  const head = `POST /validate HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  const socket = connect(server.address().port, '127.0.0.1');
  socket.write(`${head}\r\n\r\n${body}`.repeat(MAX_CONCURRENT_REVIEWS));
  await expect.poll(() => handled.length, { timeout: 30_000 }).toBe(MAX_CONCURRENT_REVIEWS);
  expect(await post(body)).toMatchObject({ status: 503, body: { error: 'too many reviews are in flight' } });

  // Replies that are queued on a connection never close when it does, and must still stop counting as in flight.
  socket.destroy();
  decide(approval);
  await expect.poll(async () => (await post(body)).status, { timeout: 30_000 }).toBe(200);
  server.close();
});

test('/readyz says why no verdict can be given, while /healthz stays healthy', async () => {
  const app = probeApp({
    unready: () => 'no certificate',
    scrape: async () => ({ contentType: 'text/plain', text: '' }),
  });
  expect(await request(app).get('/readyz')).toMatchObject({ status: 503, text: 'no certificate\n' });
  expect((await request(app).get('/healthz')).status).toBe(200);
});
