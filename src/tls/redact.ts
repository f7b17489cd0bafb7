import type { Transport } from '../kube/transport.js';
import { redactSecretPaths } from './webhook-entries.js';

/** The same transport, with no secret path in the error of any reply: errors go on into logs, Events and statuses. */
export function redactErrors(transport: Transport): Transport {
  return {
    async send(call, signal) {
      const reply = await transport.send(call, signal);
      if (reply.status < 400) return reply;
      return { ...reply, body: JSON.parse(redactSecretPaths(JSON.stringify(reply.body))) as unknown };
    },
    watch: (...watch) => transport.watch(...watch),
  };
}
