import { createPrivateKey, X509Certificate } from 'node:crypto';
import { instant, timestamp } from '../api/time.js';
import { DAY_MS, issueAuthority, issueServing, type KeyPair, SERVING_LIFE_MS } from './issue.js';

/**
 * The data of the Secret, decoded. Replicas of different versions share it during an upgrade, so a key never
 * changes its meaning, and keys that this version does not know are left alone.
 */
export interface Stored {
  'ca.crt': string;
  'ca.key': string;
  'tls.crt': string;
  'tls.key': string;
  /** CAs that have been replaced, and whose certificates some replica may still serve. Empty at other times. */
  'previous-ca.crt': string;
  /** When they leave the caBundle, in RFC 3339. */
  'previous-ca.until': string;
}

const RENEW_BEFORE_MS = 30 * DAY_MS;
/** How long a replaced CA stays trusted: enough for every replica to switch, but short in case its key has leaked. */
export const OVERLAP_MS = 10 * 60_000;

function certificatesIn(bundle: string): X509Certificate[] {
  return (bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).flatMap((pem) => {
    try {
      return [new X509Certificate(pem)];
    } catch {
      return [];
    }
  });
}

export function expiryOf(cert: string): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

/** Throws when either is not PEM. */
export function keyMatchesCertificate({ cert, key }: KeyPair): boolean {
  return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
}

function isValidBetween(pair: KeyPair, from: number, to: number): boolean {
  try {
    const start = Date.parse(new X509Certificate(pair.cert).validFrom);
    return keyMatchesCertificate(pair) && start <= from && expiryOf(pair.cert) > to;
  } catch {
    return false;
  }
}

export function trusts(bundle: string, cert: string): boolean {
  const certificate = new X509Certificate(cert);
  return certificatesIn(bundle).some((ca) => ca.ca && certificate.checkIssued(ca) && certificate.verify(ca.publicKey));
}

/** The caBundle follows from the Secret alone, so that replicas never disagree about it. */
export function bundleOf(stored: Stored): string {
  return stored['ca.crt'] + stored['previous-ca.crt'];
}

/** Whether node-forge can sign with it: an administrator may have put a CA of their own there. */
function canSign({ cert }: KeyPair): boolean {
  const { ca, publicKey } = new X509Certificate(cert);
  return ca && publicKey.asymmetricKeyType === 'rsa';
}

/**
 * What the Secret should hold now. `trusted` is the caBundle as it stands: when the Secret has been lost, it is the
 * only record of the CA whose certificate the replicas are still serving.
 */
export async function rotate(stored: Partial<Stored>, host: string, trusted: string, now: number): Promise<Stored> {
  let ca = { cert: stored['ca.crt'] ?? '', key: stored['ca.key'] ?? '' };
  let serving = { cert: stored['tls.crt'] ?? '', key: stored['tls.key'] ?? '' };
  let until = stored['previous-ca.until'] ?? '';
  let previous = instant(until) > now ? (stored['previous-ca.crt'] ?? '') : '';

  // A CA is replaced before any certificate that it signs could outlive it.
  if (!isValidBetween(ca, now, now + SERVING_LIFE_MS) || !canSign(ca)) {
    previous = [...new Set(certificatesIn(ca.cert + previous + trusted).map(String))].join('');
    until = timestamp(now + OVERLAP_MS);
    ca = await issueAuthority(now);
  }
  const servingIsGood =
    isValidBetween(serving, now, now + RENEW_BEFORE_MS) &&
    trusts(ca.cert, serving.cert) &&
    new X509Certificate(serving.cert).checkHost(host, { subject: 'never' });
  if (!servingIsGood) serving = await issueServing(ca, host, now);

  return {
    'ca.crt': ca.cert,
    'ca.key': ca.key,
    'tls.crt': serving.cert,
    'tls.key': serving.key,
    'previous-ca.crt': previous,
    'previous-ca.until': previous && until,
  };
}
