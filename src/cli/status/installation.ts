// What the caller can see of the installation itself.
import { isTerminating } from '../../api/object.js';
import { type Mode, type WebhookState, webhookStateOf } from '../../audit/enforcement.js';
import { ignoring, type KubeClient } from '../../kube/client.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { isFinished, isReady } from '../../kube/pods.js';
import { type Pod, PODS } from '../../kube/resources.js';
import { WEBHOOKS } from '../../tls/webhook-entries.js';
import { type Connection, unlessUnavailable } from '../client/connection.js';

export interface ReplicaState {
  name: string;
  /** Its flag --mode. */
  mode: Mode;
  isReady: boolean;
  /** It still answers for some seconds. */
  isStopping: boolean;
}

/** Nothing unless the caller is an administrator: the configuration holds the secret paths. */
export function readWebhookState(client: KubeClient): Promise<WebhookState | undefined> {
  return client.get(WEBHOOKS, { name: INSTALLATION_NAME }).then(webhookStateOf, ignoring(403));
}

function stateOf(pod: Pod): ReplicaState {
  const args = pod.spec?.containers.flatMap((container) => container.args ?? []) ?? [];
  const mode = /--mode[ =]Audit/.test(args.join(' ')) ? 'Audit' : 'Enforce';
  return { name: pod.metadata.name, mode, isReady: isReady(pod), isStopping: isTerminating(pod) };
}

export async function readReplicas(
  connection: Connection,
  namespace: string | undefined,
): Promise<ReplicaState[] | undefined> {
  if (!namespace) return undefined;
  const listing = connection.client.list(PODS, {
    namespace,
    labelSelector: `app.kubernetes.io/name=${INSTALLATION_NAME}`,
  });
  const pods = await unlessUnavailable(connection, "draingate's pods", listing);
  return pods?.items.filter((pod) => !isFinished(pod)).map(stateOf);
}
