import type { Mix } from './schedule.js';

export interface PlantedFault {
  name: string;
  /** The promises by which it may show. */
  promises: number[];
  /** A file under src, a text that occurs in it, and what every occurrence becomes. */
  edits: [string, string, string][];
  /** Schedules in which it shows soon. */
  focus: Mix;
}

const quiet: Mix = { requests: ['delete a Node'], troubles: [], callFaults: [] };
const maintenance: Mix = { ...quiet, requests: ['drain for maintenance'] };
const scaleDowns: Mix = { ...quiet, requests: ['scale Machines down'] };
const members: Mix = { ...quiet, requests: ['scale members down'] };

export const PLANTED_FAULTS: PlantedFault[] = [
  {
    name: 'a proof is not checked against the UID',
    promises: [2],
    edits: [
      ['proof/check.ts', ' || uid !== victim.demand.uid', ''],
      ['proof/check.ts', 'live.uid !== uid', 'false'],
      ['api/proof.ts', 'carried?.uid === object.metadata.uid', 'carried !== undefined'],
      ['admission/handler.ts', ' && (victim.demand.uid ?? status?.uid) === status?.uid', ''],
    ],
    focus: { ...maintenance, troubles: ['re-create a Node', 'delay a watch'] },
  },
  {
    name: 'a proof is not checked against live state',
    promises: [2],
    edits: [['proof/check.ts', 'live.blockers.length > 0', 'false']],
    focus: { ...maintenance, troubles: ['land a pod', 'uncordon'] },
  },
  {
    name: 'a proof is spent twice',
    promises: [1],
    edits: [['providers/deletion-order.ts', 'live.length - replicas', 'sets[0].spec.replicas - replicas']],
    focus: scaleDowns,
  },
  {
    name: "one member's proof vouches for the others",
    promises: [1, 2],
    edits: [['admission/handler.ts', 'standings.every(', 'standings.some(']],
    focus: members,
  },
  {
    name: 'a slot is held across a wait',
    promises: [4],
    edits: [
      [
        'drainers/node/evictor.ts',
        'const result = await evict(client, pod);',
        `let result = await evict(client, pod);
        while (result.type === 'DisruptionBudget' && !client.signal.aborted) {
          await new Promise((resolve) => client.clock.after(1000, resolve));
          result = await evict(client, pod);
        }`,
      ],
    ],
    focus: quiet,
  },
  {
    name: 'a restart resets the deadline',
    promises: [3],
    edits: [
      [
        'controller/attempt.ts',
        'const trouble = facts.fault',
        `const fresh = timestamp(this.now() + parseDuration(facts.settings.timeout));
        if (!this.run && record.status.blockers) record.status = { ...record.status, deadline: fresh };
        const trouble = facts.fault`,
      ],
    ],
    focus: { ...maintenance, troubles: ['stop a replica'] },
  },
  {
    name: 'a drain proceeds though nobody chose that',
    promises: [5],
    edits: [['controller/status.ts', ': settings.onTimeout;', ": 'Proceed';"]],
    focus: maintenance,
  },
  {
    name: "an undo lifts somebody else's cordon",
    promises: [6],
    edits: [['drainers/node/cordon.ts', 'cordon: !isCordoned(node)', 'cordon: true']],
    focus: { ...maintenance, troubles: ['cordon', 'cancel'] },
  },
  {
    name: 'an undo forgets the label',
    promises: [6],
    edits: [['drainers/node/cordon.ts', '[LOAD_BALANCER_LABEL]: null', '']],
    focus: { ...maintenance, troubles: ['cancel'] },
  },
  {
    name: 'an exclusion is lifted under a verdict that is on its way',
    promises: [1],
    edits: [['controller/worker.ts', 'this.hadProof = true', 'void 0']],
    focus: { ...members, troubles: ['cancel the drain of members as it is used'] },
  },
  {
    name: 'an exclusion is set before it is recorded',
    promises: [7],
    edits: [['drainers/statefulset/opensearch/member-drain.ts', 'await this.job.record({ exclusion })', 'void 0']],
    focus: members,
  },
  {
    name: 'a repeated denial reads again',
    promises: [8],
    edits: [['admission/handler.ts', 'if (repeated)', 'if (false)']],
    focus: quiet,
  },
];
