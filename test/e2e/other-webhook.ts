import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll } from 'vitest';
import { paths, until, type Json, type Sandbox } from '../sandbox/index.js';

/** Returns the Status to deny with, or nothing to allow. */
type Handler = (request: Json) => Json | Promise<Json>;

/** Somebody else's admission webhook. It sees evictions by namespace, and by name the writes to Nodes labelled `watched` and the deletes of those labelled `kept`. */
export function useOtherWebhook(sandbox: Sandbox): Map<string, Handler> {
  const handlers = new Map<string, Handler>();
  const server = createServer(async (request, response) => {
    const { request: review, apiVersion, kind } = (await json(request)) as Json;
    const status = await handlers.get(review.namespace ?? review.name)?.(review);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: !status, status } }));
  });

  beforeAll(async () => {
    const { authority } = sandbox.plane;
    server.setSecureContext(authority.issue('other'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    const entry = (name: string, resource: string, operation: string) => ({
      name,
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      timeoutSeconds: 30,
      clientConfig: { url, caBundle: btoa(authority.cert) },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: [resource], operations: [operation] }],
    });
    await sandbox.api.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'other' },
      webhooks: [
        entry('evictions.other.test', 'pods/eviction', 'CREATE'),
        { ...entry('nodes.other.test', 'nodes', 'UPDATE'), objectSelector: { matchLabels: { watched: 'true' } } },
        { ...entry('deletes.other.test', 'nodes', 'DELETE'), objectSelector: { matchLabels: { kept: 'true' } } },
      ],
    });
    handlers.set('default', () => ({ code: 418 }));
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'probe' } };
    const probe = () => sandbox.api.request('POST', `${paths.pod('default', 'probe')}/eviction`, eviction);
    await until('the other webhook', async () => (await probe()).status === 418);
  });
  afterAll(() => void server.close().closeAllConnections());
  return handlers;
}
