import { isReady, paths, type Json, type Sandbox, type Scene } from '../../../sandbox/index.js';

export const isServing = (pod: Json) => isReady(pod) && !pod.metadata.deletionTimestamp;
export const pending = async (scene: Scene) => (await scene.pods()).filter(({ spec }) => !spec.nodeName);

/** Keeps the lowest number of pods that were serving, which `stop` returns. */
export async function watchServing(sandbox: Sandbox, scene: Scene) {
  const serving = new Set((await scene.pods()).filter(isServing).map(({ metadata }) => metadata.uid));
  const seen = { fewest: serving.size, stop: () => (stopWatch(), seen.fewest) };
  const stopWatch = await sandbox.api.watch(paths.pod(scene.namespace), (type, pod) => {
    if (type !== 'DELETED' && isServing(pod)) serving.add(pod.metadata.uid);
    else serving.delete(pod.metadata.uid);
    seen.fewest = Math.min(seen.fewest, serving.size);
  });
  return seen;
}
