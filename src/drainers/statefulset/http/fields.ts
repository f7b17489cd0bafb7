import { z } from 'zod';
import { port } from '../../../api/backends.js';
import { rules } from '../../../api/fields.js';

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

export type HttpEndpoint = z.infer<typeof httpEndpoint>;

export const fields = {
  endpoint: httpEndpoint.describe('An endpoint on each member through which it drains itself.'),
  state: httpState.describe('What the member has been asked.'),
};

declare module '../../../api/backends.js' {
  interface BackendFields {
    http: typeof fields;
  }
}
