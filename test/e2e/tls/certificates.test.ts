import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { describe, expect, test } from 'vitest';
import { AUTHORITY_LIFE_MS, DAY_MS, issueAuthority, issueServing } from '../../../src/tls/issue.js';
import { until, useSandbox, WEBHOOK, type Json, type Replica } from '../../sandbox/index.js';
import { useReviewTraffic } from '../review-traffic.js';

const sandbox = useSandbox({ replicas: 2, freshCertificate: true });
const { ask, withoutFailedAdmission } = useReviewTraffic(sandbox);
const SECRET = '/api/v1/namespaces/draingate/secrets/draingate-tls';
const decode = (base64 = '') => Buffer.from(base64, 'base64').toString();
const encode = (text: string) => Buffer.from(text).toString('base64');

describe('certificates', () => {
  async function servedBy({ port }: Replica): Promise<string> {
    const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false });
    await once(socket, 'secureConnect');
    const { fingerprint256 } = socket.getPeerCertificate();
    socket.destroy();
    return fingerprint256;
  }

  /** Waits until the Secret holds a certificate other than `old`, every entry trusts it and every replica serves it. */
  function agreement(old?: string): Promise<Json> {
    return until(
      'the Secret, the caBundle and the replicas to agree',
      async () => {
        const data = (await sandbox.api.find(SECRET))?.data;
        if (!data || data['tls.crt'] === old) return undefined;
        const { webhooks } = await sandbox.api.get(WEBHOOK);
        const bundle = decode(data['ca.crt']) + decode(data['previous-ca.crt']);
        const { fingerprint256 } = new X509Certificate(decode(data['tls.crt']));
        const served = await Promise.all(sandbox.replicas.running.map(servedBy));
        const trusted = webhooks.every(({ clientConfig }: Json) => decode(clientConfig.caBundle) === bundle);
        return trusted && served.every((one) => one === fingerprint256) && data;
      },
      { interval: 250 },
    );
  }

  test('replicas that start together agree on one CA', async () => {
    const data = await agreement();
    expect(decode(data['previous-ca.crt'])).toBe('');
    expect(sandbox.replicas.logs().filter(({ msg }) => /wrote the Secret/.test(msg))).toHaveLength(1);
  });

  test('a certificate near its end is renewed under the same CA, with no failed admission', async () => {
    const before = await agreement();
    const ca = { cert: decode(before['ca.crt']), key: decode(before['ca.key']) };
    const aged = await issueServing(ca, 'draingate.draingate.svc', Date.now() - 80 * DAY_MS);
    await withoutFailedAdmission(async () => {
      await sandbox.api.patch(SECRET, {
        data: { 'tls.crt': encode(aged.cert), 'tls.key': encode(aged.key), later: 'eA==' },
      });
      expect(await agreement(encode(aged.cert))).toMatchObject({ 'ca.crt': before['ca.crt'], later: 'eA==' });
    });
  });

  test('a CA near its end is replaced, and leaves the caBundle after the overlap, with no failed admission', async () => {
    const before = await agreement();
    const aged = await issueAuthority(Date.now() - AUTHORITY_LIFE_MS + 60 * DAY_MS);
    await withoutFailedAdmission(async () => {
      await sandbox.api.patch(SECRET, { data: { 'ca.crt': encode(aged.cert), 'ca.key': encode(aged.key) } });
      const rotated = await agreement(before['tls.crt']);
      expect(decode(rotated['previous-ca.crt'])).toContain(decode(before['ca.crt']));
      await sandbox.api.patch(SECRET, { data: { 'previous-ca.until': encode(new Date().toISOString()) } });
      await expect.poll(async () => decode((await agreement())['previous-ca.crt'])).toBe('');
      expect((await ask()).status).toBe(403);
    });
  });

  test('a deleted Secret is replaced by a new CA, with no failed admission', async () => {
    const before = await agreement();
    await withoutFailedAdmission(async () => {
      await sandbox.api.delete(SECRET);
      expect((await agreement(before['tls.crt']))['ca.key']).not.toBe(before['ca.key']);
    });
  });

  test('a wiped caBundle is repaired', async () => {
    const before = await agreement();
    const { webhooks } = await sandbox.api.get(WEBHOOK);
    const wipe = webhooks.map((_: Json, i: number) => ({ op: 'remove', path: `/webhooks/${i}/clientConfig/caBundle` }));
    await sandbox.api.patch(WEBHOOK, wipe, 'json');
    expect(await agreement()).toEqual(before);
    await expect.poll(async () => (await ask()).status).toBe(403);
    expect(JSON.stringify(sandbox.replicas.logs())).not.toMatch(/PRIVATE KEY|LS0tLS1CRUdJTi/);
  });
});
