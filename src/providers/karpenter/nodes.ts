// What Karpenter and draingate tell each other through a Node.
import { DO_NOT_DISRUPT_MARK } from '../../api/names.js';
import type { Autoscaler } from '../autoscalers.js';

export const KARPENTER: Autoscaler = {
  taint: 'karpenter.sh/disrupted',
  annotation: 'karpenter.sh/do-not-disrupt',
  ownership: DO_NOT_DISRUPT_MARK,
};
