// What cluster-autoscaler and draingate tell each other through a Node.
import { SCALE_DOWN_DISABLED_MARK } from '../../api/names.js';
import type { Autoscaler } from '../autoscalers.js';

export const CLUSTER_AUTOSCALER: Autoscaler = {
  taint: 'ToBeDeletedByClusterAutoscaler',
  annotation: 'cluster-autoscaler.kubernetes.io/scale-down-disabled',
  ownership: SCALE_DOWN_DISABLED_MARK,
};
