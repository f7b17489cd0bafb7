import type { Reader } from '../../kube/client.js';
import { type Budget, BUDGETS, type Pod } from '../../kube/resources.js';
import { type ClassifyOptions, classify, type PodAction } from './classify.js';
import { listPods } from '../../kube/pods.js';

export interface ListOptions extends Omit<ClassifyOptions, 'budgets' | 'drainRuleOf'> {
  drainRules: (pods: readonly Pod[]) => Promise<ClassifyOptions['drainRuleOf']>;
}

export interface ClassifiedPod {
  pod: Pod;
  decision: PodAction;
}

export async function listBudgets(client: Reader, pods: readonly Pod[]): Promise<Budget[]> {
  const namespaces = [...new Set(pods.map(({ metadata }) => metadata.namespace))];
  const lists = await Promise.all(namespaces.map((namespace) => client.list(BUDGETS, { namespace })));
  return lists.flatMap(({ items }) => items);
}

/** A live read of a node's pods, each with its action. */
export async function listAndClassify(client: Reader, node: string, options: ListOptions): Promise<ClassifiedPod[]> {
  const pods = await listPods(client, node);
  const returned = pods.filter(options.keepsLanding);
  const budgets = await listBudgets(client, returned);
  const classifyAll = (drainRuleOf?: ClassifyOptions['drainRuleOf']): ClassifiedPod[] =>
    pods.map((pod) => ({ pod, decision: classify(pod, { ...options, budgets: () => budgets, drainRuleOf }) }));
  // No rule moves a pod that stays, so an empty node is spared the reads.
  const withoutRules = classifyAll();
  const drainRuleOf = remaining(withoutRules).length > 0 ? await options.drainRules(pods) : undefined;
  return drainRuleOf ? classifyAll(drainRuleOf) : withoutRules;
}

export function remaining(classified: readonly ClassifiedPod[]): ClassifiedPod[] {
  return classified.filter(({ decision }) => decision.action !== 'Leave');
}
