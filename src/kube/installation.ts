import type { Logger } from 'pino';
import type { OwnerReference } from '../api/object.js';
import type { KubeClient } from './client.js';
import { DEPLOYMENTS } from './resources.js';

/** The name of the Deployment, the Service, the Lease and the webhook configuration. */
export const INSTALLATION_NAME = 'draingate';

/** For code that looks after the installation's own objects, which are in this namespace. */
export interface InstallationDeps {
  client: KubeClient;
  namespace: string;
  log: Logger;
}

/** For what the server creates for itself, so that it goes with the Deployment however that is uninstalled. */
export async function ownedByDeployment(client: KubeClient, namespace: string): Promise<OwnerReference[]> {
  const deployment = await client.get(DEPLOYMENTS, { namespace, name: INSTALLATION_NAME });
  if (!deployment) return [];
  return [{ apiVersion: 'apps/v1', kind: 'Deployment', name: INSTALLATION_NAME, uid: deployment.metadata.uid }];
}
