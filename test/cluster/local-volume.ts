/** A local PersistentVolume, in a directory of its own on one node. */
import { create, get, kubectl, list } from './programs.js';
import { newNamespace, running, runPod, TEST_LABEL } from './workloads.js';

const [PARENT, NAME] = ['/var/lib', 'draingate-test-volume'];

export const hostnameOf = async (node: string): Promise<string> =>
  (await get('node', node)).metadata.labels['kubernetes.io/hostname'];

function inParentDirectory(namespace: string, nodeName: string, command: string): Promise<string> {
  const spec = running(`cd /host && ${command}`, { volumeMounts: [{ name: 'host', mountPath: '/host' }] });
  return runPod(namespace, { ...spec, nodeName, volumes: [{ name: 'host', hostPath: { path: PARENT } }] });
}

/** Creates the volume, and a claim of it. */
export async function claimLocalVolume(node: string, namespace: string, claim: string): Promise<void> {
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
  const size = { storage: '1Mi' };
  const onNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [await hostnameOf(node)] };
  const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } };
  await create(
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: NAME, labels: { [TEST_LABEL]: '' }, annotations: { [TEST_LABEL]: node } },
      spec: { ...common, capacity: size, local: { path: `${PARENT}/${NAME}` }, nodeAffinity },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace, name: claim },
      spec: { ...common, volumeName: NAME, resources: { requests: size } },
    },
  );
  await inParentDirectory(namespace, node, `mkdir ${NAME}`);
}

/** Removes the volume with its claim and its directory, if it is there. */
export async function removeLocalVolume(): Promise<void> {
  for (const { metadata, spec } of await list('persistentvolumes', `--selector=${TEST_LABEL}`)) {
    if (spec.claimRef) await kubectl('delete', 'statefulsets,pvc', '--all', '--namespace', spec.claimRef.namespace);
    await inParentDirectory(await newNamespace(), metadata.annotations[TEST_LABEL], `rm -rf ${NAME}`);
    await kubectl('delete', 'persistentvolume', NAME);
  }
}
