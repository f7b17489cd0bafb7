import { UNDO_ANNOTATION } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import type { KubeClient } from './client.js';
import type { Resource } from './resources.js';

/**
 * A write whose reply never came can still land after its undo has found nothing to take back. Every write is guarded
 * by a resourceVersion, so changing that version makes it fail. This sets an annotation and removes it again.
 */
export async function rejectLateWrites<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  object: T,
): Promise<void> {
  const annotate = (current: T, value: string | null): Promise<T> =>
    client.patch(resource, current, { metadata: { annotations: { [UNDO_ANNOTATION]: value } } });
  await annotate(hasUndoAnnotation(object) ? object : await annotate(object, 'true'), null);
}

export function hasUndoAnnotation({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[UNDO_ANNOTATION] !== undefined;
}
