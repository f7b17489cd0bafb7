import { z } from 'zod';
import { caSecretRef, secretRef } from '../../../api/backends.js';
import { rules } from '../../../api/fields.js';

const openSearchEndpoint = z.object({
  url: z
    .string()
    .max(512)
    .meta(
      rules([
        "self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')",
        'must be an http or https URL with no query and no credentials (use credentialsSecretRef)',
      ]),
    )
    .describe("The cluster's HTTP endpoint."),
  credentialsSecretRef: secretRef
    .optional()
    .describe('A Secret with the keys username and password, for basic authentication.'),
  caSecretRef: caSecretRef.optional().describe("A Secret with the CA that signed the endpoint's certificate."),
});

const exclusion = z.object({
  nodeId: z.string().describe("The member's OpenSearch node ID."),
  scopes: z.array(z.enum(['persistent', 'transient'])).describe('The settings to which draingate adds the ID.'),
  endpoint: openSearchEndpoint.describe('Where to lift it, even after the policy has changed.'),
  voting: z.boolean().optional().describe('It is excluded from the voting configuration too.'),
});

export type OpenSearchEndpoint = z.infer<typeof openSearchEndpoint>;
export type Exclusion = z.infer<typeof exclusion>;

export const fields = {
  endpoint: openSearchEndpoint.describe('The OpenSearch or Elasticsearch cluster that the members belong to.'),
  state: exclusion.describe("The member's exclusion from shard allocation."),
};

declare module '../../../api/backends.js' {
  interface BackendFields {
    opensearch: typeof fields;
  }
}
