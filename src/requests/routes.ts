import type { Policy } from '../api/policy.js';
import { resolveEviction } from './eviction.js';
import { resolveMachine } from './machine.js';
import { resolveNode } from './node.js';
import type { Removal, Resolution } from './removal.js';
import { resolveScaleDown, type ScaleDownDeps } from './scale-down.js';
import { resolveStatefulSet } from './statefulset.js';

export interface TargetDeps extends ScaleDownDeps {
  policy: Policy;
}

export interface Route {
  /** The kind of the resource itself, whatever the subresource. */
  kind: string;
  resolve(removal: Removal, deps: TargetDeps): Promise<Resolution>;
}

function scaled(resource: string, kind: string, resolve: Route['resolve']): [string, Route][] {
  return [resource, `${resource}/scale`].map((path) => [`UPDATE ${path}`, { kind, resolve }]);
}

const ROUTES = new Map<string, Route>([
  ['DELETE /nodes', { kind: 'Node', resolve: resolveNode }],
  ['UPDATE /nodes', { kind: 'Node', resolve: resolveNode }],
  ['DELETE cluster.x-k8s.io/machines', { kind: 'Machine', resolve: resolveMachine }],
  ['DELETE machine.openshift.io/machines', { kind: 'Machine', resolve: resolveMachine }],
  ...scaled('cluster.x-k8s.io/machinedeployments', 'MachineDeployment', resolveScaleDown),
  ...scaled('cluster.x-k8s.io/machinesets', 'MachineSet', resolveScaleDown),
  ...scaled('machine.openshift.io/machinesets', 'MachineSet', resolveScaleDown),
  ...scaled('hypershift.openshift.io/nodepools', 'NodePool', resolveScaleDown),
  ...scaled('apps/statefulsets', 'StatefulSet', resolveStatefulSet),
  ['DELETE apps/statefulsets', { kind: 'StatefulSet', resolve: resolveStatefulSet }],
  ['CREATE /pods/eviction', { kind: 'Pod', resolve: resolveEviction }],
]);

export function routeOf(
  request: Pick<Removal, 'group' | 'resource' | 'subresource'> & { operation: string },
): Route | undefined {
  const { operation, group, resource, subresource } = request;
  return ROUTES.get(`${operation} ${group}/${resource}${subresource ? `/${subresource}` : ''}`);
}
