// The writes that change what draingate lets through. They are only observed, so that they work while it is down.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { attemptId, awaitedAttempt } from '../api/audit-record.js';
import { CHOICES, type Drain, isActive } from '../api/drain.js';
import { largeArray } from '../api/json.js';
import { BYPASS_ANNOTATION, describeTarget, REASON_ANNOTATION } from '../api/names.js';
import { target } from '../api/target.js';
import { plain } from '../api/text.js';
import { type Override, victimOf } from '../audit/trail.js';
import { bypassOf, type Removal } from '../requests/removal.js';

type Change = Pick<Override, 'action' | 'message' | 'givenReason' | 'victim'>;

const text = z.string().optional();
const choices = z.object({ timeout: text, onTimeout: text, noRoom: text, now: z.boolean().optional() });
const drainSpec = choices.extend({
  target,
  reason: text,
  command: z.object({ action: z.string(), id: z.string(), choices: choices.optional() }).optional(),
});
const pauseSpec = z.object({ reason: z.string(), from: text, until: text });

const rollCommand = z.object({ command: z.object({ action: z.string() }).optional(), reason: text });
const attemptStatus = z.object({ phase: text, attempt: z.int().optional(), goneTime: text });
const taints = z.object({ taints: largeArray(z.object({ key: z.string() })) });

const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';

/** The attempt that a write to a Drain starts or changes. */
function attemptOf({ object, oldObject }: Removal, starts: boolean): string | undefined {
  const { metadata } = object ?? {};
  if (!metadata?.uid) return undefined;
  const drain = { metadata, status: attemptStatus.safeParse(oldObject?.status).data } as Drain;
  if (starts) return awaitedAttempt(drain);
  return isActive(drain) || !drain.status?.phase ? attemptId(drain) : undefined;
}

function drainChange(removal: Removal): Change | undefined {
  const { operation, object, oldObject } = removal;
  const [spec, before] = [drainSpec.safeParse(object?.spec).data, drainSpec.safeParse(oldObject?.spec).data];
  const about = (spec ?? before)?.target;
  if (!about) return undefined;
  const [subject, victim] = [describeTarget(about), victimOf(about)];
  if (!spec) return { action: 'Cancel', victim, message: `deleted the Drain of ${subject}` };
  const common = { victim, givenReason: spec.reason };
  const command = spec.command?.id === before?.command?.id ? undefined : spec.command?.action;
  if (command === 'Cancel' || command === 'Release')
    return { ...common, action: 'Cancel', message: `cancelled the drain of ${subject}` };
  if (spec.reason !== before?.reason && isDeepStrictEqual({ ...spec, reason: '' }, { ...before, reason: '' }))
    return { ...common, action: 'Drain', message: `gave a reason for the drain of ${subject}` };
  const chosen = (command === 'Start' && spec.command?.choices) || spec;
  const listed = CHOICES.flatMap((field) => (chosen[field] ? `${field}: ${chosen[field]}` : []));
  const starts = operation === 'CREATE' || command === 'Start';
  const verb = starts ? 'started' : 'changed';
  // Proceed kills the pods too, with their node.
  const action = chosen.onTimeout === 'Force' || chosen.onTimeout === 'Proceed' ? 'Force' : 'Drain';
  return {
    ...common,
    victim: { ...victim, attempt: attemptOf(removal, starts) },
    action,
    message: `${verb} the drain of ${subject}${listed.length > 0 ? ` (${listed.join(', ')})` : ''}`,
  };
}

function pauseChange({ object, oldObject }: Removal): Change | undefined {
  const spec = pauseSpec.safeParse(object?.spec).data;
  const givenReason = oldObject?.metadata.annotations?.[REASON_ANNOTATION];
  if (!spec)
    return {
      action: 'Resume',
      givenReason,
      message: `ended the pause for: ${pauseSpec.safeParse(oldObject?.spec).data?.reason}`,
    };
  const scope = (object?.spec as { nodeSelector?: object }).nodeSelector ? 'some nodes' : 'everything';
  const period = `${spec.from ? `from ${spec.from} ` : ''}${spec.until ? `until ${spec.until}` : 'with no end set'}`;
  return { action: 'Pause', givenReason: spec.reason, message: `paused ${scope} ${period}` };
}

function describeEdit({ object, oldObject }: Removal, what: string): string {
  const [spec = {}, before = {}] = [object?.spec, oldObject?.spec] as (Record<string, unknown> | undefined)[];
  const changed = Object.keys({ ...before, ...spec }).filter(
    (field) => !isDeepStrictEqual(spec?.[field], before?.[field]),
  );
  const describe = (field: string): string => `${field}: ${plain(JSON.stringify(spec?.[field]) ?? 'unset', 300)}`;
  return object ? `set ${changed.slice(0, 20).map(describe).join('; ')}` : `deleted the ${what}`;
}

const policyChange = (removal: Removal): Change => ({
  action: 'ChangePolicy',
  message: describeEdit(removal, 'policy'),
});
const planChange = (removal: Removal): Change => ({ action: 'ChangePlan', message: describeEdit(removal, 'plan') });

function rollChange({ operation, object }: Removal): Change {
  const { command, reason: givenReason } = rollCommand.safeParse(object?.spec).data ?? {};
  if (operation === 'CREATE') return { action: 'Roll', givenReason, message: 'started a roll' };
  const message = object ? `gave the roll the command ${command?.action}` : 'deleted the roll before its end';
  return { action: 'ChangeRoll', givenReason, message };
}

function outOfServiceChange({ object, oldObject }: Removal): Change | undefined {
  const [isSet, wasSet] = [object, oldObject].map((node) =>
    taints.safeParse(node?.spec).data?.taints.some(({ key }) => key === OUT_OF_SERVICE),
  );
  return isSet && !wasSet ? { action: 'SetOutOfService', message: `set the taint ${OUT_OF_SERVICE}` } : undefined;
}

function bypassChange({ object, oldObject }: Removal): Change | undefined {
  const isNew =
    object?.metadata.annotations?.[BYPASS_ANNOTATION] !== oldObject?.metadata.annotations?.[BYPASS_ANNOTATION];
  const { givenReason } = bypassOf(object) ?? {};
  return isNew && givenReason ? { action: 'SetBypass', givenReason, message: `set ${BYPASS_ANNOTATION}` } : undefined;
}

const BY_RESOURCE = new Map<string, [kind: string, ...reads: ((removal: Removal) => Change | undefined)[]]>([
  ['drains', ['Drain', drainChange]],
  ['drainpauses', ['DrainPause', pauseChange]],
  ['drainpolicies', ['DrainPolicy', policyChange]],
  ['rolls', ['Roll', rollChange]],
  ['maintenanceplans', ['MaintenancePlan', planChange]],
  ['nodes', ['Node', bypassChange, outOfServiceChange]],
  ['machines', ['Machine', bypassChange]],
  ['statefulsets', ['StatefulSet', bypassChange]],
]);

/** None for a dry run, or a write that is no override. */
export function overridesOf(removal: Removal): Override[] {
  const [kind = '', ...reads] = BY_RESOURCE.get(removal.resource) ?? [];
  const { user, operation, namespace, name, uid = removal.object?.metadata.uid, dryRun } = removal;
  return (dryRun ? [] : reads.flatMap((read) => read(removal) ?? [])).map((change) => {
    const givenReason = change.givenReason && plain(change.givenReason, 256);
    return {
      ...change,
      message: plain(change.message, 2048),
      givenReason,
      user,
      operation,
      kind,
      namespace,
      name,
      uid,
    };
  });
}
