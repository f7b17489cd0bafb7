import { POOL_KINDS, PROVIDERS } from '../providers/registry.js';
import type { ResolveDeps } from './deps.js';
import { resolveEviction } from './eviction.js';
import { resolveMachine } from './machine.js';
import { resolveNode, resolveTaint } from './node.js';
import type { Removal, Resolution } from './removal.js';
import { resolveScaleDown } from './scale-down.js';
import { resolveStatefulSet } from './statefulset.js';
import { resolveStatefulSetCreate } from './statefulset-create.js';

/** One kind of request that draingate gates. */
export interface Route {
  /** The kind of the resource itself, whatever the subresource. */
  kind: string;
  /** Finds, by live reads, what the request would remove. */
  resolve(removal: Removal, deps: ResolveDeps): Promise<Resolution>;
  /** Its callers expect a refusal as 429, and retry that. */
  refusesWith429?: boolean;
  /** ClusterClass and Flux try each write as a dry run first. If that is refused they never make the real one. */
  allowsDryRun?: boolean;
}

type Entry = [request: string, route: Route];

/** The three ways to take replicas from an object. */
function scaled(resource: string, route: Route): Entry[] {
  return [
    [`UPDATE ${resource}`, { ...route, allowsDryRun: true }],
    [`UPDATE ${resource}/scale`, route],
    [`DELETE ${resource}`, route],
  ];
}

const nodes: Route = { kind: 'Node', resolve: resolveNode };
/** For the webhook entries that check only rules, pauses and local data. */
export const TAINT_ROUTE: Route = { kind: 'Node', resolve: resolveTaint };
const machines: Route = { kind: 'Machine', resolve: resolveMachine };
const statefulSets: Route = { kind: 'StatefulSet', resolve: resolveStatefulSet };

const ROUTES = new Map<string, Route>([
  ['DELETE /nodes', nodes],
  ['UPDATE /nodes', nodes],
  ...PROVIDERS.map(({ group }): Entry => [`DELETE ${group}/machines`, machines]),
  ...POOL_KINDS.flatMap((pool) =>
    scaled(`${pool.group}/${pool.plural}`, {
      kind: pool.kind,
      resolve: (removal, deps) => resolveScaleDown(pool, removal, deps),
    }),
  ),
  ...scaled('apps/statefulsets', statefulSets),
  ['CREATE apps/statefulsets', { kind: 'StatefulSet', resolve: resolveStatefulSetCreate }],
  ['CREATE /pods/eviction', { kind: 'Pod', resolve: resolveEviction, refusesWith429: true }],
]);

export function routeOf(
  request: Pick<Removal, 'group' | 'resource' | 'subresource'> & { operation: string },
): Route | undefined {
  const { operation, group, resource, subresource } = request;
  return ROUTES.get(`${operation} ${group}/${resource}${subresource ? `/${subresource}` : ''}`);
}
