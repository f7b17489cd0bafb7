import { z } from 'zod';
import { caSecretRef, port, secretRef } from '../../../api/backends.js';
import { rules } from '../../../api/fields.js';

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

export type ValkeyEndpoint = z.infer<typeof valkeyEndpoint>;
export type ValkeyState = z.infer<typeof valkeyState>;

export const fields = {
  endpoint: valkeyEndpoint.describe('The members form a Valkey Cluster or Redis Cluster.'),
  state: valkeyState.describe("The member's part in its cluster."),
};

declare module '../../../api/backends.js' {
  interface BackendFields {
    valkey: typeof fields;
  }
}
