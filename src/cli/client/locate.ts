import pLimit from 'p-limit';
import type { Drain } from '../../api/drain.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import type { Target } from '../../api/target.js';
import { Discovery } from '../../kube/discovery.js';
import { NODES, resource, type Resource } from '../../kube/resources.js';
import { locateNodes } from '../../providers/locate-nodes.js';
import { providerOf } from '../../providers/registry.js';
import { createTargets } from '../../server/compose.js';
import { KINDS, type Named, type Selection } from '../terminal/arguments.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { ObjectId } from '../terminal/results.js';
import { commandEdges } from './command-edges.js';
import type { Connection } from './connection.js';

export interface Found {
  id: ObjectId;
  resource: Resource;
  object: KubeObject;
}

export async function find({ client, namespace }: Connection, { kind, groups, name }: Named): Promise<Found> {
  const id = { kind, namespace: kind === 'Node' || kind === 'Drain' ? undefined : namespace, name };
  const discovery = new Discovery(client);
  const inGroup = async (group: string): Promise<Found[]> => {
    for (const apiVersion of await discovery.versionsOf(group)) {
      const served = resource(apiVersion, KINDS[kind].plural);
      const object = await client.get(served, id);
      if (object) return [{ id, resource: served, object }];
    }
    return [];
  };
  const lookups = await Promise.allSettled(groups.map(inGroup));
  const [found, other] = lookups.flatMap((lookup) => (lookup.status === 'fulfilled' ? lookup.value : []));
  const word = kind.toLowerCase();
  if (other)
    throw new Stop(
      EXIT.usage,
      `two groups have a ${word} ${name}: write ${word}.${groups[0]}/${name} or ${word}.${groups[1]}/${name}`,
    );
  if (found) return found;
  const failed = lookups.find((lookup) => lookup.status === 'rejected');
  if (failed) throw failed.reason;
  const where = id.namespace ? ` in namespace ${id.namespace}: check the name, -n` : ': check the name';
  throw new Error(`there is no ${word} ${name}${where} and --context`);
}

export async function targetOf(connection: Connection, { id, resource, object }: Found): Promise<Target> {
  if (id.kind === 'Drain') return (object as Drain).spec.target;
  if (id.kind === 'Node' || id.kind === 'Pod') return { ...id, kind: id.kind };
  const [located] = await locateNodes(
    createTargets(commandEdges(connection.client)).clusters,
    providerOf(resource.apiVersion),
    [object],
  );
  if (located && located.type !== 'none') return located.target;
  throw new Error(`machine ${id.name} has no node, so there is nothing to drain and its deletion is not held`);
}

/** Their metadata only. It is an error if there is none. */
export async function nodesWith({ client }: Connection, labelSelector: string): Promise<KubeObject[]> {
  const { items } = await client.list(NODES, { labelSelector }, ({ metadata }) => ({ metadata }));
  if (items.length === 0) throw new Error(`no node matches ${labelSelector}: see kubectl get nodes --show-labels`);
  return items;
}

/** Finds every object first, so that a wrong name stops the command before it has changed anything. */
export async function findAll(connection: Connection, selection: Selection): Promise<Found[]> {
  if ('selector' in selection) {
    const nodes = await nodesWith(connection, selection.selector);
    return nodes.map((object) => ({ id: { kind: 'Node', name: object.metadata.name }, resource: NODES, object }));
  }
  const byUid = new Map<string, Found>();
  for (const named of selection.names) {
    const found = await find(connection, named);
    byUid.set(found.object.metadata.uid, found);
  }
  return [...byUid.values()];
}

export async function targetsOf(connection: Connection, selection: Selection): Promise<Target[]> {
  const targets = await pLimit(1).map(await findAll(connection, selection), (found) => targetOf(connection, found));
  return [...new Map(targets.map((target) => [drainName(target), target])).values()];
}

function isDrainOfMachine({ status }: Drain, { name, groups }: Named, namespace: string): boolean {
  const machine = status?.machine ?? status?.lastRequest?.machine;
  if (machine?.name !== name || machine.namespace !== namespace) return false;
  return groups.includes(providerOf(machine.apiVersion).group);
}

/** A Drain outlives its target, so the only object that is read is a Machine that no Drain names. */
async function findDrain(connection: Connection, named: Named, all: Drain[]): Promise<Drain> {
  const { namespace, suggest } = connection;
  const { kind, name } = named;
  const byName = (wanted: string, subject: string): Drain => {
    const drain = all.find(({ metadata }) => metadata.name === wanted);
    if (!drain) throw new Error(`there is no drain ${subject}: see ${suggest('status --all')}`);
    return drain;
  };
  const byTarget = (target: Target): Drain => byName(drainName(target), `of ${describeTarget(target)}`);

  if (kind === 'Drain') return byName(name, `named ${name}`);
  if (kind === 'Node') return byTarget({ kind, name });
  if (kind === 'Pod') return byTarget({ kind, namespace, name });
  const ofMachine = all.find((drain) => isDrainOfMachine(drain, named, namespace));
  return ofMachine ?? byTarget(await targetOf(connection, await find(connection, named)));
}

export async function drainsNamed(connection: Connection, names: readonly Named[], all: Drain[]): Promise<Drain[]> {
  const drains = new Set<Drain>();
  for (const named of names) drains.add(await findDrain(connection, named, all));
  return [...drains];
}
