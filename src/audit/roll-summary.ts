// All that the audit trail knows of a Roll's shape.
import { isRolled, type Roll, type RolledNode } from '../api/roll.js';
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

export function summaryOf({ spec }: Roll): RollSummary {
  const summaryOfNode = ({ name, step, message }: RolledNode): RolledNodeSummary => ({
    name,
    result: isRolled({ step }) || step === 'Skipped' ? step : message && 'Stopped',
    message,
    rebooted: (spec.reboot && step === 'Done') || undefined,
  });
  return {
    message: `roll of ${count(spec.nodes.length, 'node')} (${spec.selector})`,
    ending: spec.nodes.every(isRolled) ? 'Complete' : undefined,
    nodes: spec.nodes.filter(({ step, message }) => step !== 'Waiting' || message).map(summaryOfNode),
  };
}
