import { afterAll, beforeAll } from 'vitest';
import type { Json } from './client.js';
import type { Sandbox } from './sandbox.js';

const ATTACHMENTS = '/apis/storage.k8s.io/v1/volumeattachments';
const FINALIZER = 'external-attacher/disk-test';

export const CSI_DRIVER = 'disk.test';
/** The Node annotation with which a kubelet leaves its volumes to the real attach-detach controller. */
export const CONTROLLER_ATTACHES = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };

/** A CSI driver's attacher that attaches at once, and detaches only when the test says so. */
export function useSlowAttacher(sandbox: Sandbox) {
  let stop: (() => void) | undefined;
  const attach = async (path: string) => {
    await sandbox.api.patch(path, { metadata: { finalizers: [FINALIZER] } });
    await sandbox.api.patch(`${path}/status`, { status: { attached: true } });
  };
  beforeAll(async () => {
    stop = await sandbox.api.watch(ATTACHMENTS, (type, { metadata }) => {
      if (type === 'ADDED') void attach(`${ATTACHMENTS}/${metadata.name}`);
    });
  });
  afterAll(() => stop?.());

  return {
    on: async (node: string) => (await sandbox.api.list(ATTACHMENTS)).filter(({ spec }) => spec.nodeName === node),
    detach: (attachment: Json) => sandbox.api.patch(attachment, { metadata: { finalizers: null } }),
    fail: ({ metadata }: Json, message: string) =>
      sandbox.api.patch(`${ATTACHMENTS}/${metadata.name}/status`, { status: { detachError: { message } } }),
  };
}
