import type { Client, Json } from './client.js';

export const WEBHOOK = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/draingate';

/** The path on which the API server calls each entry now, by the entry's first name, such as `nodes`. */
export async function webhookPaths(api: Client): Promise<Record<string, string>> {
  const { webhooks } = await api.get(WEBHOOK);
  return Object.fromEntries(webhooks.map((entry: Json) => [entry.name.split('.')[0], entry.clientConfig.service.path]));
}

/** The path of the first entry whose rules have the resource of this review. */
export async function pathForReview(api: Client, { request }: Json): Promise<string> {
  const resource = [request.resource.resource, request.subResource].filter(Boolean).join('/');
  const { webhooks } = await api.get(WEBHOOK);
  const entry = webhooks.find(({ rules }: Json) => rules.some((rule: Json) => rule.resources.includes(resource)));
  if (!entry) throw new Error(`No webhook entry takes reviews of ${resource}`);
  return entry.clientConfig.service.path;
}
