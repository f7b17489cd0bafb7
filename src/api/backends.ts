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

const port = z.int().min(1).max(65_535);
const path = z
  .string()
  .max(512)
  .regex(/^\/[!-"$-~]*$/);

const httpEndpoint = z
  .object({
    port: port.describe("The port, at each member's pod address."),
    path: path.describe('Where POST starts the drain, GET reports on it and DELETE undoes it.'),
    removedPath: path.optional().describe('Where a survivor is told by POST that a member has gone.'),
    protocol: z
      .enum(['Drain', 'PrepareShutdown'])
      .optional()
      .describe("Drain, the default, or PrepareShutdown for Mimir's and Loki's endpoint."),
  })
  .meta(
    rules([
      "!has(self.removedPath) || !has(self.protocol) || self.protocol != 'PrepareShutdown'",
      'PrepareShutdown has no removedPath',
    ]),
  );

const httpState = z.object({
  endpoint: httpEndpoint.describe('Where to undo it, even after the policy has dropped the set.'),
  id: z.string().describe('The id of the attempt, as the member is told it.'),
  podUid: z.string().optional().describe('The UID of the pod that is asked to drain. Only its word is a proof.'),
  eviction: z.boolean().optional().describe('It is asked to drain for an eviction, which allows no scale-down.'),
  irreversible: z.boolean().optional().describe('It has said that its drain cannot be undone.'),
});

export const backendEndpoints = z.object({
  opensearch: openSearchEndpoint.describe('The OpenSearch or Elasticsearch cluster that the members belong to.'),
  http: httpEndpoint.describe('An endpoint on each member through which it drains itself.'),
});

export const backendStates = z.object({
  opensearch: exclusion
    .extend({ voting: z.boolean().optional().describe('It is excluded from the voting configuration too.') })
    .describe("The member's exclusion from shard allocation."),
  http: httpState.describe('What the member has been asked.'),
});

export type Endpoints = z.infer<typeof backendEndpoints>;
export type States = z.infer<typeof backendStates>;
export type BackendName = keyof Endpoints;
export const BACKEND_NAMES = backendEndpoints.keyof().options;

export type OpenSearchEndpoint = Endpoints['opensearch'];
export type Exclusion = States['opensearch'];
export type HttpEndpoint = Endpoints['http'];

/** Such a member keeps its data until it stops. It then hands it over and leaves its cluster, whatever stopped it. */
export function onlyPrepares(guard: Partial<Endpoints> | undefined): boolean {
  return guard?.http?.protocol === 'PrepareShutdown';
}
