// What rules a node out for a pod, whatever else runs there.
import type { V1NodeSelector, V1NodeSelectorRequirement } from '@kubernetes/client-node';
import { type LabelSelector, matches } from '../api/selector.js';
import { firstFew } from '../api/text.js';
import type { Node, Pod, Volume } from '../kube/resources.js';
import { isCordoned } from '../kube/nodes.js';
import { tolerates, toleratesCordon } from '../kube/pods.js';

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';

/** One demand on a node's labels or name. A node must meet all the requirements of one of its terms. */
export interface Constraint {
  terms: V1NodeSelector['nodeSelectorTerms'];
  /** Such as "its nodeSelector". */
  source: string;
  volume?: Volume;
}

export function constraintsOf({ spec }: Pod, volumes: readonly Volume[]): Constraint[] {
  const selected = Object.entries(spec?.nodeSelector ?? {}).map(([key, value]) => ({
    terms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }],
    source: `its nodeSelector ${key}=${value}`,
  }));
  const affinity = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const ofVolumes = volumes.flatMap((volume) => {
    const terms = volume.spec?.nodeAffinity?.required?.nodeSelectorTerms;
    return terms ? { terms, source: `where its volume ${volume.metadata.name} is (${describe(terms)})`, volume } : [];
  });
  return [
    ...selected,
    ...(affinity ? [{ terms: affinity, source: `its node affinity (${describe(affinity)})` }] : []),
    ...ofVolumes,
  ];
}

function requirementsOf(terms: Constraint['terms']): V1NodeSelectorRequirement[] {
  return terms.flatMap(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields]);
}

function describe(terms: Constraint['terms']): string {
  return firstFew(
    requirementsOf(terms).map(({ key, operator, values = [] }) => `${key} ${operator} ${firstFew(values)}`.trim()),
    2,
  );
}

function isMet(requirement: V1NodeSelectorRequirement, labels: Record<string, string> = {}): boolean {
  const { key, operator, values = [] } = requirement;
  if (operator === 'Gt') return Number(labels[key]) > Number(values[0]);
  if (operator === 'Lt') return Number(labels[key]) < Number(values[0]);
  return matches({ matchExpressions: [requirement] } as LabelSelector, labels);
}

export function meets({ metadata }: Node, { terms }: Constraint): boolean {
  return terms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((requirement) => isMet(requirement, metadata.labels)) &&
      matchFields.every((requirement) => isMet(requirement, { 'metadata.name': metadata.name })),
  );
}

/** Whether the constraint is about this very node, so that adding others would not help. */
export function namesNode({ terms, volume }: Constraint, node: string): boolean {
  const isAboutNode = ({ key, operator, values }: V1NodeSelectorRequirement): boolean =>
    operator === 'In' && (key === HOSTNAME_LABEL || values?.includes(node) === true);
  return volume?.spec?.local !== undefined || requirementsOf(terms).some(isAboutNode);
}

/** Why the node cannot take the pod, in words that follow "N nodes:". */
export function whyUnsuited(node: Node, pod: Pod, constraints: readonly Constraint[]): string | undefined {
  const unmet = constraints.find((constraint) => !meets(node, constraint));
  if (unmet) return `not ${unmet.volume ? '' : 'matching '}${unmet.source}`;
  return whyTainted(node, pod);
}

export function whyTainted(node: Node, pod: Pod): string | undefined {
  if (isCordoned(node) && !toleratesCordon(pod)) return 'cordoned';
  const taint = node.spec?.taints?.find((each) => each.effect !== 'PreferNoSchedule' && !tolerates(pod, each));
  return taint && `tainted ${taint.key}`;
}
