import type { Drain } from '../../api/drain.js';
import type { Target } from '../../api/target.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import type { Clusters } from '../../kube/clusters.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { NODES, resource, type Resource } from '../../kube/resources.js';
import { connect } from '../../kube/transport.js';
import { locateNodes } from '../../providers/locate-nodes.js';
import { providerOf } from '../../providers/registry.js';
import { KINDS, type Named, type Selection } from './arguments.js';
import { createClusters } from '../../server/compose.js';
import type { Connection } from './connection.js';
import { EXIT, Stop } from './exit.js';
import type { ObjectId } from './results.js';

export interface Found {
  id: ObjectId;
  resource: Resource;
  object: KubeObject;
}

export function clustersOf({ client }: Connection): Clusters {
  return createClusters({ client, namespace: INSTALLATION_NAME, connect });
}

/** A group's preferred version comes first, and need not have every kind of the group. */
export async function versionsOf(client: KubeClient, group: string): Promise<string[]> {
  if (group === '') return ['v1'];
  try {
    const { versions } = await client.call<{ versions: { groupVersion: string }[] }>({
      method: 'GET',
      path: `/apis/${group}`,
    });
    return versions.map(({ groupVersion }) => groupVersion);
  } catch (error) {
    if (hasStatus(error, 404)) return [];
    throw error;
  }
}

export async function find({ client, namespace: space }: Connection, { kind, groups, name }: Named): Promise<Found> {
  const id = { kind, namespace: kind === 'Node' || kind === 'Drain' ? undefined : space, name };
  const inGroup = async (group: string): Promise<Found[]> => {
    for (const apiVersion of await versionsOf(client, group)) {
      const served = resource(apiVersion, KINDS[kind].plural);
      const object = await client.get(served, id);
      if (object) return [{ id, resource: served, object }];
    }
    return [];
  };
  const tries = await Promise.allSettled(groups.map(inGroup));
  const [found, other] = tries.flatMap((tried) => (tried.status === 'fulfilled' ? tried.value : []));
  const word = kind.toLowerCase();
  if (other)
    throw new Stop(
      EXIT.usage,
      `two groups have a ${word} ${name}: write ${word}.${groups[0]}/${name} or ${word}.${groups[1]}/${name}`,
    );
  if (found) return found;
  const failed = tries.find((tried) => tried.status === 'rejected');
  if (failed) throw failed.reason;
  const where = id.namespace ? ` in namespace ${id.namespace}: check the name, -n` : ': check the name';
  throw new Error(`there is no ${word} ${name}${where} and --context`);
}

async function targetOf(connection: Connection, named: Named): Promise<Target> {
  const { id, resource, object } = await find(connection, named);
  if (named.kind === 'Drain') return (object as Drain).spec.target;
  if (named.kind === 'Node' || named.kind === 'Pod') return { ...id, kind: named.kind };
  const [located] = await locateNodes(clustersOf(connection), providerOf(resource.apiVersion), [object]);
  if (located && located.type !== 'none') return located.target;
  throw new Error(`machine ${id.name} has no node, so there is nothing to drain and its deletion is not held`);
}

/** Every name is checked before anything is done to the first. */
export async function targetsOf(connection: Connection, chosen: Selection): Promise<Target[]> {
  if ('selector' in chosen) {
    const { items } = await connection.client.list(NODES, { labelSelector: chosen.selector }, ({ metadata }) => ({
      metadata,
    }));
    if (items.length === 0) throw new Error(`no node matches ${chosen.selector}: see kubectl get nodes --show-labels`);
    return items.map(({ metadata: { name } }) => ({ kind: 'Node', name }));
  }
  const targets = new Map<string, Target>();
  for (const named of chosen.names) {
    const target = await targetOf(connection, named);
    targets.set(drainName(target), target);
  }
  return [...targets.values()];
}

/** A Drain outlives its target, so the target is read only for a Machine that no Drain remembers. */
export async function drainsNamed(connection: Connection, names: readonly Named[], all: Drain[]): Promise<Drain[]> {
  const { namespace, suggest } = connection;
  const drains = new Set<Drain>();
  for (const named of names) {
    const { kind, name, groups } = named;
    const remembers = ({ status }: Drain): boolean => {
      const machine = status?.machine ?? status?.lastRequest?.machine;
      return (
        machine?.name === name &&
        machine.namespace === namespace &&
        groups.includes(providerOf(machine.apiVersion).group)
      );
    };
    let drain = all.find(kind === 'Machine' ? remembers : ({ metadata }) => kind === 'Drain' && metadata.name === name);
    let subject = `named ${name}`;
    if (!drain && kind !== 'Drain') {
      const target: Target =
        kind === 'Node'
          ? { kind, name }
          : kind === 'Pod'
            ? { kind, namespace, name }
            : await targetOf(connection, named);
      drain = all.find(({ metadata }) => metadata.name === drainName(target));
      subject = `of ${describeTarget(target)}`;
    }
    if (!drain) throw new Error(`there is no drain ${subject}: see ${suggest('status --all')}`);
    drains.add(drain);
  }
  return [...drains];
}
