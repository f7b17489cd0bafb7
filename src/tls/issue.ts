import { generateKeyPair, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import forge from 'node-forge';

/** Both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export const DAY_MS = 86_400_000;
export const AUTHORITY_LIFE_MS = 3650 * DAY_MS;
export const SERVING_LIFE_MS = 90 * DAY_MS;
/** A certificate is valid from an hour ago, so that an API server whose clock is behind accepts it. */
const BACKDATE_MS = 3_600_000;
const DNS_NAME = 2;

interface CertificateRequest {
  commonName: string;
  now: number;
  lifeMs: number;
  extensions: object[];
  /** Without one the certificate signs itself. */
  issuer?: KeyPair;
}

async function issue({ commonName, now, lifeMs, extensions, issuer }: CertificateRequest): Promise<KeyPair> {
  const { publicKey, privateKey: key } = await promisify(generateKeyPair)('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
  const certificate = forge.pki.createCertificate();
  certificate.publicKey = forge.pki.publicKeyFromPem(publicKey);
  // A first byte of 0x40 keeps the number positive and its encoding minimal, as Go requires.
  certificate.serialNumber = `40${randomBytes(15).toString('hex')}`;
  certificate.validity.notBefore = new Date(now - BACKDATE_MS);
  certificate.validity.notAfter = new Date(now + lifeMs);
  certificate.setSubject([{ name: 'commonName', value: commonName }]);
  certificate.setIssuer((issuer ? forge.pki.certificateFromPem(issuer.cert) : certificate).subject.attributes);
  certificate.setExtensions(extensions);
  certificate.sign(forge.pki.privateKeyFromPem(issuer?.key ?? key), forge.md.sha256.create());
  return { cert: forge.pki.certificateToPem(certificate).replaceAll('\r', ''), key };
}

export function issueAuthority(now: number): Promise<KeyPair> {
  return issue({
    // Two CAs share a bundle during a rotation, and a verifier picks the issuer by name.
    commonName: `draingate-ca-${randomBytes(4).toString('hex')}`,
    now,
    lifeMs: AUTHORITY_LIFE_MS,
    extensions: [
      { name: 'basicConstraints', critical: true, cA: true, pathLenConstraint: 0 },
      { name: 'keyUsage', critical: true, keyCertSign: true },
      { name: 'subjectKeyIdentifier' },
    ],
  });
}

export function issueServing(issuer: KeyPair, host: string, now: number): Promise<KeyPair> {
  return issue({
    // The host can be longer than a common name may be.
    commonName: 'draingate',
    now,
    lifeMs: SERVING_LIFE_MS,
    issuer,
    extensions: [
      { name: 'basicConstraints', critical: true, cA: false },
      { name: 'keyUsage', critical: true, digitalSignature: true, keyEncipherment: true },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames: [{ type: DNS_NAME, value: host }] },
    ],
  });
}
