import { describe, expect, test } from 'vitest';
import { DAY_MS } from '../../../src/tls/issue.js';
import { expiryOf, rotate, trusts } from '../../../src/tls/rotation.js';
import { missingFrom, resourceSchemaFields, shapeOf } from '../public-names.js';
import { releases, v2 } from '../release.js';
import { requestLabelOf } from '../restore.js';

describe.for(releases)('the fixtures of $name', (released) => {
  test('have a Drain in every phase for a Node, a Machine of a scale-down and a member, and every outcome', () => {
    const drains = released.objects('drains');
    const kindOf = ({ spec, status }) => (status.machine ? 'Machine' : spec.target.kind);
    const wanted = ['Node', 'Machine', 'Pod'].flatMap((kind) =>
      ['Queued', 'Draining', 'Drained', 'Failed', 'Cancelled'].map((phase) => `${kind} ${phase}`),
    );
    const found = drains.flatMap((drain) => [`${kindOf(drain)} ${drain.status.phase}`, drain.status.outcome]);
    expect(missingFrom(found, [...wanted, 'Complete', 'TimedOut', 'Forced', 'NodeDead'])).toEqual([]);
  });

  test('have a policy that sets every released field', () => {
    const [policy] = released.objects('policy');
    const set = shapeOf(policy, 'v1/DrainPolicy').map((line) => line.split(':')[0]);
    const fields = resourceSchemaFields(released.read('manifests/install.yaml'))
      .map(({ path }) => path)
      .filter((path) => path.startsWith('v1/DrainPolicy.spec') && !path.endsWith('*'));
    expect(fields).toContain('v1/DrainPolicy.spec.pools[].surge');
    expect(missingFrom(set, fields)).toEqual([]);
  });
});

describe('the fixtures of v2', () => {
  const drains = v2.objects('drains');
  const statusOf = (node: string) => drains.find(({ spec }) => spec.target.name === node).status;

  test('have a scale-down in the middle of its waves', () => {
    const phases = [...'abc'].map((suffix) => statusOf(`stored-scale-down-${suffix}`).phase);
    expect(phases.sort()).toEqual(['Drained', 'Draining', 'Queued']);
  });

  test('have a timeout that an attempt ignores', () => {
    expect(statusOf('stored-earlier-force-1')).toMatchObject({ origin: 'Denial', ignoredSpec: { timeout: '10h' } });
  });

  test('have requests and a command that no coordinator has looked at', () => {
    const [fresh, cancelled, draining] = [1, 2, 3].map((number) => statusOf(`stored-unseen-${number}`));
    expect([fresh.phase, cancelled.phase, draining.phase]).toEqual([undefined, 'Cancelled', 'Draining']);
    for (const { lastRequest, handledRequest = 0 } of [fresh, cancelled])
      expect(lastRequest.serial).toBeGreaterThan(handledRequest);
    expect(draining.handledCommand).toBeUndefined();
  });

  test('have an audit record of every action, each with the label that a restore would give it', () => {
    const records = v2.objects('records');
    const wanted = ['Remove', 'SetBypass', 'Drain', 'Force', 'Cancel', 'Pause', 'Resume', 'ChangePolicy'];
    expect(new Set(records.map(({ spec }) => spec.action))).toEqual(new Set(wanted));
    for (const record of records) expect(record.metadata.labels).toMatchObject(requestLabelOf(record));
  });
});

describe.for(releases)('the TLS Secret of $name', (released) => {
  const [{ data }] = released.objects('tls-secret');
  const stored = Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
  const expiry = expiryOf(stored['tls.crt']);
  const rotatedAt = (now: number) => rotate(stored, 'draingate.draingate.svc', stored['ca.crt'], now);

  test('is left as it is while its certificate has time left', async () => {
    expect(await rotatedAt(expiry - 80 * DAY_MS)).toMatchObject(stored);
  });

  test('gets its next certificate from the released CA', async () => {
    const next = await rotatedAt(expiry + DAY_MS);
    expect(next['ca.crt']).toBe(stored['ca.crt']);
    expect(expiryOf(next['tls.crt'])).toBeGreaterThan(expiry);
    expect(trusts(stored['ca.crt'], next['tls.crt'])).toBe(true);
  });
});
