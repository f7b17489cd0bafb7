import type { Reader } from './client.js';
import { CLAIMS, type Volume, VOLUMES } from './resources.js';

/** The PersistentVolume that a claim is bound to. */
export async function volumeOf(
  client: Reader,
  namespace: string | undefined,
  claim: string,
): Promise<Volume | undefined> {
  const name = (await client.get(CLAIMS, { namespace, name: claim }))?.spec?.volumeName;
  return name ? client.get(VOLUMES, { name }) : undefined;
}
