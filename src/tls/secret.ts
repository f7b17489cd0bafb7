import { mapValues } from 'es-toolkit';
import { INSTALLATION_NAME, type InstallationDeps, ownedByDeployment } from '../kube/installation.js';
import { type Secret, SECRETS } from '../kube/resources.js';
import { bundleOf, rotate, type Stored } from './rotation.js';
import { assertInstalledIn, WEBHOOKS } from './webhook-entries.js';

export const SECRET_NAME = 'draingate-tls';

const encode = (text: string): string => Buffer.from(text).toString('base64');
const decode = (base64 = ''): string => Buffer.from(base64, 'base64').toString();

async function save(
  { client, namespace }: InstallationDeps,
  secret: Secret | undefined,
  stored: Stored,
): Promise<Secret> {
  const data = mapValues(stored, encode);
  if (secret) return client.patch(SECRETS, secret, { data });
  const metadata = {
    name: SECRET_NAME,
    labels: { 'app.kubernetes.io/name': INSTALLATION_NAME },
    ownerReferences: await ownedByDeployment(client, namespace),
  };
  const body = { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/tls', metadata, data };
  return client.create(SECRETS, body, namespace);
}

/**
 * Brings the Secret up to date, then the caBundle of every webhook entry, and returns what they hold.
 * When replicas race, one write wins and the others fail with 409.
 */
export async function syncSecretAndBundle(deps: InstallationDeps): Promise<Stored> {
  const { client, namespace, log } = deps;
  // In this order, the Secret is at least as new as the caBundle: a slow replica cannot put an old CA back.
  const configuration = await client.get(WEBHOOKS, { name: INSTALLATION_NAME });
  const secret = await client.get(SECRETS, { namespace, name: SECRET_NAME });
  const entries = configuration?.webhooks ?? [];
  const trusted = entries.map(({ clientConfig }) => decode(clientConfig.caBundle)).join('');

  const found = mapValues(secret?.data ?? {}, (value) => decode(value));
  const stored = await rotate(found, `${INSTALLATION_NAME}.${namespace}.svc`, trusted, client.clock.now());
  const changed = Object.entries(stored).flatMap(([key, value]) => (value === (found[key] ?? '') ? [] : [key]));
  if (changed.length > 0) {
    await save(deps, secret, stored);
    log.info({ changed }, `wrote the Secret ${SECRET_NAME}`);
  }

  assertInstalledIn(namespace, configuration);
  const caBundle = encode(bundleOf(stored));
  if (entries.some(({ clientConfig }) => clientConfig.caBundle !== caBundle)) {
    const webhooks = entries.map((entry) => ({ ...entry, clientConfig: { ...entry.clientConfig, caBundle } }));
    await client.replace(WEBHOOKS, { ...configuration, webhooks });
    log.info('wrote the caBundle');
  }
  return stored;
}
