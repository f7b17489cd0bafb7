// For each backend: its `endpoint`, which the policy sets, and the `state` that it records on a member's Drain.
import { z } from 'zod';
import { objectName, rules } from './fields.js';

const secretName = objectName.describe("The Secret's name, in the StatefulSet's namespace.");
const secretRef = z.object({ name: secretName });
const caSecretRef = secretRef.extend({ key: z.string().max(253).optional().describe('The key. Default: ca.crt.') });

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

export const exclusion = z.object({
  nodeId: z.string().describe("The member's OpenSearch node ID."),
  scopes: z.array(z.enum(['persistent', 'transient'])).describe('The settings to which draingate adds the ID.'),
  endpoint: openSearchEndpoint.describe('Where to lift it, even after the policy has changed.'),
});

export const backendEndpoints = z.object({
  opensearch: openSearchEndpoint.describe('The OpenSearch or Elasticsearch cluster that the members belong to.'),
});

export const backendStates = z.object({
  opensearch: exclusion.describe("The member's exclusion from shard allocation."),
});

export type Endpoints = z.infer<typeof backendEndpoints>;
export type States = z.infer<typeof backendStates>;
export type BackendName = keyof Endpoints;
export const BACKEND_NAMES = backendEndpoints.keyof().options;

export type OpenSearchEndpoint = Endpoints['opensearch'];
export type Exclusion = States['opensearch'];
