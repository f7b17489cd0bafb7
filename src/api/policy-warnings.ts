// Policies that are valid, and probably not what their author meant.
import { isDeepStrictEqual } from 'node:util';
import type { Labels } from './object.js';
import type { PodRule, Policy } from './policy.js';
import { selects } from './removal-rule.js';
import { type LabelSelector, matches, selectorText } from './selector.js';

/** Whether whatever `narrow` matches is sure to match `wide`. */
function implies(narrow: LabelSelector, { matchLabels, matchExpressions = [] }: LabelSelector): boolean {
  const known = narrow.matchLabels ?? {};
  return (
    matches({ matchLabels }, known) &&
    matchExpressions.every((wanted) =>
      Object.hasOwn(known, wanted.key)
        ? matches({ matchExpressions: [wanted] }, known)
        : narrow.matchExpressions?.some((each) => isDeepStrictEqual(each, wanted)),
    )
  );
}

/** An empty list stands for everything. */
function isWithin(narrow: readonly string[] = [], wide: readonly string[] = []): boolean {
  return wide.length === 0 || (narrow.length > 0 && narrow.every((each) => wide.includes(each)));
}

function shadows(earlier: PodRule, later: PodRule): boolean {
  const kindsOf = ({ ownerKinds = [] }: PodRule): string[] => ownerKinds.map((kind) => kind.toLowerCase());
  const coveredKinds = kindsOf(earlier).flatMap((kind) => (kind === 'replicaset' ? [kind, 'deployment'] : kind));
  return (
    isWithin(later.namespaces, earlier.namespaces) &&
    isWithin(kindsOf(later), coveredKinds) &&
    implies(later.selector ?? {}, earlier.selector ?? {}) &&
    matches({ matchLabels: earlier.annotations }, later.annotations)
  );
}

function podRuleWarnings(rules: readonly PodRule[]): string[] {
  return rules.flatMap((rule, index) => {
    const first = rules.slice(0, index).findIndex((earlier) => shadows(earlier, rule));
    if (first >= 0)
      return `spec.podRules[${index}] never applies, since spec.podRules[${first}] matches its pods first`;
    return shadows(rule, {}) ? `spec.podRules[${index}] has no selector, so it matches every pod` : [];
  });
}

/** `nodes` are the labels of this cluster's Nodes. */
export function policyWarnings({ pools, removalRules, podRules }: Policy, nodes: readonly Labels[]): string[] {
  const unmatched = (what: string, selector: LabelSelector = {}): string =>
    `${what} (${selectorText(selector)}) matches no node of this cluster`;
  const winners = new Set(nodes.map((labels) => pools.find(({ nodeSelector }) => matches(nodeSelector, labels))));
  return [
    ...pools
      .filter((pool) => !winners.has(pool))
      .map(({ name, nodeSelector }) =>
        nodes.some((labels) => matches(nodeSelector, labels))
          ? `pool ${name} never applies, since earlier pools match all of its nodes`
          : unmatched(`pool ${name}`, nodeSelector),
      ),
    ...removalRules
      .filter((rule) => !nodes.some((labels) => selects(rule, labels)))
      .map(({ name, nodeSelector }) => unmatched(`removal rule ${name}`, nodeSelector)),
    ...podRuleWarnings(podRules),
  ];
}
