import type { Json } from '../../sandbox/client.js';
import { PROOF } from '../actions/choose.js';
import type { Cluster } from '../cluster/cluster.js';
import { PIN } from '../cluster/machines.js';
import type { Change } from '../cluster/store.js';
import { LOAD_BALANCER_LABEL } from '../scene.js';
import type { World } from '../world.js';
import { annotation, HOLD, SURGE } from './objects.js';

/** A removal that was allowed an instant ago cannot have been noticed yet. */
export const NOTICED_WITHIN_MS = 500;

const MARKS: Record<string, (object: Json) => unknown> = {
  cordon: (object) => object?.spec.unschedulable,
  label: (object) => object?.metadata.labels?.[LOAD_BALANCER_LABEL],
  pin: (object) => annotation(object, PIN),
  proof: (object) => annotation(object, PROOF),
  hold: (object) => annotation(object, HOLD),
  surge: (object) => annotation(object, SURGE),
  taint: (object) => object?.spec.taints?.some(({ key }: Json) => key === 'draingate.io/leaving') || undefined,
  'undo annotation': (object) => annotation(object, 'draingate.io/undo'),
};

/** Promises 6 and 7. It learns whose each change is from who wrote it. Returns what draingate has yet to undo. */
export function checkChanges(world: World) {
  const ours = new Map<string, { text: string; home: Cluster; writer: Cluster }>();
  /** A cordon that a person lifted and set again under draingate's mark cannot be told from draingate's own. */
  const ambiguous = new Set<string>();
  const leavingSince = new Map<string, number>();

  const check = (home: Cluster, { plural, name, by, time, before, after }: Change) => {
    if (!['nodes', 'machines', 'pods'].includes(plural)) return;
    const { uid } = (before ?? after).metadata;
    const subject = name.replace(/^machine-|.*-on-/, '');
    if (plural === 'machines' && !after) leavingSince.delete(subject);
    if (plural === 'machines' && after?.metadata.deletionTimestamp && !leavingSince.has(subject)) {
      leavingSince.set(subject, time);
    }
    const writer = world.replicas.get(by)?.cluster;
    for (const [mark, read] of Object.entries(MARKS)) {
      if (read(before) === read(after)) continue;
      const key = `${uid} ${mark}`;
      if (writer && after && mark === 'proof' && writer !== home && ours.get(key)?.writer === home) {
        world.violate(6, subject, "the management cluster overwrote the proof of the Node's own installation");
      }
      if (writer && after && mark !== 'proof') {
        if (read(before) && !ours.has(key) && !ambiguous.has(key)) {
          world.violate(6, subject, `draingate changed somebody else's ${mark}`);
        }
        if (read(after) && plural === 'nodes' && mark !== 'taint' && !annotation(after, HOLD)) {
          world.violate(7, subject, `its ${mark} was written without a mark`);
        }
        // Only the management cluster sees the Machine. A surged pod is given back before a proof excuses it.
        const isUndo =
          !read(after) &&
          writer === world.management &&
          plural !== 'pods' &&
          !['undo annotation', 'taint'].includes(mark);
        if (isUndo && world.calmSince(leavingSince.get(subject) ?? Infinity) > NOTICED_WITHIN_MS) {
          world.violate(6, subject, `its ${mark} was undone while its Machine was terminating`);
        }
      }
      if (writer && read(after) && ['pin', 'surge', 'taint'].includes(mark)) world.count(mark);
      if (writer && read(after)) ours.set(key, { text: `the ${mark} on ${name}`, home, writer });
      else if (ours.delete(key) && !writer && mark === 'cordon') ambiguous.add(key);
      if (mark === 'hold' && !read(after)) ambiguous.delete(`${uid} cordon`);
    }
  };
  for (const cluster of world.clusters) cluster.store.onChange((change) => check(cluster, change));
  return () => [...ours.values()].filter(({ home }) => !home.gone).map(({ text }) => text);
}
