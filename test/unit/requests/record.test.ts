import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { Informer } from '../../../src/kube/informer.js';
import { DRAINS } from '../../../src/kube/resources.js';
import { covers, isNews, isPending } from '../../../src/requests/record.js';
import { asked, repeated, RequestRecorder, withdrawn } from '../../../src/requests/recorder.js';
import { SequenceCounter } from '../../../src/requests/sequence.js';
import type { Json } from '../../sandbox/client.js';
import { scriptedClient } from '../drainers/node/objects.js';

const arrival = (afterSequence: number) => ({ time: 0, afterSequence });
const machine = { apiVersion: 'cluster.x-k8s.io/v1beta2', namespace: 'fleet', name: 'm', uid: 'uid-m' };
const forNode = { uid: 'uid-1' };
const forPool = { ...forNode, machine, group: 'pool', scaleDown: { id: 'x', victims: 2 } };
const drain = (status: Json, name = 'node-a'): Json => ({ metadata: { name, resourceVersion: '2' }, spec: {}, status });
const lastRequest = asked(drain({}), forPool, arrival(5), false);

describe('a request for the Node', () => {
  test("keeps what its scale-down has said about a running attempt, and opens none of that one's waves", () => {
    const record = asked(drain({ phase: 'Draining', lastRequest, handledRequest: 1 }), forNode, arrival(9), false);
    expect(record).toMatchObject({ ...forPool, serial: 2, afterSequence: 9, waveSequence: 5 });
  });

  test('keeps nothing of an attempt that has ended', () => {
    const record = asked(drain({ phase: 'Cancelled', lastRequest, handledRequest: 1 }), forNode, arrival(9), false);
    expect([record.machine, record.scaleDown]).toEqual([undefined, undefined]);
  });
});

test('a repeat that is written late does not bring back a scale-down that was withdrawn', () => {
  const status = { lastRequest: withdrawn(lastRequest) };
  expect(covers(status.lastRequest, forPool)).toBe(false);
  expect(repeated(drain(status), forPool, arrival(9))).toBeUndefined();
});

/** A cache of these Drains, whose writes are kept and whose watch the test feeds. */
async function cluster(items: Json[]) {
  const written: Json[] = [];
  const { client } = scriptedClient(({ method, body }) => {
    if (method === 'PUT') written.push(body);
    return { status: 200, body: body ?? { items, metadata: { resourceVersion: '2' } } };
  });
  let deliver: Json;
  client.watch = (_resource, _scope, _version, onEvent) => new Promise(() => (deliver = onEvent));
  const drains = new Informer(client, DRAINS);
  await drains.start();
  return { client, drains, written, deliver: (event: Json) => deliver(event) };
}

test('a gate writes a request to the spec, and a reader sees it as pending', async () => {
  const { client, drains, written } = await cluster([drain({ phase: 'Cancelled', lastRequest, handledRequest: 1 })]);
  const recorder = new RequestRecorder(client, drains, pino({ enabled: false }));
  await recorder.record({ target: { kind: 'Node', name: 'a' }, request: forNode }, arrival(9), false);
  expect(written).toMatchObject([{ spec: { request: { serial: 2, afterSequence: 9 } } }]);
  expect(written[0].status).toBeUndefined();
  const read = DRAINS.convert!({ ...written[0], status: { lastRequest, handledRequest: 1 } });
  expect(isPending(read.status!)).toBe(true);
});

test('a repeat that is written after a later request does not set its time back', async () => {
  const { client, drains, written } = await cluster([drain({ phase: 'Failed', lastRequest, handledRequest: 1 })]);
  const recorder = new RequestRecorder(client, drains, pino({ enabled: false }));
  recorder.recordLater('node-a', forNode, { time: 1000, afterSequence: 5 });
  await recorder.record(
    { target: { kind: 'Node', name: 'a' }, request: forNode },
    { time: 2000, afterSequence: 9 },
    false,
  );
  await recorder.flush();
  expect(written.map(({ spec }) => Date.parse(spec.request.time))).toEqual([2000, 2000]);
});

test.each([
  ['no Drain', undefined, true],
  ['a request that waits for the coordinator', { lastRequest }, false],
  ['a request that began no attempt', { lastRequest, handledRequest: 1 }, true],
  ['a running drain', { phase: 'Draining', lastRequest }, false],
  ["a user's drain", { phase: 'Draining' }, true],
  ['a queued drain', { phase: 'Queued', reason: 'MaxUnavailable', lastRequest }, false],
  ['one that waits to be asked for', { phase: 'Queued', reason: 'AwaitingRequest', lastRequest }, true],
  ['a cancelled one', { phase: 'Cancelled', lastRequest }, true],
  ['one whose node has gone', { phase: 'Drained', goneTime: 'then', lastRequest }, true],
])('whether the same request is news to %s', (_what, status, expected) => {
  expect(isNews(status && drain(status), forPool)).toBe(expected);
});

test('a gate uses only sequence numbers that a new coordinator would find, and no absurd one', async () => {
  const numbered = [3, 70, 2 ** 60].map((finished) => drain({ sequence: { finished } }, `node-${finished}`));
  const { drains, deliver } = await cluster(numbered);
  const counter = new SequenceCounter(drains);
  const next = counter.issuer();
  expect([counter.latest(), next(), next()]).toEqual([70, 71, 72]);
  deliver({ type: 'DELETED', object: numbered[1] });
  expect([counter.latest(), next()]).toEqual([3, 73]);
});
