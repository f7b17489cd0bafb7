// Why a removal is refused before any drain: by a pause, a removal rule or local data. The gate, the autoscaler marks
// and the commands all ask here.
import { describeTarget } from '../api/names.js';
import { describePause, type DrainPause, pauseOf } from '../api/pause.js';
import type { Policy } from '../api/policy.js';
import { binds, type Identity } from '../api/removal-rule.js';
import type { Reservation } from '../api/reservation.js';
import { enforcesAnywhere, settingsFor } from '../api/settings.js';
import type { ClusterRef } from '../api/target.js';
import { firstFew } from '../api/text.js';
import { deadAt } from '../providers/dead-nodes.js';
import { clusterKey } from '../kube/clusters.js';
import type { Node } from '../kube/resources.js';
import type { Victim } from '../requests/removal.js';
import { ClusterCount, countsNodes, type Leaving, refusalBy, subjectTo } from './limits.js';

export interface Refusal {
  reason: 'RemovalRule' | 'Paused' | 'LocalData';
  /** The rule, the DrainPause, or the first claim. */
  name: string;
  message: string;
  victims: Victim[];
}

/** A removal of victims that are all in one cluster. */
export interface Question {
  victims: readonly Victim[];
  /** Those that pass without a drain, and so no pause holds. */
  undrained?: readonly Victim[];
  /** Without it, every rule is asked, whomever it binds. */
  who?: Identity;
  localData: () => Promise<Refusal | undefined> | Refusal | undefined;
}

export interface Facts {
  policy: Policy;
  /** Those in force. */
  pauses: readonly DrainPause[];
  /** Those of every cluster. */
  reservations: readonly Reservation[];
  now: number;
}

/** One cluster at one moment. Its Nodes are read once, and only if a rule has to count them. */
export class ClusterView {
  readonly withoutNodes: ClusterCount;
  private readonly reservations: Reservation[];
  private counted?: Promise<ClusterCount>;

  constructor(
    readonly facts: Facts,
    cluster: ClusterRef | undefined,
    private readonly listNodes: () => Promise<readonly Node[]>,
  ) {
    this.reservations = facts.reservations.filter((each) => clusterKey(each.cluster) === clusterKey(cluster));
    this.withoutNodes = new ClusterCount([], this.reservations, facts.now);
  }

  withNodes(): Promise<ClusterCount> {
    return (this.counted ??= this.listNodes().then(
      (nodes) => new ClusterCount(nodes, this.reservations, this.facts.now),
    ));
  }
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
  return pauseOf(pauses, victim.blocker ? 'Unknown' : victim.object && (victim.object.metadata.labels ?? {}));
}

function byPause({ victims: all, undrained = [] }: Question, { policy, pauses, now }: Facts): Refusal | undefined {
  const victims = all.filter(
    (victim) => pauseOn(victim, pauses) && !undrained.includes(victim) && !isDead(victim, policy, now),
  );
  const pause = victims[0] && pauseOn(victims[0], pauses);
  if (!pause) return undefined;
  const { name } = pause.metadata;
  const subject = firstFew(victims.map(({ target }) => describeTarget(target)));
  const message = `the removal of ${subject} is ${describePause(pause)}. Ask again after that, or end it: draingate resume ${name}`;
  return { reason: 'Paused', name, message, victims };
}

/** Every refusal. Each is worked out only when it is asked for, so a caller that needs the first reads no more. */
export async function* whyRefused(question: Question, view: ClusterView): AsyncGenerator<Refusal, undefined> {
  const { victims, who } = question;
  const { policy, now } = view.facts;
  const paused = byPause(question, view.facts);
  if (paused) yield paused;

  const leaving = victims.flatMap((victim): Leaving[] =>
    victim.object ? [{ node: victim.object, isDead: isDead(victim, policy, now) }] : [],
  );
  for (const rule of policy.removalRules) {
    if ((who && !binds(rule, who)) || subjectTo(rule, leaving, view.withoutNodes).length === 0) continue;
    const refused = refusalBy(rule, leaving, countsNodes(rule) ? await view.withNodes() : view.withoutNodes);
    if (!refused) continue;
    const held = victims.filter(({ object }) => refused.nodes.includes(object as Node));
    yield { reason: 'RemovalRule', name: rule.name, message: refused.message, victims: held };
  }

  // It comes last: nobody should be told to delete a claim for a removal that would still be refused.
  const localData = await question.localData();
  if (localData) yield localData;
}

export async function firstRefusal(question: Question, view: ClusterView): Promise<Refusal | undefined> {
  return (await whyRefused(question, view).next()).value;
}
