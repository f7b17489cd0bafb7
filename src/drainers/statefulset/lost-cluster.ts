import type { Blocker } from '../../api/blocker.js';
import { BYPASS_ANNOTATION } from '../../api/names.js';
import { plain } from '../../api/text.js';
import type { Member } from '../../kube/members.js';

/** How a cluster that has lost its members' data shows. */
const SYMPTOMS = ['Unreachable', 'BadReply', 'ClusterRed'];

/**
 * A cluster that keeps its data in emptyDir volumes does not come back once too many pods have gone, and its operator
 * then deletes every set. That looks like any other outage from here, so a person has to say which it is.
 */
export function withLostClusterRemedy(blocker: Blocker, { set }: Member): Blocker {
  const hasEmptyDir = set?.spec?.template.spec?.volumes?.some(({ emptyDir }) => emptyDir);
  if (!hasEmptyDir || set?.spec?.volumeClaimTemplates?.length || !SYMPTOMS.includes(blocker.reason)) return blocker;
  const { namespace, name } = set?.metadata ?? {};
  const command = `kubectl annotate statefulset ${name} -n ${namespace} ${BYPASS_ANNOTATION}="cluster lost"`;
  const remedy = `The set keeps its data in emptyDir. If the cluster is lost and is to be created anew, run: ${command}.`;
  return { ...blocker, message: plain(`${remedy} Otherwise: ${blocker.message}`) };
}
