import type { Policy } from '../api/policy.js';
import { POOL_KINDS, PROVIDERS } from '../providers/registry.js';
import { resolveEviction } from './eviction.js';
import { resolveMachine } from './machine.js';
import { resolveNode } from './node.js';
import type { Removal, Resolution } from './removal.js';
import { resolveScaleDown, type ScaleDownDeps } from './scale-down.js';
import { resolveStatefulSet } from './statefulset.js';

export interface ResolveDeps extends ScaleDownDeps {
  policy: Policy;
}

/** One kind of request that draingate gates. */
export interface Route {
  /** The kind of the resource itself, whatever the subresource. */
  kind: string;
  /** Finds, by live reads, what the request would remove. */
  resolve(removal: Removal, deps: ResolveDeps): Promise<Resolution>;
  /** Its callers expect a refusal as 429, and retry that. */
  refusesWith429?: boolean;
}

type Entry = [request: string, route: Route];

function scaled(resource: string, route: Route): Entry[] {
  return [resource, `${resource}/scale`].map((path) => [`UPDATE ${path}`, route]);
}

const nodes: Route = { kind: 'Node', resolve: resolveNode };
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
  ['DELETE apps/statefulsets', statefulSets],
  ['CREATE /pods/eviction', { kind: 'Pod', resolve: resolveEviction, refusesWith429: true }],
]);

export function routeOf(
  request: Pick<Removal, 'group' | 'resource' | 'subresource'> & { operation: string },
): Route | undefined {
  const { operation, group, resource, subresource } = request;
  return ROUTES.get(`${operation} ${group}/${resource}${subresource ? `/${subresource}` : ''}`);
}
