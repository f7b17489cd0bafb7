// Why a removal is refused before any drain: by a pause, a roll, a removal rule or local data. The gate, the autoscaler
// marks and the commands all ask here.
import type { Drain } from '../api/drain.js';
import { describeTarget, drainName } from '../api/names.js';
import { describePause, type DrainPause, pauseOf, periodOf } from '../api/pause.js';
import type { Policy } from '../api/policy.js';
import { binds, type Identity, type RemovalRule, selects } from '../api/removal-rule.js';
import { isHeldByRoll } from '../api/roll.js';
import { enforcesAnywhere, settingsFor } from '../api/settings.js';
import { firstFew } from '../api/text.js';
import { deadAt } from '../providers/dead-nodes.js';
import type { Node } from '../kube/resources.js';
import { wasTaintedBefore } from '../providers/autoscalers.js';
import type { Victim } from '../requests/removal.js';
import { belowMinimum, countsNodes, type NodeCounts, outsideWindows, overCapacity, overRate } from './limits.js';

const PROTECTED = 'it is protected. Change the rule or the labels that it selects, or break glass.';

export interface Refusal {
  reason: 'RemovalRule' | 'Paused' | 'Roll' | 'LocalData';
  /** The rule, the DrainPause, the roll's Drain, or the first claim. */
  name: string;
  message: string;
  victims: Victim[];
}

export interface ObservedState {
  policy: Policy;
  /** Those in force. */
  pauses: readonly DrainPause[];
  drains: DrainsByName;
  counts: NodeCounts;
  now: number;
}

type DrainsByName = { get(name: string): Drain | undefined };
type LocalDataRead = () => Promise<Refusal | undefined> | Refusal | undefined;

/**
 * Every refusal of victims that are all in one cluster. Each is worked out only when it is asked for, so a caller that
 * needs the first reads no more. Without `who`, every rule is asked, whomever it binds.
 */
export async function* whyRefused(
  victims: readonly Victim[],
  state: ObservedState,
  localData: LocalDataRead,
  who?: Identity,
): AsyncGenerator<Refusal, undefined> {
  const paused = byPause(victims, state);
  if (paused) yield paused;
  const rolled = byRoll(victims, state);
  if (rolled) yield rolled;

  for (const rule of state.policy.removalRules.filter((each) => !who || binds(each, who))) {
    const refusal = await byRule(rule, victims, state);
    if (refusal) yield refusal;
  }

  // It comes last: nobody should be told to delete a claim for a removal that would still be refused.
  const hasData = await localData();
  if (hasData) yield hasData;
}

export async function firstRefusal(...question: Parameters<typeof whyRefused>): Promise<Refusal | undefined> {
  return (await whyRefused(...question).next()).value;
}

function byPause(all: readonly Victim[], { policy, pauses, now }: ObservedState): Refusal | undefined {
  const victims = all.filter((each) => pauseOn(each, pauses) && !each.needsNoDrain && !isDead(each, policy, now));
  const pause = victims[0] && pauseOn(victims[0], pauses);
  if (!pause) return undefined;
  const { name } = pause.metadata;
  const subject = firstFew(victims.map(({ target }) => describeTarget(target)));
  const message = `the removal of ${subject} is ${describePause(pause)}. Ask again after that, or end it: draingate resume ${name}`;
  return { reason: 'Paused', name, message, victims };
}

/** It holds a dead node too, since the roll's command may have switched it off. */
function byRoll(all: readonly Victim[], { drains }: ObservedState): Refusal | undefined {
  const victims = all.filter((victim) => isInRoll(victim, drains));
  if (!victims[0]) return undefined;
  const name = drainName(victims[0].target);
  const subject = firstFew(victims.map(({ target }) => describeTarget(target)));
  const message = `a roll is working on ${subject}. Wait until it has given the node back, or take the node from it: draingate cancel drain/${name}`;
  return { reason: 'Roll', name, message, victims };
}

export async function byRule(
  rule: RemovalRule,
  all: readonly Victim[],
  { policy, counts, now }: ObservedState,
): Promise<Refusal | undefined> {
  // Only `protect` holds a node that is dead, or has its reservation.
  const nodes = all.flatMap((victim): Node[] => {
    const { object: node } = victim;
    if (!node || !selects(rule, node.metadata.labels)) return [];
    return rule.protect || !(counts.isReserved(node) || isDead(victim, policy, now)) ? [node] : [];
  });
  if (nodes.length === 0) return undefined;

  const cluster = all[0]?.target.cluster;
  let refused = rule.protect ? { nodes, message: PROTECTED } : outsideWindows(rule, nodes, now);
  if (countsNodes(rule)) refused ??= belowMinimum(rule, nodes, await counts.staying(rule, cluster));
  refused ??= overRate(rule, nodes, counts.recentRemovals(rule, now, cluster)) ?? overCapacity(nodes, counts.underWay);
  if (!refused) return undefined;

  const victims = all.filter(({ object }) => refused.nodes.includes(object as Node));
  const names = firstFew(victims.map(({ target }) => target.name));
  const message = `removal rule ${rule.name} refuses to remove node ${names}: ${refused.message}`;
  return { reason: 'RemovalRule', name: rule.name, message, victims };
}

/** Otherwise the gate only logs what it would refuse. */
export function isEnforced({ object, blocker }: Victim, policy: Policy): boolean {
  if (blocker) return enforcesAnywhere(policy);
  return settingsFor(policy, object && (object.metadata.labels ?? {})).mode === 'Enforce';
}

export function isDead({ object, machine }: Pick<Victim, 'object' | 'machine'>, policy: Policy, now: number): boolean {
  return (
    object !== undefined &&
    deadAt(object, settingsFor(policy, object.metadata.labels ?? {}).deadNodeAfter, machine) <= now
  );
}

export function pauseOn(victim: Victim, pauses: readonly DrainPause[]): DrainPause | undefined {
  // A removal that began before a pause is allowed to finish.
  const earlier = pauses.filter((pause) => !wasTaintedBefore(victim.object as Node, periodOf(pause).from));
  return pauseOf(earlier, victim.blocker ? 'Unknown' : victim.object && (victim.object.metadata.labels ?? {}));
}

export function isInRoll({ target, object }: Victim, drains: DrainsByName): boolean {
  const drain = drains.get(drainName(target));
  return drain !== undefined && drain.status?.uid === object?.metadata.uid && isHeldByRoll(drain);
}
