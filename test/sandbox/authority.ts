import { generateKeyPair, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import forge from 'node-forge';

export interface KeyPair {
  cert: string;
  key: string;
}

export interface Authority {
  cert: string;
  /** A certificate for a client of that name and groups, which also serves loopback, or else `host`. */
  issue(name: string, groups?: string[], host?: string): KeyPair;
}

export async function newKey(): Promise<string> {
  const { privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  return privateKey.export({ type: 'pkcs1', format: 'pem' }) as string;
}

/** A throw-away CA, which may be the intermediate of a root that nobody has. Its leaves share one key, for speed. */
export async function newAuthority(name = 'sandbox-ca', { intermediate = false } = {}): Promise<Authority> {
  const [caKey, leafKey, rootKey] = await Promise.all([newKey(), newKey(), intermediate ? newKey() : undefined]);
  const issuer = [{ name: 'commonName', value: name }];

  function sign(key: string, subject: forge.pki.CertificateField[], extensions: object[]): string {
    const { n, e } = forge.pki.privateKeyFromPem(key);
    const certificate = forge.pki.createCertificate();
    certificate.publicKey = forge.pki.setRsaPublicKey(n, e);
    certificate.serialNumber = `41${randomBytes(8).toString('hex')}`;
    certificate.validity.notBefore = new Date(Date.now() - 3_600_000);
    certificate.validity.notAfter = new Date(Date.now() + 7 * 86_400_000);
    certificate.setSubject(subject);
    const isByRoot = rootKey && key === caKey;
    certificate.setIssuer(isByRoot ? [{ name: 'commonName', value: 'root' }] : issuer);
    certificate.setExtensions(extensions);
    certificate.sign(forge.pki.privateKeyFromPem(isByRoot ? rootKey : caKey), forge.md.sha256.create());
    return forge.pki.certificateToPem(certificate);
  }

  const text = (name: string, value: string) => ({ name, value, valueTagClass: forge.asn1.Type.UTF8 as number });
  const altNames = [
    { type: 7, ip: '127.0.0.1' },
    { type: 2, value: 'localhost' },
  ];
  return {
    cert: sign(caKey, issuer, [
      { name: 'basicConstraints', cA: true },
      { name: 'keyUsage', keyCertSign: true },
    ]),
    issue: (user, groups = [], host) => ({
      key: leafKey,
      cert: sign(
        leafKey,
        [text('commonName', user), ...groups.map((group) => text('organizationName', group))],
        [
          { name: 'extKeyUsage', serverAuth: true, clientAuth: true },
          { name: 'subjectAltName', altNames: host ? [{ type: 2, value: host }] : altNames },
        ],
      ),
    }),
  };
}
