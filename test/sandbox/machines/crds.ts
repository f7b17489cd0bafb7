import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Client, Json } from '../client.js';
import { until } from '../wait.js';
import { openShift, type Provider } from './providers.js';

export type CrdSource = 'small' | 'upstream';

const upstream = new URL('../../../../shared/crds/', import.meta.url);

/** The upstream CRDs are not part of the project. They are used when a copy lies beside it, unless DRAINGATE_CRDS=small. */
export const bestCrds: CrdSource =
  existsSync(upstream) && process.env.DRAINGATE_CRDS !== 'small' ? 'upstream' : 'small';

function kindsOf(provider: Provider) {
  const { group, version } = provider;
  if (provider === openShift) {
    return ['Machine', 'MachineSet'].map((kind) => ({ group, version, kind, project: 'openshift' }));
  }
  const kinds = ['Cluster', 'Machine', 'MachineSet', 'MachineDeployment'];
  return [
    ...kinds.map((kind) => ({ group, version, kind, project: 'cluster-api' })),
    { group: 'hypershift.openshift.io', version: 'v1beta1', kind: 'NodePool', project: 'hypershift' },
  ];
}

export const pluralOf = (kind: string) => `${kind.toLowerCase()}s`;

/** A CRD that takes any spec and status. */
export function smallCrd(group: string, version: string, kind: string, scope = 'Namespaced'): Json {
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const scales = ['MachineSet', 'MachineDeployment', 'NodePool'].includes(kind);
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  const spec = scales ? { ...open, properties: { replicas: { type: 'integer' } } } : open;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${pluralOf(kind)}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural: pluralOf(kind) },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {}, ...(scales && { scale }) },
          schema: { openAPIV3Schema: { type: 'object', properties: { spec, status: open } } },
        },
      ],
    },
  };
}

const parsed = new Map<string, Json>();

/** Descriptions are most of a CRD's size, and the API server would copy them at every step of installing it. */
function readUpstream(file: string): Json {
  if (!parsed.has(file)) {
    const dropDescription = (key: unknown, value: unknown) =>
      key === 'description' && typeof value === 'string' ? undefined : value;
    parsed.set(file, parse(readFileSync(new URL(file, upstream), 'utf8'), dropDescription));
  }
  return parsed.get(file);
}

/** Only one version is served, because converting between them takes Cluster API's own webhook. */
function upstreamCrd(project: string, version: string, kind: string): Json {
  const crd = readUpstream(`${project}-${pluralOf(kind)}.yaml`);
  const only = crd.spec.versions.find(({ name }: Json) => name === version);
  return { ...crd, spec: { ...crd.spec, versions: [{ ...only, storage: true }] } };
}

export function installCrds(api: Client, provider: Provider, source: CrdSource = 'small'): Promise<void> {
  return api.applyAll(
    kindsOf(provider).map(({ group, version, kind, project }) =>
      source === 'small' ? smallCrd(group, version, kind) : upstreamCrd(project, version, kind),
    ),
  );
}

/** For a kind that only some tests need, such as MachineDrainRule. */
export function installSmallCrd(api: Client, apiVersion: string, kind: string, scope?: string): Promise<void> {
  const [group, version] = apiVersion.split('/');
  return api.applyAll([smallCrd(group, version, kind, scope)]);
}

/** Removes the CRDs with all their objects. */
export async function removeCrds(api: Client, provider: Provider): Promise<void> {
  const remove = async ({ group, version, kind }: Json) => {
    for (const object of await api.list(`/apis/${group}/${version}/${pluralOf(kind)}`)) {
      if (object.metadata.finalizers) await api.patch(object, { metadata: { finalizers: null } });
    }
    const crd = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${pluralOf(kind)}.${group}`;
    await api.delete(crd);
    await until(`${kind} to be removed`, async () => !(await api.find(crd)));
  };
  await Promise.all(kindsOf(provider).map(remove));
}
