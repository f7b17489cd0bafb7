import type { Json } from './client.js';
import type { Sandbox } from './sandbox.js';

export const ROLLS = '/apis/draingate.io/v1/rolls';

/**
 * Renews the Lease of each node as soon as a roll waits for that, where a kubelet would take up to 10 s. Returns the
 * function that ends this.
 */
export function answerRolls(sandbox: Sandbox, answers: (node: string) => boolean = () => true): Promise<() => void> {
  const answered = new Set<string>();
  return sandbox.api.watch(ROLLS, (_type, { metadata, status }: Json) => {
    for (const { name, step, run } of status?.nodes ?? []) {
      const key = `${metadata.uid} ${name} ${run}`;
      if (step !== 'AwaitingNode' || answered.has(key) || !answers(name)) continue;
      answered.add(key);
      sandbox.kubelets.renewLease(name).catch(() => {});
    }
  });
}
