import type { V1ValidatingWebhookConfiguration } from '@kubernetes/client-node';
import type { Logger } from 'pino';
import type { KubeClient } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import { INSTALLATION_NAME } from '../kube/installation.js';
import { resource, type Wire } from '../kube/resources.js';

export type WebhookConfiguration = Wire<V1ValidatingWebhookConfiguration>;
export const WEBHOOKS = resource<WebhookConfiguration>(
  'admissionregistration.k8s.io/v1',
  'validatingwebhookconfigurations',
);

export interface ClusterDeps {
  client: KubeClient;
  namespace: string;
  log: Logger;
}

export function webhookInformer(client: KubeClient): Informer<WebhookConfiguration> {
  return new Informer(client, WEBHOOKS, { fieldSelector: `metadata.name=${INSTALLATION_NAME}` });
}

/** Throws unless the configuration exists and belongs to the installation in this namespace. */
export function assertInstalledIn(
  namespace: string,
  configuration: WebhookConfiguration | undefined,
): asserts configuration is WebhookConfiguration {
  if (!configuration) throw new Error(`there is no ValidatingWebhookConfiguration ${INSTALLATION_NAME}: install it`);
  for (const { clientConfig } of configuration.webhooks ?? []) {
    const called = clientConfig.service?.namespace ?? namespace;
    if (called !== namespace) throw new Error(`the webhook calls namespace ${called}, not ${namespace}`);
  }
}
