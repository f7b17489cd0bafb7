// A node that is being patched, or is about to reboot, must not be uncordoned by an uninstall.
import { randomUUID } from 'node:crypto';
import { isGoingOn, isOutOfService, nodesOf, type Roll } from '../../api/roll.js';
import { firstFew } from '../../api/text.js';
import type { KubeClient } from '../../kube/client.js';
import { ROLLS } from '../../kube/resources.js';
import type { UninstallStep } from './leftovers.js';

/** The nodes whose command or Job may be running, or that have yet to come back from it. */
export function nodesAtWork(roll: Roll): string[] {
  if (!isGoingOn(roll)) return [];
  return nodesOf(roll).flatMap((node) => (isOutOfService(node) && !node.stopped ? node.name : []));
}

export function describeWork(roll: Roll): string {
  const { name } = roll.metadata;
  const remedy = `If no server runs, wait until the work there has ended, and run kubectl delete roll ${name}`;
  return `roll/${name} is still at work on ${firstFew(nodesAtWork(roll))}. ${remedy}`;
}

/** Only the server can see a node through to its end, so these steps come before it is stopped. */
export async function rollSteps(client: KubeClient): Promise<UninstallStep[]> {
  return (await client.listIfServed(ROLLS)).filter(isGoingOn).map(({ metadata }) => ({
    action: 'Abort',
    object: { kind: 'Roll', name: metadata.name },
    async run() {
      const abort = { spec: { command: { action: 'Abort', id: randomUUID() } } };
      const roll = await client.update(ROLLS, metadata, ({ spec }) => spec.command?.action !== 'Abort' && abort);
      return roll && nodesAtWork(roll).length > 0 ? describeWork(roll) : undefined;
    },
  }));
}
