// A Drain keeps the blockers that it ended on. `status` looks up which of those pods and volumes are still there.
import type { KubeClient } from '../../kube/client.js';
import { hasStopped, onNode } from '../../kube/pods.js';
import { ATTACHMENTS, NODES, type Pod, PODS } from '../../kube/resources.js';
import { type Connection, unlessUnavailable } from '../client/connection.js';
import type { DrainView } from '../terminal/results.js';

/** For more nodes than this, one list or watch of all pods is cheaper than one for each. */
const MAX_NODES_READ_SINGLY = 16;

/** By name, since a StatefulSet's pod that has restarted is the same obstacle under a new UID. */
const keyOf = (node: string | undefined, { namespace, name }: { namespace?: string; name: string }): string =>
  `${node} ${namespace}/${name}`;

function endedOn(kind: string, { phase, target, goneTime, blockers }: DrainView): boolean {
  const isNodeHere = target.kind === 'Node' && !target.cluster && !goneTime;
  return isNodeHere && (phase === 'Failed' || phase === 'Drained') && blockers.some((each) => each.kind === kind);
}

function placeOnly(pod: Pod): Pod {
  const { namespace, name, uid, resourceVersion, creationTimestamp } = pod.metadata;
  const nodeName = hasStopped(pod) ? undefined : pod.spec?.nodeName;
  return { metadata: { namespace, name, uid, resourceVersion, creationTimestamp }, spec: { nodeName, containers: [] } };
}

async function podsOn(client: KubeClient, nodes: string[]): Promise<string[]> {
  const scopes = nodes.length > MAX_NODES_READ_SINGLY ? [{}] : nodes.map(onNode);
  const lists = await Promise.all(scopes.map((scope) => client.list(PODS, scope, placeOnly)));
  return lists.flatMap(({ items }) => items).map(({ spec, metadata }) => keyOf(spec?.nodeName, metadata));
}

async function volumesOn(client: KubeClient, nodes: string[]): Promise<string[]> {
  const volumesOf = async (name: string): Promise<string[]> =>
    ((await client.get(NODES, { name }))?.status?.volumesAttached ?? []).map((volume) => keyOf(name, volume));
  return (await Promise.all(nodes.map(volumesOf))).flat();
}

async function attachments(client: KubeClient): Promise<string[]> {
  return (await client.list(ATTACHMENTS)).items.map(({ spec, metadata }) => keyOf(spec.nodeName, metadata));
}

/** By the kind of blocker: the keys of those that these nodes have now. */
const LOOKUPS: Record<string, (client: KubeClient, nodes: string[]) => Promise<string[]>> = {
  Pod: podsOn,
  Volume: volumesOn,
  VolumeAttachment: attachments,
};

export async function markGoneBlockers(connection: Connection, views: DrainView[]): Promise<DrainView[]> {
  const present = new Map<string, Set<string>>();
  for (const [kind, lookUp] of Object.entries(LOOKUPS)) {
    const nodes = views.filter((view) => endedOn(kind, view)).map(({ target }) => target.name);
    const what = `whether each ${kind} that an ended drain names is still there`;
    const keys = nodes.length > 0 && (await unlessUnavailable(connection, what, lookUp(connection.client, nodes)));
    if (keys) present.set(kind, new Set(keys));
  }
  return views.map((view) => ({
    ...view,
    blockers: view.blockers.map((blocker) => {
      const isThere = present.get(blocker.kind)?.has(keyOf(view.target.name, blocker));
      return isThere === false && endedOn(blocker.kind, view) ? { ...blocker, gone: true } : blocker;
    }),
  }));
}

/** It failed, and all that held it has gone. A pod whose turn never came held nothing. */
export function isNoLongerBlocked({ phase, blockers, moreBlockers, nodeNotReady }: DrainView): boolean {
  const causes = blockers.filter(({ reason }) => reason !== 'NeverAttempted');
  // Such pods are listed last, so after one of them the list has left out no cause.
  const areAllListed = moreBlockers === 0 || causes.length < blockers.length;
  return phase === 'Failed' && !nodeNotReady && areAllListed && causes.length > 0 && causes.every(({ gone }) => gone);
}

/** For a person. A failed drain evicts nothing more, so its warnings are over too. */
export function stillTrue(view: DrainView): DrainView {
  const present = { ...view, blockers: view.blockers.filter(({ gone }) => !gone) };
  if (view.phase !== 'Failed') return present;
  const failed = { ...present, warnings: undefined, moreWarnings: undefined };
  if (!isNoLongerBlocked(view)) return failed;
  return {
    ...failed,
    blockers: [],
    moreBlockers: 0,
    message: 'what blocked it has gone since, so it can be run again',
  };
}
