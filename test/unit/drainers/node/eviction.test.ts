import { expect, test } from 'vitest';
import { evict, refusalBlocker } from '../../../../src/drainers/node/eviction.js';
import type { Reply } from '../../../../src/kube/transport.js';
import type { Json } from '../../../sandbox/index.js';
import { BUDGET_REFUSAL, pod, scriptedClient } from './objects.js';

const web = pod('web');
const refusal = (status: number, message: string, reason?: string): Reply => ({
  status,
  body: { message, details: { causes: [{ reason }] } },
});
const resultOf = (reply: Reply, live: Json = web) => {
  const found = { status: live ? 200 : 404, body: live };
  return evict(scriptedClient(({ method }) => (method === 'POST' ? reply : found)).client, web);
};

test.for([
  [{ status: 201, body: {} }, { type: 'Accepted' }],
  [refusal(403, 'terminating', 'NamespaceTerminating'), { type: 'Accepted' }],
  [BUDGET_REFUSAL, { type: 'DisruptionBudget', detail: 'web needs 2' }],
  [
    { ...refusal(429, 'mind the disruption budget'), retryAfterSeconds: 7 },
    { type: 'EvictionDenied', detail: 'mind the disruption budget', retryAfterMs: 7000 },
  ],
  [
    { ...refusal(429, 'tomorrow'), retryAfterSeconds: 86_400 },
    { type: 'EvictionDenied', detail: 'tomorrow', retryAfterMs: 60_000 },
  ],
  [refusal(403, 'no right'), { type: 'EvictionDenied', detail: 'no right', retryAfterMs: 0 }],
  [
    refusal(500, 'has more than one PodDisruptionBudget'),
    { type: 'MultipleBudgets', detail: 'has more than one PodDisruptionBudget' },
  ],
  [
    { status: 502, body: '<html>' },
    { type: 'EvictionDenied', detail: 'status 502', retryAfterMs: 0 },
  ],
] as const)('the reply %j means %j', async ([reply, result]) => {
  expect(await resultOf(reply)).toEqual(result);
});

test.for([404, 409])('after %i the pod is gone only if a live read agrees', async (status) => {
  const reply = refusal(status, 'no');
  expect(await resultOf(reply, null)).toEqual({ type: 'Gone' });
  expect(await resultOf(reply, pod('web', { uid: 'another' }))).toEqual({ type: 'Gone' });
  expect(await resultOf(reply, web)).toMatchObject({ type: 'EvictionDenied' });
});

test('a call that gets no reply blames no webhook and no budget', async () => {
  const { client } = scriptedClient(() => Promise.reject(new Error('connection reset')));
  expect(await evict(client, web)).toEqual({ type: 'Unreachable', detail: 'connection reset' });
});

test('an abort cuts off no call that was sent, and lets no other be sent', async () => {
  const cutOff: boolean[] = [];
  const { client, life } = scriptedClient((_call, signal) => {
    life.abort();
    cutOff.push(signal.aborted);
    return { status: 201, body: {} };
  });
  expect(await evict(client, web)).toEqual({ type: 'Accepted' });
  await evict(client, web);
  expect(cutOff).toEqual([false]);
});

test('several budgets are reported in a whole sentence before they have been listed', () => {
  const { message } = refusalBlocker(web, { type: 'MultipleBudgets', detail: '' }, []);
  expect(message).toMatch(/^More than one budget covers it, so/);
});
