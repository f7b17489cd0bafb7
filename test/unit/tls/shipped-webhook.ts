import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Json } from '../../sandbox/index.js';

const manifest = readFileSync(new URL('../../../manifests/install.yaml', import.meta.url), 'utf8');
const document = manifest.split(/^---$/m).find((text) => /^kind: ValidatingWebhookConfiguration$/m.test(text))!;

/** The webhook configuration of install.yaml, with a caBundle. */
export function shippedWebhook(): Json {
  const webhook = parse(document);
  for (const { clientConfig } of webhook.webhooks) clientConfig.caBundle = 'Y2E=';
  return webhook;
}
