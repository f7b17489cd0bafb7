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

const valkeyEndpoint = z
  .object({
    port: port.optional().describe("The port, at each member's pod address. Default: 6379."),
    credentialsSecretRef: secretRef
      .optional()
      .describe('A Secret with the key password, and with username unless that is default.'),
    caSecretRef: caSecretRef
      .optional()
      .describe("A Secret with the CA that signed the members' certificates. It turns TLS on."),
    certificateSecretRef: secretRef
      .optional()
      .describe('A Secret with the keys tls.crt and tls.key, for members that ask for a client certificate.'),
  })
  .meta(rules(['has(self.caSecretRef) || !has(self.certificateSecretRef)', 'certificateSecretRef needs caSecretRef']));

const valkeyState = z.object({
  endpoint: valkeyEndpoint.describe('How to reach the cluster, even after the policy has dropped the set.'),
  nodeId: z.string().describe("The member's node ID, which the survivors are to forget."),
  accepted: z.boolean().optional().describe('Nothing refuses its removal. The other victims wait for this.'),
  leavingPrimaryId: z
    .string()
    .optional()
    .describe("The ID of its shard's primary, if that was leaving too. It may be its own."),
  movesSlots: z.boolean().optional().describe('It gives its slots away, which cannot be undone, and one may be open.'),
  replicaMigration: z.boolean().optional().describe('draingate has switched its cluster-allow-replica-migration off.'),
});

export const backendEndpoints = z.object({
  opensearch: openSearchEndpoint.describe('The OpenSearch or Elasticsearch cluster that the members belong to.'),
  valkey: valkeyEndpoint.describe('The members form a Valkey Cluster or Redis Cluster.'),
  http: httpEndpoint.describe('An endpoint on each member through which it drains itself.'),
});

export const backendStates = z.object({
  opensearch: exclusion
    .extend({ voting: z.boolean().optional().describe('It is excluded from the voting configuration too.') })
    .describe("The member's exclusion from shard allocation."),
  valkey: valkeyState.describe("The member's part in its cluster."),
  http: httpState.describe('What the member has been asked.'),
});

export type Endpoints = z.infer<typeof backendEndpoints>;
export type States = z.infer<typeof backendStates>;
export type BackendName = keyof Endpoints;
export const BACKEND_NAMES = backendEndpoints.keyof().options;

export type OpenSearchEndpoint = Endpoints['opensearch'];
export type Exclusion = States['opensearch'];
export type ValkeyEndpoint = Endpoints['valkey'];
export type ValkeyState = States['valkey'];
export type HttpEndpoint = Endpoints['http'];

/** Such a member keeps its data until it stops. It then hands it over and leaves its cluster, whatever stopped it. */
export function onlyPrepares(guard: Partial<Endpoints> | undefined): boolean {
  return guard?.http?.protocol === 'PrepareShutdown';
}
