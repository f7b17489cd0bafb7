import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DAY_MS } from '../../../src/tls/issue.js';
import { expiryOf, rotate, trusts } from '../../../src/tls/rotation.js';
import { missingFrom, resourceSchemaFields, shapeOf } from '../public-names.js';
import { checkout, released } from '../release.js';

describe('the fixtures', () => {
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

  test('have a program whose dependencies this checkout installs', () => {
    const names = Object.keys(JSON.parse(released.read('package.json')).dependencies);
    expect(names.filter((name) => !existsSync(join(checkout, 'node_modules', name)))).toEqual([]);
  });
});

describe('the released TLS Secret', () => {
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
