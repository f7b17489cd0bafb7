import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { describe, test } from 'vitest';
import { MAX_REVIEW_BYTES } from '../../../src/admission/limits.js';
import { deleteNodeReview, review } from '../../reviews.js';
import { paths, useSandbox, webhookPaths } from '../../sandbox/index.js';

const sandbox = useSandbox({
  audit: true,
  policy: { maxUnavailable: '100%' },
  replicaOptions: { nodeFlags: ['--max-old-space-size=128'] },
});
const address = () => ({ host: '127.0.0.1', port: sandbox.replicas.running[0].port, rejectUnauthorized: false });

const nodesPath = async () => (await webhookPaths(sandbox.api)).nodes;

/** The status and body of a POST straight to the entry for Nodes; status 0 if it closed the connection first. */
async function post(body) {
  const options = {
    ...address(),
    method: 'POST',
    path: await nodesPath(),
    headers: { 'content-type': 'application/json' },
  };
  return new Promise((resolve) => {
    request({ ...options, agent: false }, async (response) => {
      resolve({ status: response.statusCode, body: JSON.parse(await text(response).catch(() => '{}')) });
    })
      .on('error', () => resolve({ status: 0 }))
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}

/** A client that sends its headers, or less, and then nothing. `reply` is all that it hears before it is cut off. */
async function stall(head) {
  const socket = connect(address());
  await once(socket, 'secureConnect');
  socket.write(head);
  return { socket, reply: text(socket).catch(() => '') };
}
const headers = async (length) =>
  `POST ${await nodesPath()} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`;

describe.concurrent('a review that no API server sent, from a caller that has the secret path', () => {
  test('of an object that is not the live one is denied, and changes nothing', async ({ expect }) => {
    const name = await (await sandbox.scene()).node();
    for (const metadata of [
      { name, uid: 'forged' },
      { name: 'absent', uid: 'forged' },
    ]) {
      const { response } = (await post(deleteNodeReview({ metadata }))).body;
      expect([response.allowed, response.auditAnnotations.reason]).toEqual([false, 'StaleObject']);
      expect(await sandbox.api.find(paths.drain(`node-${metadata.name}`))).toBeUndefined();
    }
  });

  test('cannot claim a bypass that the live object lacks', async ({ expect }) => {
    const { metadata } = await sandbox.api.get(paths.node(await (await sandbox.scene()).node()));
    const forged = { metadata: { ...metadata, annotations: { 'draingate.io/bypass': 'trust me' } } };
    expect((await post(deleteNodeReview(forged, { dryRun: true }))).body.response.allowed).toBe(false);
  });

  test.for([
    [
      'an unknown operation',
      review({ operation: 'CONNECT', resource: { version: 'v1', resource: 'nodes' }, name: 'a' }),
    ],
    ['a delete with no old object', deleteNodeReview({ metadata: { name: 'a' } }, { oldObject: null })],
    ['a name that is a path', deleteNodeReview({ metadata: { name: '..', uid: 'a' } })],
  ])('of %s is denied', async ([, body], { expect }) => {
    expect((await post(body)).body.response.allowed).toBe(false);
  });

  test('is cut off when it stalls in its handshake, its headers or its body', async ({ expect }) => {
    const silent = text(connectTcp(address()));
    const stalled = [await stall('POST /validate HTTP/1.1\r\n'), await stall(`${await headers(100)}{`)];
    expect(await silent).toBe('');
    for (const { reply } of stalled) expect(await reply).toMatch(/^HTTP\/1.1 408/);
  });
});

describe.concurrent('serve says in one line what is wrong with', () => {
  const file = (name, content) => {
    writeFileSync(join(sandbox.directory, name), content);
    return join(sandbox.directory, name);
  };
  const good = () => ['--kubeconfig', sandbox.kubeconfig, '--host', '127.0.0.1', '--metrics-port', '0'];

  test.for([
    ['an unknown flag', () => ['--prot', '1'], '--prot'],
    ['a port', () => ['--port', '99999'], '0 to 65535'],
    ['no credentials', () => [], 'pass --kubeconfig'],
    ['a missing kubeconfig', () => ['--kubeconfig', join(sandbox.directory, 'absent')], 'no such file'],
    ['a broken kubeconfig', () => ['--kubeconfig', file('broken', 'token: "hunter2\nusers: [')], 'not valid YAML'],
    ['a kubeconfig of nothing', () => ['--kubeconfig', file('bare', 'kind: Config')], 'names no cluster'],
    ['a certificate without its key', () => [...good(), '--tls-cert', 'tls.crt'], '--tls-key'],
    ['a client CA', () => [...good(), '--client-ca', file('ca', 'hunter2')], '--client-ca'],
    ['a port in use', () => [...good(), '--port', `${address().port}`], 'address already in use'],
  ])('%s', async ([, flags, cause], { expect }) => {
    const { code, stderr } = await sandbox.cli('serve', flags(), { env: { KUBERNETES_SERVICE_HOST: '' } });
    expect(code).toBeGreaterThan(0);
    expect(stderr.trimEnd().split('\n')).toEqual([expect.stringContaining(cause)]);
    expect(stderr).not.toContain('hunter2');
  });
});

test('a repeated denial reads nothing, says the same, and is still logged and counted', async ({ expect }) => {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.pod('unmanaged', { node });
  await sandbox.api.delete(paths.node(node));
  await sandbox.waitForDrain(`node-${node}`, (drain) => drain.status?.blockers);
  const body = deleteNodeReview(await sandbox.api.get(paths.node(node)));
  const reads = () =>
    sandbox.requests().filter((event) => event.verb === 'get' && event.objectRef?.name === node).length;
  await post(body);
  // The audit log is in order, so once it shows this write it shows every read before it.
  const fence = async (label) => {
    await sandbox.api.request('PATCH', paths.node(label), {}, 'application/merge-patch+json');
    await expect.poll(() => sandbox.requests().some((event) => event.objectRef?.name === label)).toBe(true);
  };
  await fence('before');
  const before = reads();
  const messages = new Set();
  for (let count = 0; count < 50; count++) messages.add((await post(body)).body.response.status.message);
  await fence('after');
  expect([reads() - before, messages.size]).toEqual([0, 1]);
  await sandbox.waitForDrain(`node-${node}`, ({ status }) =>
    status.requests?.some(({ user, count }) => user === 'ada' && count === 51),
  );
  expect(sandbox.replicas.audit().filter(({ user, name }) => user === 'ada' && name === node)).toHaveLength(51);
});

describe('under a heap of 128 MiB', () => {
  const ordinary = deleteNodeReview({ metadata: { name: 'absent', uid: 'a' } });
  const padded = (json) => JSON.stringify(ordinary).replace('"object":null', `"object":{"metadata":{},"spec":${json}}`);

  test('a flood of the costliest reviews is denied or refused, and the server lives', async ({ expect }) => {
    const size = MAX_REVIEW_BYTES - 1000;
    const bodies = [
      padded(`"${'x'.repeat(size)}"`),
      padded(`[${'{},'.repeat(size / 3)}1]`),
      padded(`[${'{},'.repeat(199_000)}1]`),
      padded(`[${'0,'.repeat(size / 2)}1]`),
      padded(`{${Array.from({ length: 399_000 }, (_, index) => `"${index.toString(36)}_":0`).join()}}`),
      padded('['.repeat(10_000) + ']'.repeat(10_000)),
      '['.repeat(size),
    ];
    for (const body of bodies) {
      for (const reply of await Promise.all(Array.from({ length: 12 }, () => post(body)))) {
        expect([0, 200, 413, 503]).toContain(reply.status);
        expect(reply.body?.response?.allowed).toBeFalsy();
      }
    }
    expect((await post(ordinary)).status).toBe(200);
  });

  test('large reviews that stall crowd out only large ones', async ({ expect }) => {
    const stalled = [await stall(await headers(MAX_REVIEW_BYTES)), await stall(await headers(MAX_REVIEW_BYTES))];
    expect(await (await stall(await headers(MAX_REVIEW_BYTES))).reply).toMatch(/^HTTP\/1.1 503/);
    expect((await post(ordinary)).status).toBe(200);
    for (const { socket } of stalled) socket.destroy();
  });
});
