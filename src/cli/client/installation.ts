import type { KubeObject } from '../../api/object.js';
import { ignoring, type KubeClient } from '../../kube/client.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { resource, type Resource } from '../../kube/resources.js';

/** One object of an installation. Its names are fixed, since a cluster has only one installation. */
export interface Part<T = KubeObject> {
  kind: string;
  resource: Resource<T>;
  name: string;
  namespaced: boolean;
}

function part<T = KubeObject>(apiVersion: string, kind: string, name = INSTALLATION_NAME, namespaced = false): Part<T> {
  const plural = kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se') + 's';
  return { kind, resource: resource(apiVersion, plural), name, namespaced };
}

function namespacedPart<T = KubeObject>(apiVersion: string, kind: string, name = INSTALLATION_NAME): Part<T> {
  return part(apiVersion, kind, name, true);
}

const ADMISSION = 'admissionregistration.k8s.io/v1';
const RBAC = 'rbac.authorization.k8s.io/v1';

type Webhook = KubeObject & { webhooks?: { clientConfig: { service?: { namespace: string } } }[] };
type Binding = KubeObject & { subjects?: { namespace?: string }[] };

export const WEBHOOK = part<Webhook>(ADMISSION, 'ValidatingWebhookConfiguration');
export const DEPLOYMENT = namespacedPart<KubeObject & { spec?: { replicas?: number } }>('apps/v1', 'Deployment');
/** It holds the audit trail, and so is not among what an uninstall deletes. */
export const RECORDS_CRD = part('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'auditrecords.draingate.io');
const BINDING = part<Binding>(RBAC, 'ClusterRoleBinding');

/**
 * What the chart can install besides the webhook and the namespace.
 * The ClusterRoleBinding is deleted last, because a second run of `uninstall` finds the namespace from it.
 */
export const INSTALLED: Part[] = [
  namespacedPart(RBAC, 'RoleBinding', 'draingate-placeholders'),
  namespacedPart(RBAC, 'Role', 'draingate-placeholders'),
  ...[
    'draingate-bypass',
    'draingate-selectors',
    'draingate-requests',
    'draingate-placeholders',
    'draingate-statefulsets',
  ].flatMap((name) => [
    part(ADMISSION, 'ValidatingAdmissionPolicyBinding', name),
    part(ADMISSION, 'ValidatingAdmissionPolicy', name),
  ]),
  part('scheduling.k8s.io/v1', 'PriorityClass', 'draingate-placeholder'),
  DEPLOYMENT,
  namespacedPart('coordination.k8s.io/v1', 'Lease'),
  namespacedPart('v1', 'Secret', 'draingate-tls'),
  namespacedPart('v1', 'Service'),
  namespacedPart('policy/v1', 'PodDisruptionBudget'),
  namespacedPart('networking.k8s.io/v1', 'NetworkPolicy'),
  namespacedPart('monitoring.coreos.com/v1', 'ServiceMonitor'),
  namespacedPart('monitoring.coreos.com/v1', 'PrometheusRule'),
  part('scheduling.k8s.io/v1', 'PriorityClass'),
  ...['drains', 'drainpolicies', 'drainpauses', 'leavingsets', 'reservationsets', 'rolls', 'maintenanceplans'].map(
    (plural) => part('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.draingate.io`),
  ),
  // Helm does not delete the objects of a hook that failed.
  namespacedPart('batch/v1', 'Job', 'draingate-uninstall'),
  part(RBAC, 'ClusterRoleBinding', 'draingate-uninstall'),
  ...['draingate-uninstall', 'draingate'].flatMap((name) => [
    namespacedPart(RBAC, 'RoleBinding', name),
    namespacedPart(RBAC, 'Role', name),
    namespacedPart('v1', 'ServiceAccount', name),
    part(RBAC, 'ClusterRole', name),
  ]),
  ...['draingate-bypass', 'draingate-emergency', 'draingate-jobs', 'draingate-view', 'draingate-operator'].map((name) =>
    part(RBAC, 'ClusterRole', name),
  ),
  part(RBAC, 'ClusterRoleBinding', 'draingate-secrets'),
  part(RBAC, 'ClusterRole', 'draingate-secrets'),
  BINDING,
];

export function readPart<T>(client: KubeClient, object: Part<T>, namespace?: string): Promise<T | undefined> {
  return client.get(object.resource, { name: object.name, namespace: object.namespaced ? namespace : undefined });
}

/** draingate's namespace. Undefined if the webhook and the ClusterRoleBinding are both missing or forbidden. */
export async function findNamespace(client: KubeClient): Promise<string | undefined> {
  const webhook = await readPart(client, WEBHOOK).catch(ignoring(403));
  return (
    webhook?.webhooks?.[0]?.clientConfig.service?.namespace ??
    (await readPart(client, BINDING).catch(ignoring(403)))?.subjects?.[0]?.namespace
  );
}
