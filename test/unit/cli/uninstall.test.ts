import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { INSTALLED, RECORDS_CRD, WEBHOOK } from '../../../src/cli/client/installation.js';
import { coordinatorStopped } from '../../../src/cli/uninstall/run.js';
import { KubeClient } from '../../../src/kube/client.js';

test('uninstall knows every object of the manifest', () => {
  const manifest = readFileSync(new URL('../../../manifests/install.yaml', import.meta.url), 'utf8');
  const shipped = parseAllDocuments(manifest)
    .map((document) => document.toJS())
    .filter((object) => object && object.kind !== 'Namespace')
    .map(({ apiVersion, kind, metadata }) => [apiVersion, kind, metadata.name, 'namespace' in metadata]);
  const known = [WEBHOOK, RECORDS_CRD, ...INSTALLED].map((one) => [
    one.resource.apiVersion,
    one.kind,
    one.name,
    one.namespaced,
  ]);
  expect(known).toEqual(expect.arrayContaining(shipped));
});

describe('before it undoes anything, uninstall', () => {
  /** How long it waits for a Lease that is renewed until `renewedUntil`, on a clock that jumps. */
  async function secondsWaited(renewedUntil) {
    let now = 0;
    const clock = {
      now: () => now,
      after(ms, callback) {
        if (ms <= 1000) setImmediate(() => ((now += ms), callback()));
        return () => {};
      },
    };
    const pods = { items: [{ metadata: { deletionTimestamp: 'long ago' } }], metadata: {} };
    const lease = () => ({
      metadata: { resourceVersion: String(Math.floor(Math.min(now, renewedUntil) / 2000)) },
      spec: { holderIdentity: 'replica-a', leaseDurationSeconds: 12 },
    });
    const send = async ({ path }) => ({ status: 200, body: path.endsWith('/pods') ? pods : lease() });
    await coordinatorStopped(new KubeClient({ send }, clock, new AbortController().signal), 'draingate');
    return Math.floor(now / 1000);
  }

  test("waits out the Lease of a server that died, whatever that server's clock said", async () => {
    expect(await secondsWaited(0)).toBe(12);
    expect(await secondsWaited(28_000)).toBe(40);
  });

  test('refuses to work while a coordinator is still running', async () => {
    await expect(secondsWaited(Infinity)).rejects.toThrow('replica-a still coordinates');
  });
});
