import { describe, expect, test } from 'vitest';
import { convertDrain } from '../../../src/api/conversions.js';
import type { Json } from '../../sandbox/client.js';

const spec = { timeout: '6s', onTimeout: 'Force' };
const running = { phase: 'Draining', startTime: '2026-01-01T12:00:00Z', deadline: '2026-01-01T12:45:00Z' };
const converted = (spec: Json, status: Json): Json =>
  JSON.parse(JSON.stringify(convertDrain({ metadata: {}, spec, status } as Json).status));

describe('an attempt that 0.2 stored', () => {
  const stored = { ...running, sequence: { attempt: 1, queued: 1 } };

  test("keeps a user's choices", () => {
    expect(converted(spec, { ...stored, origin: 'User' }).choices).toEqual(spec);
  });

  test('has none that a denial found, but one that was edited since', () => {
    const status = converted(spec, { ...stored, origin: 'Denial', ignoredSpec: { ...spec, timeout: '5s' } });
    expect([status.choices, status.ignoredSpec]).toEqual([{ timeout: '6s' }, undefined]);
  });
});

describe('an attempt that 0.1 stored', () => {
  test("keeps its deadline as the policy's timeout, unless that was its Machine's", () => {
    expect(converted({}, running).policyTimeout).toBe('2700000ms');
    expect(converted({}, { ...running, lastRequest: { timeout: '45m' } }).policyTimeout).toBeUndefined();
  });

  test('has no choices if a denial began it', () => {
    expect(converted(spec, { ...running, origin: 'Denial' }).choices).toEqual({});
  });
});

test("an attempt of today's is read as it is", () => {
  const drain: Json = { metadata: {}, spec, status: { ...running, origin: 'User', choices: {} } };
  expect(convertDrain(drain)).toBe(drain);
});

test.each(['Draining', 'Drained', 'Failed', 'Cancelled'])(
  "the exclusion of a Drain that is %s becomes OpenSearch's state",
  (phase) => {
    const exclusion = { nodeId: 'id', scopes: ['persistent'], endpoint: { url: 'http://search.test' } };
    const { status } = convertDrain({ metadata: {}, spec: {}, status: { phase, exclusion } } as Json);
    expect(status!.backend).toEqual({ opensearch: exclusion });
    expect(status).not.toHaveProperty('exclusion');
  },
);
