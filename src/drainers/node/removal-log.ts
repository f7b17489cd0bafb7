import type { Logger } from 'pino';
import type { Drain, RemovedPod } from '../../api/drain.js';
import { describeTarget } from '../../api/names.js';
import type { Pod } from '../../kube/resources.js';

/** Writes the log's line for a pod that a drain has removed, and returns its entry for the Drain. */
export function logRemoval(log: Logger, drain: Drain, { metadata }: Pod, action: 'Evicted' | 'Deleted'): RemovedPod {
  const { namespace = '', name, uid } = metadata;
  const message = `${action.toLowerCase()} pod ${namespace}/${name} from ${describeTarget(drain.spec.target)}`;
  log.info({ podRemoval: 1, action, namespace, name, uid, drain: drain.metadata.name }, message);
  return { namespace, name, action };
}
