// Policies that are valid, and probably not what their author meant.
import { isDeepStrictEqual } from 'node:util';
import type { Labels } from './object.js';
import type { PodRule, Policy } from './policy.js';
import { selects } from './removal-rule.js';
import { LABEL_KEY, LABEL_VALUE, type LabelSelector, matches, selectorText } from './selector.js';
import { firstFew } from './text.js';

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

/** The API server refuses these slips, but may hold a policy that is older than its checks. */
function selectorSlips(path: string, { matchLabels, matchExpressions = [] }: LabelSelector = {}): string[] {
  const keys = [...Object.keys(matchLabels ?? {}), ...matchExpressions.map(({ key }) => key)];
  const values = [...Object.values(matchLabels ?? {}), ...matchExpressions.flatMap(({ values = [] }) => values)];
  const impossible = [
    ...keys.filter((key) => !LABEL_KEY.test(key)),
    ...values.filter((each) => !LABEL_VALUE.test(each)),
  ];
  const quoted = firstFew(impossible.map((text) => JSON.stringify(text)));
  return [
    ...emptyMapSlip(`${path}.matchLabels`, matchLabels),
    ...(impossible.length > 0 ? [`${path} has ${quoted}, which no label can have`] : []),
  ];
}

function emptyMapSlip(path: string, map: Labels | undefined): string[] {
  return map && Object.keys(map).length === 0
    ? [`${path} is empty, perhaps since a key with no value was dropped`]
    : [];
}

function storedSlips({ pools, removalRules, podRules, statefulSets }: Policy): string[] {
  return [
    pools.map(({ nodeSelector }, index) => selectorSlips(`spec.pools[${index}].nodeSelector`, nodeSelector)),
    removalRules.map(({ nodeSelector }, index) =>
      selectorSlips(`spec.removalRules[${index}].nodeSelector`, nodeSelector),
    ),
    podRules.map(({ selector }, index) => selectorSlips(`spec.podRules[${index}].selector`, selector)),
    podRules.map(({ annotations }, index) => emptyMapSlip(`spec.podRules[${index}].annotations`, annotations)),
    statefulSets.map(({ selector }, index) => selectorSlips(`spec.statefulSets[${index}].selector`, selector)),
  ].flat(2);
}

/** `nodes` are the labels of this cluster's Nodes. */
export function policyWarnings(policy: Policy, nodes: readonly Labels[]): string[] {
  const { pools, removalRules, podRules } = policy;
  const unmatched = (what: string, selector: LabelSelector = {}): string =>
    `${what} (${selectorText(selector) || 'no selector'}) matches no node of this cluster`;
  const winners = new Set(nodes.map((labels) => pools.find(({ nodeSelector }) => matches(nodeSelector, labels))));
  return [
    ...storedSlips(policy),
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
