import type { Json } from '../../sandbox/client.js';
import { PROOF } from '../actions/choose.js';
import type { Request } from '../cluster/admission.js';
import { isPinned, isTearingDown, liveMachines } from '../cluster/machines.js';
import { isUp } from '../cluster/workloads.js';
import type { Replica } from '../replicas.js';
import type { History } from './history.js';
import { annotation, drainNameOf, milliseconds, nodeNamed, uidOf, workloadsOn } from './objects.js';
import { poll } from './poll.js';

const WITHDRAWN_WITHIN_MS = 31_000;

/** The promise that is broken when a part of a proof is missing. */
const PARTS = { 'a finished Drain': 1, 'a Drain of its own UID': 2, 'its own annotation': 2, 'the live condition': 2 };

const proofOn = (object: Json) => JSON.parse(annotation(object, PROOF) ?? '{}');

function carries(object: Json, status: Json) {
  const proof = proofOn(object);
  return proof.uid === uidOf(object) && proof.outcome === status?.outcome && proof.time === status?.finishTime;
}

/** A `TimedOut` or `Forced` proof excuses the pods that were there when it was issued, and no others. */
function isEmpty(history: History, node: string) {
  const { drain, podsAtFinish } = history.attemptOn(node)!;
  const isExcused = (pod: Json) => drain.status.outcome !== 'Complete' && podsAtFinish.has(uidOf(pod));
  return workloadsOn(history.world, node).every(isExcused);
}

/**
 * Promises 1 and 2. No webhook can read the cluster at one instant, so each part of a proof must have been true at some
 * moment between the review's arrival and its answer.
 */
class Evidence {
  private readonly observed = new Set<string>();
  private readonly machines;
  private readonly world;
  private readonly store;
  private fewestMachines = Infinity;

  constructor(
    private readonly history: History,
    private readonly request: Request,
    private readonly gate: Replica,
  ) {
    this.world = history.world;
    this.store = history.cluster.store;
    this.machines = liveMachines(this.store);
  }

  gather() {
    const { plural, object } = this.request;
    if (plural === 'statefulsets') for (const name of this.members()) this.noteMember(name);
    if (plural === 'nodes') this.noteNode(object.metadata.name);
    if (plural === 'machines') this.noteMachine(object);
    if (plural === 'machinesets') for (const machine of this.machines) this.noteMachine(machine);
    this.fewestMachines = Math.min(this.fewestMachines, liveMachines(this.store).length);
  }

  /** Called when the request has been allowed. */
  verify() {
    const { plural, object, replicas } = this.request;
    // The API server reviews the request again if its object has changed.
    if (this.store.get(plural, object.metadata.name) !== object) return;
    this.world.count(`${plural} removal`);
    if (plural === 'nodes') this.requireProof(object.metadata.name);
    if (plural === 'statefulsets') for (const name of this.members()) this.requireProof(name);
    if (plural === 'machines' && !this.has(object.metadata.name, 'free')) {
      this.requireProof(object.status.nodeRef.name);
      if (!this.isProved(object)) this.world.violate(2, object.status.nodeRef.name, 'its Machine went with no proof');
    }
    if (plural === 'machinesets') {
      const mayGo = (machine: Json) =>
        this.has(machine.metadata.name, 'free') ||
        (this.has(machine.metadata.name, 'pinned') && this.isProved(machine));
      const kept = this.machines.filter((machine) => !mayGo(machine)).map(({ metadata }) => metadata.name);
      if (Math.min(kept.length, this.fewestMachines) <= replicas!) return;
      this.world.violate(1, 'machine', `a scale-down to ${replicas} passed, though ${kept} had no pin and proof`);
    }
  }

  private members() {
    const { object, replicas = 0 } = this.request;
    return Array.from({ length: object.spec.replicas - replicas }, (_, index) => `data-${replicas + index}`);
  }

  private statusOf(node: string) {
    return this.store.get('drains', drainNameOf(this.history.cluster, node))?.status;
  }

  private noteMember(name: string) {
    const { search } = this.world;
    const red = search.shards.some(({ node }) => !search.nodes.has(node));
    const status = this.store.get('drains', `pod-search.${name}`)?.status;
    const pod = this.store.get('pods', name);
    this.noteDrain(name, status, uidOf(this.request.object));
    this.note(name, 'its own annotation', !pod || carries(pod, status));
    this.note(name, 'the live condition', !red && search.shardsOn(name).length === 0);
  }

  private noteMachine({ metadata: { name }, status: { nodeRef } }: Json) {
    const machine = this.store.get('machines', name);
    const isLeaving = !machine || machine.metadata.deletionTimestamp || isTearingDown(this.store);
    this.note(name, 'free', isLeaving || !nodeNamed(this.world, nodeRef.name));
    if (!machine) return;
    this.note(name, 'pinned', isPinned(machine));
    this.note(name, 'proof', carries(machine, this.statusOf(nodeRef.name)));
    this.noteNode(nodeRef.name);
  }

  private noteNode(name: string) {
    const { cluster } = this.history;
    const [node, status] = [nodeNamed(this.world, name), this.statusOf(name)];
    if (!node) return;
    this.noteDrain(name, status, uidOf(node));
    // A Node has room for one proof, and its own cluster's installation has the first claim to it.
    const { uid, drain } = proofOn(node);
    const isTaken = this.world.clusterOf(name) !== cluster && uid === uidOf(node) && drain === `node-${name}`;
    this.note(name, 'its own annotation', carries(node, status) || isTaken);
    if (status?.phase !== 'Drained') return;
    // deadNodeAfter goes by the wall clock of the replica that acts on it.
    const downFor = isUp(node) ? 0 : this.gate.process.now() - Date.parse(node.status.conditions[0].lastTransitionTime);
    this.note(name, 'cordoned', node.spec.unschedulable);
    this.note(name, 'empty', isEmpty(this.history, name));
    // A controller that wants the Machine gone does not wait for the evicted pods of an unreachable node.
    const isGivenUp =
      !isUp(node) &&
      this.history.isWantedByController(name) &&
      workloadsOn(this.world, name).every(({ metadata }) => metadata.deletionTimestamp);
    const live =
      status.outcome === 'NodeDead'
        ? isGivenUp || downFor >= milliseconds(cluster.policy.deadNodeAfter)
        : this.has(name, 'cordoned') && this.has(name, 'empty');
    this.note(name, 'the live condition', live);
  }

  private noteDrain(name: string, status: Json, uid: string) {
    this.note(name, 'a finished Drain', status?.phase === 'Drained');
    this.note(name, 'a Drain of its own UID', status?.phase === 'Drained' && status.uid === uid);
  }

  private isProved({ metadata, status }: Json) {
    return this.has(metadata.name, 'proof') && Object.keys(PARTS).every((part) => this.has(status.nodeRef.name, part));
  }

  private requireProof(name: string) {
    for (const [part, promise] of Object.entries(PARTS)) {
      if (!this.has(name, part)) this.world.violate(promise, name, `its removal was allowed without ${part}`);
    }
  }

  private note(name: string, condition: string, holds: unknown) {
    if (holds) this.observed.add(`${name} ${condition}`);
  }

  private has(name: string, condition: string) {
    return this.observed.has(`${name} ${condition}`);
  }
}

/** A proof that has stopped being true is withdrawn at the coordinator's next look, whether or not anyone asks. */
function checkWithdrawals(history: History) {
  const { world, cluster } = history;
  poll(cluster, 1000, (hasLasted) => {
    for (const { spec, status } of cluster.store.list('drains')) {
      const { name } = spec.target;
      if (status?.phase !== 'Drained' || status.outcome === 'NodeDead' || status.goneTime) continue;
      const node = !world.clusterOf(name).gone && nodeNamed(world, name);
      const isSpoiled = node && (!node.spec.unschedulable || !isEmpty(history, name));
      if (isSpoiled && hasLasted(`${name} ${status.finishTime}`) > WITHDRAWN_WITHIN_MS) {
        world.violate(2, name, 'it stays Drained, though it is not');
      }
    }
  });
}

export function checkRemovals(history: History) {
  const { world, cluster } = history;
  checkWithdrawals(history);
  const open = new Set<Evidence>();
  const gather = () => open.forEach((evidence) => evidence.gather());
  for (const { store } of world.clusters) store.onChange(gather);
  // Shards move, and nodes become dead, with no change in the store.
  cluster.taps.push(() => gather);
  cluster.admission.observers.push((request, gate) => {
    const evidence = new Evidence(history, request, gate);
    open.add(evidence);
    evidence.gather();
    return ({ allowed }) => {
      open.delete(evidence);
      if (allowed) evidence.verify();
    };
  });
}
