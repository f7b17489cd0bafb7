import type { KubeClient } from '../../kube/client.js';
import type { PolicySource } from '../../kube/policy-source.js';
import type { Secrets } from '../../kube/secrets.js';
import type { HttpClient } from './http-client.js';
import type { Polls } from './polls.js';

export interface BackendDeps {
  client: KubeClient;
  policy: PolicySource;
  secrets: Secrets;
  polls: Polls;
  /** It calls `assertMayWrite` itself. */
  http: HttpClient;
  /** Throws if this replica has lost the Lease. A backend calls it just before each write, whatever the protocol. */
  assertMayWrite: () => void;
}
