import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { KubeClient } from '../../../src/kube/client.js';
import { systemClock } from '../../../src/kube/clock.js';
import { Informer } from '../../../src/kube/informer.js';
import { NODES } from '../../../src/kube/resources.js';
import { SharedInformers } from '../../../src/kube/shared-informers.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('a watch closes once nobody has used it for a while, and listeners hear of the next one too', async () => {
  const watches: AbortSignal[] = [];
  const metadata = { name: 'a', resourceVersion: '1' };
  const transport = {
    send: async () => ({ status: 200, body: { items: [{ metadata }], metadata } }),
    watch: (_path, _query, _onEvent, signal) => (watches.push(signal), new Promise<void>(() => {})),
  };
  const client = new KubeClient(
    transport,
    { ...systemClock, monotonic: () => Date.now() },
    new AbortController().signal,
  );
  const informers = new SharedInformers();
  const seen = [];
  informers.subscribe((node) => seen.push(node.metadata.name));
  const useAndWait = (ms: number) => {
    informers.use(client, 'nodes', 1000, (own) => new Informer(own, NODES));
    return vi.advanceTimersByTimeAsync(ms);
  };
  const closed = () => watches.map(({ aborted }) => aborted);

  await useAndWait(900);
  await useAndWait(900);
  expect(closed()).toEqual([false]);
  await vi.advanceTimersByTimeAsync(200);
  expect(closed()).toEqual([true]);
  await useAndWait(1);
  expect([closed(), seen]).toEqual([
    [true, false],
    ['a', 'a'],
  ]);
});
