import type { Events } from '../audit/events.js';
import type { ResolveDeps } from '../requests/deps.js';
import type { RequestRecorder } from '../requests/recorder.js';
import type { SequenceCounter } from '../requests/sequence.js';
import type { RuleDeps } from '../rules/deps.js';

/** What the gate works with. */
export interface GateDeps extends Omit<ResolveDeps, 'policy' | 'drainPauses'>, RuleDeps {
  recorder: RequestRecorder;
  sequence: SequenceCounter;
  events: Events;
  /** Why this replica's caches cannot be trusted, if they cannot. */
  syncError: () => string | undefined;
}
