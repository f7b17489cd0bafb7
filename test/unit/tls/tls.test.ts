import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { connect, createServer } from 'node:tls';
import { pino } from 'pino';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../../src/kube/clock.js';
import { watchCertificateFiles, type ServingCertificate } from '../../../src/tls/certificates.js';
import { AUTHORITY_LIFE_MS, DAY_MS, issueServing, type KeyPair } from '../../../src/tls/issue.js';
import { bundleOf, expiryOf, OVERLAP_MS, rotate, trusts, type Stored } from '../../../src/tls/rotation.js';
import { scratchDirectory, until } from '../../sandbox/index.js';

const host = 'draingate.draingate.svc';
const now = Date.now();
let first: Stored;
let other: Stored;
const servingOf = (stored: Stored): KeyPair => ({ cert: stored['tls.crt'], key: stored['tls.key'] });

beforeAll(async () => {
  [first, other] = await Promise.all([rotate({}, host, '', now), rotate({}, host, '', now)]);
});

async function handshake(pair: KeyPair, ca: string, servername: string) {
  const server = createServer(pair, (socket) => socket.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const socket = connect({ host: '127.0.0.1', port: (server.address() as AddressInfo).port, ca, servername });
  try {
    await once(socket, 'secureConnect');
  } finally {
    socket.destroy();
    server.close();
  }
}

describe('its own certificate', () => {
  test('is accepted for the Service, under its own CA only', async () => {
    await handshake(servingOf(first), bundleOf(first), host);
    await expect(handshake(servingOf(first), bundleOf(first), 'draingate.other.svc')).rejects.toThrow(/altnames/);
    await expect(handshake(servingOf(first), bundleOf(other), host)).rejects.toThrow(/verify/);
  });

  test('fits a namespace of the greatest length', async () => {
    const long = `draingate.${'n'.repeat(63)}.svc`;
    const stored = await rotate(first, long, '', now);
    await handshake(servingOf(stored), bundleOf(first), long);
  });

  test('is not renewed while it is valid, by a replica whose clock is behind too', async () => {
    for (const time of [now - 30 * 60_000, now, now + 59 * DAY_MS]) {
      expect(await rotate(first, host, bundleOf(other), time)).toEqual(first);
    }
  });

  test.each([61, 500])('is renewed under the same CA after %i days', async (days) => {
    const later = now + days * DAY_MS;
    const renewed = await rotate(first, host, bundleOf(first), later);
    expect(bundleOf(renewed)).toBe(bundleOf(first));
    expect(trusts(bundleOf(first), renewed['tls.crt'])).toBe(true);
    expect(expiryOf(renewed['tls.crt'])).toBeGreaterThan(later + 89 * DAY_MS);
  });

  test('gets a new CA before the old one could expire under it, and both are trusted for a while', async () => {
    const late = now + AUTHORITY_LIFE_MS - 91 * DAY_MS;
    const last = await rotate(first, host, '', late);
    expect(expiryOf(last['tls.crt'])).toBeLessThan(expiryOf(last['ca.crt']));

    const rotated = await rotate(last, host, bundleOf(last), late + 2 * DAY_MS);
    const trusted = (stored: Stored) => [last, rotated].map((one) => trusts(bundleOf(stored), one['tls.crt']));
    expect(rotated['ca.crt']).not.toBe(last['ca.crt']);
    expect(bundleOf(rotated).match(/BEGIN/g)).toHaveLength(2);
    expect(trusted(await rotate(rotated, host, '', late + 2 * DAY_MS + OVERLAP_MS - 1))).toEqual([true, true]);
    expect(trusted(await rotate(rotated, host, '', late + 2 * DAY_MS + OVERLAP_MS))).toEqual([false, true]);
  });

  test('keeps trusting the CA in the caBundle when the Secret is lost, twice in a row too', async () => {
    const second = await rotate({}, host, bundleOf(first).repeat(8), now);
    const third = await rotate({}, host, bundleOf(second), now);
    expect([first, second, third].map((one) => trusts(bundleOf(third), one['tls.crt']))).toEqual([true, true, true]);
    expect(bundleOf(third).match(/BEGIN/g)).toHaveLength(3);
  });

  test.each(['ca.crt', 'ca.key', 'tls.crt', 'tls.key'] as const)('is repaired when %s is damaged', async (key) => {
    for (const damage of ['-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----', other[key]]) {
      const repaired = await rotate({ ...first, [key]: damage }, host, bundleOf(first), now);
      await handshake(servingOf(repaired), bundleOf(repaired), host);
      expect(trusts(bundleOf(repaired), first['tls.crt'])).toBe(true);
      expect(await rotate(repaired, host, bundleOf(repaired), now)).toEqual(repaired);
    }
  });

  test('is read from a Secret that has only the four standard keys', async () => {
    const standard = { ...first, 'previous-ca.crt': undefined, 'previous-ca.until': undefined };
    expect(await rotate(standard, host, '', now)).toEqual(first);
  });

  test('has a positive serial number that no other has', async () => {
    const ca = { cert: first['ca.crt'], key: first['ca.key'] };
    const serials = [first['tls.crt'], (await issueServing(ca, host, now)).cert].map(
      (cert) => new X509Certificate(cert).serialNumber,
    );
    expect(serials[0]).toMatch(/^[4-7][0-9A-F]{31}$/);
    expect(serials[1]).not.toBe(serials[0]);
  });
});

describe('a certificate from files', () => {
  function setUp() {
    const directory = scratchDirectory();
    const stop = new AbortController();
    onTestFinished(() => (stop.abort(), directory.remove()));
    const files = { cert: join(directory.path, 'tls.crt'), key: join(directory.path, 'tls.key') };
    const used: ServingCertificate[] = [];
    const warnings: string[] = [];
    const clock = { ...systemClock, after: (_ms: number, callback: () => void) => systemClock.after(5, callback) };
    const log = pino({ level: 'warn' }, { write: (line) => void warnings.push(line) });
    const watch = () => watchCertificateFiles({ clock, signal: stop.signal, log }, files, (one) => used.push(one));
    const write = ({ cert, key }: KeyPair) => (writeFileSync(files.cert, cert), writeFileSync(files.key, key));
    return { used, warnings, watch, write };
  }

  test('is reloaded, and a half-written pair leaves the last good one in use', async () => {
    const { used, warnings, watch, write } = setUp();
    write(servingOf(first));
    await watch();
    expect(used).toEqual([{ ...servingOf(first), expiresAt: expiryOf(first['tls.crt']) }]);
    write({ cert: other['tls.crt'], key: first['tls.key'] });
    await until('a warning', () => warnings.length);
    expect(warnings.join()).not.toContain('PRIVATE');
    write(servingOf(other));
    await until('the reload', () => used.length > 1);
    expect(used.map(({ key }) => key)).toEqual([first['tls.key'], other['tls.key']]);
  });

  test('is refused at the start in one line that names the file and the cause', async () => {
    const { used, watch, write } = setUp();
    await expect(watch()).rejects.toThrow(/^cannot serve .*tls\.crt.*no such file.*$/);
    write({ cert: 'text', key: first['tls.key'] });
    await expect(watch()).rejects.toThrow(/^cannot serve .*tls\.crt.*$/);
    write({ cert: other['tls.crt'], key: first['tls.key'] });
    await expect(watch()).rejects.toThrow(/the key does not belong to the certificate$/);
    expect(used).toEqual([]);
  });
});
