import { blocked, type Blocker } from '../../api/blocker.js';
import type { Reader } from '../../kube/client.js';
import { claimsOf, isFinished, volumeOf } from '../../kube/pods.js';
import type { Attachment, Node, Pod, Volume } from '../../kube/resources.js';

/** What ends the volume's name among a node's attached volumes. */
function handleOf({ spec }: Volume): string | undefined {
  if (spec?.csi) return `/${spec.csi.driver}^${spec.csi.volumeHandle}`;
  const disk =
    spec?.awsElasticBlockStore?.volumeID ??
    spec?.gcePersistentDisk?.pdName ??
    spec?.azureDisk?.diskURI ??
    spec?.cinder?.volumeID ??
    spec?.vsphereVolume?.volumePath ??
    (spec?.iscsi && `${spec.iscsi.iqn}:${spec.iscsi.lun}`);
  return disk?.split('/').at(-1);
}

function attachmentBlocker({ metadata: { name }, spec, status }: Attachment): Blocker {
  const volume = spec.source.persistentVolumeName ?? 'An inline volume';
  const error = status?.detachError?.message;
  const next = error ? `Detaching it fails: ${error}` : `If it stays, check the CSI driver ${spec.attacher}`;
  return blocked(
    { kind: 'VolumeAttachment', name },
    'VolumeAttached',
    `${volume} is still attached to the node. ${next}.`,
  );
}

/**
 * Volumes that are still attached, apart from those that the pods which stay are using. A Node stops listing a volume
 * before it is detached, so its VolumeAttachments count too.
 */
export async function attachedVolumes(
  client: Reader,
  node: Node,
  attachments: readonly Attachment[],
  staying: readonly Pod[],
): Promise<Blocker[]> {
  const listed = node.status?.volumesAttached ?? [];
  if (listed.length === 0 && attachments.length === 0) return [];
  const lookups = staying
    .filter((pod) => !isFinished(pod))
    .flatMap((pod) => claimsOf(pod).map((claim) => volumeOf(client, pod.metadata.namespace, claim)));
  const inUse = (await Promise.all(lookups)).flatMap((volume) => volume ?? []);
  const unused = attachments.filter(
    ({ spec }) => !inUse.some(({ metadata }) => metadata.name === spec.source.persistentVolumeName),
  );
  if (unused.length > 0) return unused.map(attachmentBlocker);
  const handles = inUse.flatMap((volume) => handleOf(volume) ?? []);
  const message = 'Still attached to the node. If it stays, check its VolumeAttachment and the CSI driver.';
  return listed
    .filter(({ name }) => !handles.some((handle) => name.endsWith(handle)))
    .map(({ name }) => blocked({ kind: 'Volume', name }, 'VolumeAttached', message));
}
