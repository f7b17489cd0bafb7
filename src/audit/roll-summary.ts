// All that the audit trail knows of a Roll's shape.
import { hasEnded, isRolled, type Roll, type RolledNode } from '../api/roll.js';
import { count } from '../api/text.js';

export interface RolledNodeSummary {
  name: string;
  /** Done, NotNeeded or Gone, which are final, or Skipped or Stopped. Missing while it is under way. */
  result?: string;
  message?: string;
  rebooted?: boolean;
}

export interface RollSummary {
  /** Nothing that changes with every node. */
  message: string;
  givenReason?: string;
  /** Only if no person created the Roll. */
  user?: string;
  /** The local command's program, or the Job. */
  command?: string;
  /** Complete or Aborted. */
  ending?: string;
  /** Those that it has begun with. */
  nodes: RolledNodeSummary[];
}

function summaryOfNode({ name, step, stopped, message, rebooted }: RolledNode): RolledNodeSummary {
  const ofStop = stopped ? 'Stopped' : undefined;
  const result = isRolled({ step }) || step === 'Skipped' ? step : ofStop;
  return { name, result, message: result && message, rebooted };
}

export function summaryOf(roll: Roll): RollSummary {
  const { nodes, selector, plan, job, program, reason } = roll.spec;
  const { phase, message, nodes: begun = [] } = roll.status ?? {};
  const stop = phase === 'Stopped' ? `, which has stopped: ${message}` : '';
  return {
    message: `roll of ${count(nodes.length, 'node')}${selector ? ` (${selector})` : ''}${stop}`,
    givenReason: reason,
    user: plan && `maintenanceplan/${plan.name}`,
    command: job ? `job ${job.namespace}/${job.cronJob}` : program,
    ending: hasEnded(roll) ? phase : undefined,
    nodes: begun.map(summaryOfNode),
  };
}
