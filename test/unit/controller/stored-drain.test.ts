import { describe, expect, test } from 'vitest';
import { StoredDrain } from '../../../src/controller/stored-drain.js';
import { ApiError } from '../../../src/kube/client.js';

const COUNTS = [{ user: 'autoscaler', count: 2 }];

/** A worker has read version 1. Since then the Drain's status has been given `change`, as version 2. */
function outdated(phase, change, isCached) {
  const at = (resourceVersion, status) => ({
    metadata: { name: 'node-a', resourceVersion },
    spec: { target: { kind: 'Node', name: 'a' } },
    status,
  });
  const read = at('1', { phase });
  const server = { drain: at('2', { phase, ...change }) };
  const client = {
    clock: { now: () => 0 },
    get: async () => server.drain,
    async replace(_resource, { metadata, status }) {
      if (metadata.resourceVersion !== server.drain.metadata.resourceVersion) throw new ApiError({ status: 409 });
      return (server.drain = at('3', status));
    },
  };
  const stored = new StoredDrain(read, {
    client,
    drains: { get: () => (isCached ? server.drain : read), upsert: (drain) => drain },
    log: { info() {} },
    events: { emit() {} },
    metrics: { finished: { inc() {} } },
  });
  return { server, stored };
}

describe.each([
  ['has', true],
  ['has not', false],
])('when the cache %s seen the newer version', (_seen, isCached) => {
  test('a drain ends over new counts of denials, and keeps them', async () => {
    const { server, stored } = outdated('Draining', { requests: COUNTS }, isCached);
    await stored.save({ phase: 'Drained' });
    expect(server.drain.status).toMatchObject({ phase: 'Drained', requests: COUNTS });
  });

  test('a drain does not end over a new request', async () => {
    const { stored } = outdated('Draining', { requests: COUNTS, lastRequest: { serial: 2 } }, isCached);
    await expect(stored.save({ phase: 'Drained' })).rejects.toMatchObject({ status: 409 });
  });

  test.each([undefined, 'Queued', 'Failed', 'Cancelled'])(
    'a drain in phase %s does not start over new counts, since its place may have gone to another',
    async (phase) => {
      const { stored } = outdated(phase, { requests: COUNTS }, isCached);
      await expect(stored.save({ phase: 'Draining' })).rejects.toMatchObject({ status: 409 });
    },
  );
});
