// Cluster API's MachineDrainRules: which pods of a Machine's Node are skipped or waited for, and in what order they go.
import type { KubeObject, Labels } from '../../api/object.js';
import { type LabelSelector, matches } from '../../api/selector.js';
import { compareText } from '../../api/text.js';
import type { KubeClient } from '../../kube/client.js';
import { RecentReads } from '../../kube/recent-reads.js';
import { NAMESPACES, resource } from '../../kube/resources.js';
import type { Machine } from '../provider.js';
import { clusterApi } from './provider.js';

interface MachineDrainRule extends KubeObject {
  spec?: {
    drain?: { behavior?: string; order?: number };
    machines?: { selector?: LabelSelector; clusterSelector?: LabelSelector }[];
    pods?: { selector?: LabelSelector; namespaceSelector?: LabelSelector }[];
  };
}

export interface DrainRule {
  name: string;
  /** Drain, Skip or WaitCompleted. */
  behavior?: string;
  order?: number;
}

/** The first rule by name that selects the pod. */
export type DrainRuleOf = (pod: KubeObject) => DrainRule | undefined;

/** An empty list selects everything. */
function anySelects<T>(selectors: readonly T[] | undefined, selects: (entry: T) => boolean): boolean {
  return !selectors?.length || selectors.some(selects);
}

export class DrainRules {
  private readonly lists: RecentReads<MachineDrainRule[]>;
  private readonly labels: RecentReads<Labels | undefined>;

  constructor(private readonly client: KubeClient) {
    this.lists = new RecentReads(client.clock);
    this.labels = new RecentReads(client.clock);
  }

  /** For these pods, which `workload` serves. Nothing if no rule selects the Machine. */
  async for(
    machine: Machine,
    workload: KubeClient,
    pods: readonly KubeObject[],
    live: boolean,
  ): Promise<DrainRuleOf | undefined> {
    const rules = await this.selecting(machine, live);
    if (rules.length === 0) return undefined;
    const needsNamespaces = rules.some(({ spec }) => spec?.pods?.some((entry) => entry.namespaceSelector));
    const names = needsNamespaces ? [...new Set(pods.map(({ metadata }) => metadata.namespace ?? ''))] : [];
    const read = async (name: string): Promise<[string, Labels | undefined]> => {
      const key = `namespace ${name} of ${machine.metadata.namespace}/${machine.spec?.clusterName}`;
      return [name, await this.labelsOf(key, live, () => workload.get(NAMESPACES, { name }))];
    };
    const namespaces = new Map(await Promise.all(names.map(read)));
    return ({ metadata: { namespace = '', labels } }) => {
      const rule = rules.find(({ spec }) =>
        anySelects(
          spec?.pods,
          ({ selector = {}, namespaceSelector = {} }) =>
            matches(selector, labels) && matches(namespaceSelector, namespaces.get(namespace)),
        ),
      );
      return rule && { name: rule.metadata.name, ...rule.spec?.drain };
    };
  }

  private async selecting(machine: Machine, live: boolean): Promise<MachineDrainRule[]> {
    const { client } = this;
    const { apiVersion = '' } = machine;
    const cluster = clusterApi.clusterOf(machine);
    if (!cluster) return [];
    const { namespace, name } = cluster;
    const rules = await this.lists.get(namespace, live, () =>
      client.listIfServed(resource<MachineDrainRule>(apiVersion, 'machinedrainrules'), { namespace }),
    );
    if (rules.length === 0) return [];
    const clusterLabels = await this.labelsOf(`cluster ${namespace}/${name}`, live, () =>
      client.get(resource(apiVersion, 'clusters'), cluster),
    );
    return rules
      .filter(({ spec }) =>
        anySelects(
          spec?.machines,
          ({ selector = {}, clusterSelector = {} }) =>
            matches(selector, machine.metadata.labels) && matches(clusterSelector, clusterLabels),
        ),
      )
      .sort((a, b) => compareText(a.metadata.name, b.metadata.name));
  }

  private labelsOf(
    key: string,
    live: boolean,
    read: () => Promise<KubeObject | undefined>,
  ): Promise<Labels | undefined> {
    return this.labels.get(key, live, async () => (await read())?.metadata.labels);
  }
}
