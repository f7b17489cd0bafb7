import type { NotReady } from '../api/not-ready.js';
import { settingsFor } from '../api/settings.js';
import type { Target } from '../api/target.js';
import { describeNotReady } from '../providers/dead-nodes.js';
import type { Node } from '../kube/resources.js';
import type { Machine } from '../providers/provider.js';
import type { ResolveDeps } from './deps.js';

export function notReadyOf(
  { policy, client }: ResolveDeps,
  target: Target,
  node: Node,
  machine: Machine | undefined,
): NotReady | undefined {
  const { deadNodeAfter } = settingsFor(policy, node.metadata.labels ?? {});
  return describeNotReady({ target, node, deadNodeAfter, machine, now: client.clock.now() });
}
