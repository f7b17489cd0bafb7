import type { Logger } from 'pino';
import { drainName } from '../api/names.js';
import type { Target } from '../api/target.js';
import { plain } from '../api/text.js';
import type { Metrics } from './metrics.js';

export interface Verdict {
  verdict: 'Allowed' | 'Denied' | 'Passed' | 'WouldDeny';
  /** One word from the code, so that it can be a metric label. */
  reason: string;
  message: string;
  /** The caller of a request that goes through is shown the message as a warning. */
  warns?: boolean;
  /** The Drains of the victims. */
  drains?: string[];
  victims?: Target[];
  /** For a denial: what stood in the way, each in one word. */
  obstacles?: string[];
  /** For a refusal by a rule, a pause or local data: the name of the rule, pause or claim. */
  refusedBy?: string;
  /** For break glass: the reason in the annotation. */
  givenReason?: string;
}

export interface Requester {
  user: string;
  operation: string;
  /** The kind of the resource itself, also for `/scale`. Pod for an eviction, and Unknown for what is not gated. */
  kind: string;
  namespace?: string;
  name: string;
  uid?: string;
  dryRun: boolean;
}

const MAX_LOGGED_DRAINS = 100;

/** Every verdict becomes one log line and is counted. */
export function recordVerdict(
  { log, metrics }: { log: Logger; metrics: Metrics },
  { user, operation, kind, namespace = '', name, uid = '', dryRun }: Requester,
  { verdict, reason, message, drains, obstacles, givenReason }: Verdict,
  seconds: number,
): void {
  log.info(
    {
      audit: 1,
      verdict,
      user: plain(user),
      operation: plain(operation),
      kind,
      namespace: plain(namespace),
      name: plain(name),
      uid: plain(uid),
      reason,
      obstacles,
      givenReason,
      dryRun,
      drains: drains?.slice(0, MAX_LOGGED_DRAINS),
    },
    message,
  );
  metrics.verdicts.inc({ verdict, kind, reason });
  metrics.verdictSeconds.observe({ verdict }, seconds);
  if (reason === 'Bypass' && !dryRun) metrics.bypasses.inc();
}

/** A write that changes what draingate lets through, or starts or ends a drain. */
export interface Override extends Omit<Requester, 'dryRun'> {
  action: 'SetBypass' | 'Drain' | 'Force' | 'Cancel' | 'Pause' | 'Resume' | 'ChangePolicy' | 'Leftover';
  message: string;
  givenReason?: string;
  victim?: Target;
}

export function logOverride(log: Logger, override: Override): void {
  const { action, user, operation, kind, namespace = '', name, givenReason, message } = override;
  const drains = override.victim && [drainName(override.victim)];
  const object = { kind, namespace: plain(namespace), name: plain(name) };
  log.info(
    { override: 1, action, user: plain(user), operation: plain(operation), ...object, givenReason, drains },
    message,
  );
}
