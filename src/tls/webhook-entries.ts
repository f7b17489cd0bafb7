// The webhook configuration and its entries: the route of each, and the secret path on which the API server calls it.
import { randomBytes } from 'node:crypto';
import type { V1ValidatingWebhookConfiguration } from '@kubernetes/client-node';
import { z } from 'zod';
import { readAnnotation } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import { INSTALLATION_NAME } from '../kube/installation.js';
import { resource, type Wire } from '../kube/resources.js';

export type WebhookConfiguration = Wire<V1ValidatingWebhookConfiguration>;
export const WEBHOOKS = resource<WebhookConfiguration>(
  'admissionregistration.k8s.io/v1',
  'validatingwebhookconfigurations',
);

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

/** The chart leaves the paths out, and says here which route answers each entry. */
export const ROUTES_ANNOTATION = 'draingate.io/routes';
/** The chart's value `users`. The server learns from it why a match condition has let a delete through. */
const USERS_ANNOTATION = 'draingate.io/users';
/** The entry for the deletes of unreachable Nodes, which pass while draingate is down. */
const UNREACHABLE_NODES = 'unreachable-nodes.draingate.io';
/** kube/transport.ts keeps a secret of this form out of errors. */
const SECRET_PATH = /^\/([a-z-]+\.draingate\.io)\/[0-9a-f]{32}$/;

const names = z.array(z.string()).nullish();
const routes = z.record(z.string(), z.enum(['validate', 'rules', 'observe', 'overrides']));

const observedUsers = z.object({ cloudController: names, vmRecreation: names, karpenter: names });
export type ObservedUsers = z.infer<typeof observedUsers>;

export interface WebhookEntry {
  name: string;
  route: z.infer<typeof routes>[string];
  path: string;
  rules: { apiGroups?: string[]; resources?: string[] }[];
  users?: ObservedUsers;
}

/** The entries that the annotation lists. Any other has a path of the chart's choosing, and is left alone. */
export function entriesOf(configuration: WebhookConfiguration | undefined): WebhookEntry[] {
  const routeOf = routesIn(configuration?.metadata.annotations?.[ROUTES_ANNOTATION]);
  const users = configuration && readAnnotation(configuration, USERS_ANNOTATION, observedUsers);
  return (configuration?.webhooks ?? []).flatMap(({ name, rules = [], clientConfig: { service } }) => {
    const route = routeOf[name];
    return route && service ? { name, route, path: service.path ?? '', rules, users } : [];
  });
}

function routesIn(annotation = '{}'): z.infer<typeof routes> {
  try {
    return routes.parse(JSON.parse(annotation));
  } catch (error) {
    throw new Error(`the annotation ${ROUTES_ANNOTATION} is damaged: apply the installation again`, { cause: error });
  }
}

/** The name of the entry that a secret path was made for. Nothing for any other path. */
export function entryNameIn(path: string): string | undefined {
  return SECRET_PATH.exec(path)?.[1];
}

/** Whether the API server would send a review of this resource to the entry. */
export function covers(
  { rules }: WebhookEntry,
  { group, resource, subresource }: { group: string; resource: string; subresource?: string },
): boolean {
  const name = subresource ? `${resource}/${subresource}` : resource;
  return rules.some(({ apiGroups, resources }) => apiGroups?.includes(group) && resources?.includes(name));
}

/** Each entry has a secret of its own, since whoever is quoted one in an error must not be able to use the others. */
export function withNewPaths(configuration: WebhookConfiguration): WebhookConfiguration {
  const listed = entriesOf(configuration).map(({ name }) => name);
  const copy = structuredClone(configuration);
  for (const { name, clientConfig } of copy.webhooks ?? []) {
    if (clientConfig.service && listed.includes(name)) {
      clientConfig.service.path = `/${name}/${randomBytes(16).toString('hex')}`;
    }
  }
  return copy;
}

/**
 * The chart leaves this entry's failurePolicy at Fail. If it said Ignore, those deletes would pass unchecked for as long
 * as the entry has no path, as during an installation or an upgrade. Returns the same object if nothing is to change.
 */
export function withUnreachableNodesFailingOpen(configuration: WebhookConfiguration): WebhookConfiguration {
  const { webhooks = [] } = configuration;
  const closed = webhooks.find(({ name, failurePolicy }) => name === UNREACHABLE_NODES && failurePolicy !== 'Ignore');
  if (!closed) return configuration;
  return {
    ...configuration,
    webhooks: webhooks.map((entry) => (entry === closed ? { ...entry, failurePolicy: 'Ignore' } : entry)),
  };
}
