import { patchTypes, until, type Client, type Json, type Scene } from '../sandbox/index.js';

export const DISPOSABLE = { metadata: { annotations: { 'draingate.io/disposable': 'true' } } };

export const volumePath = (name = '') => `/api/v1/persistentvolumes/${name}`;
export const claimPath = (namespace: string, name: string) =>
  `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`;

export const affinityTo = (key: string, ...values: string[]) => ({
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] } },
});

/** The spec of a PersistentVolume on a node's own disk. */
export const localDisk = (node: string) => ({
  local: { path: '/mnt/disk' },
  ...affinityTo('kubernetes.io/hostname', node),
});

/** `scene.claim`, without the 15 s that the volume controller takes when it sees a claim before its volume. */
export async function boundClaim(api: Client, scene: Scene, name: string, spec: Json): Promise<Json> {
  const touch = async () => {
    const patch = { metadata: { annotations: { touched: String(performance.now()) } } };
    const { body } = await api.request('PATCH', claimPath(scene.namespace, name), patch, patchTypes.merge);
    return body.status?.phase === 'Bound';
  };
  const [volume] = await Promise.all([scene.claim(name, spec), until(`claim ${name}`, touch, { interval: 400 })]);
  return volume;
}

/** For a sandbox without controllers: these do what a provisioner and the volume controller would. */
export function volumeSteps(api: Client, namespace: string) {
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: 'disks' };
  const steps = {
    add: (name: string, spec: Json) =>
      api.create({
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name },
        spec: { ...common, capacity: { storage: '1Gi' }, claimRef: { namespace, name }, ...spec },
      }),
    markBound: (name: string) => api.patch(`${volumePath(name)}/status`, { status: { phase: 'Bound' } }),
    async bind(name: string): Promise<void> {
      const spec = { ...common, volumeName: name, resources: { requests: { storage: '1Gi' } } };
      await api.create({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { namespace, name }, spec });
      await steps.markBound(name);
    },
  };
  return steps;
}
