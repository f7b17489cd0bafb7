// The writes that change what draingate lets through. They are only observed, so that they work while it is down.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { CHOICES } from '../api/drain.js';
import { BYPASS_ANNOTATION, describeTarget, REASON_ANNOTATION } from '../api/names.js';
import { target } from '../api/target.js';
import { plain } from '../api/text.js';
import type { Override } from '../audit/trail.js';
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

function drainChange({ operation, object, oldObject }: Removal): Change | undefined {
  const [spec, before] = [drainSpec.safeParse(object?.spec).data, drainSpec.safeParse(oldObject?.spec).data];
  const victim = (spec ?? before)?.target;
  if (!victim) return undefined;
  const subject = describeTarget(victim);
  if (!spec) return { action: 'Cancel', victim, message: `deleted the Drain of ${subject}` };
  const common = { victim, givenReason: spec.reason };
  const command = spec.command?.id === before?.command?.id ? undefined : spec.command?.action;
  if (command === 'Cancel') return { ...common, action: 'Cancel', message: `cancelled the drain of ${subject}` };
  if (command === 'Release')
    return { ...common, action: 'Cancel', message: `put ${subject} back in service in a roll` };
  if (spec.reason !== before?.reason && isDeepStrictEqual({ ...spec, reason: '' }, { ...before, reason: '' }))
    return { ...common, action: 'Drain', message: `gave a reason for the drain of ${subject}` };
  const chosen = (command === 'Start' && spec.command?.choices) || spec;
  const listed = CHOICES.flatMap((field) => (chosen[field] ? `${field}: ${chosen[field]}` : []));
  const verb = operation === 'CREATE' || command === 'Start' ? 'started' : 'changed';
  // Proceed kills the pods too, with their node.
  const action = chosen.onTimeout === 'Force' || chosen.onTimeout === 'Proceed' ? 'Force' : 'Drain';
  return {
    ...common,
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

function policyChange({ object, oldObject }: Removal): Change {
  const [spec = {}, before = {}] = [object?.spec, oldObject?.spec] as (Record<string, unknown> | undefined)[];
  const changed = Object.keys({ ...before, ...spec }).filter(
    (field) => !isDeepStrictEqual(spec?.[field], before?.[field]),
  );
  const describe = (field: string): string => `${field}: ${plain(JSON.stringify(spec?.[field]) ?? 'unset', 300)}`;
  return {
    action: 'ChangePolicy',
    message: object ? `set ${changed.slice(0, 20).map(describe).join('; ')}` : 'deleted the policy',
  };
}

function bypassChange({ object, oldObject }: Removal): Change | undefined {
  const isNew =
    object?.metadata.annotations?.[BYPASS_ANNOTATION] !== oldObject?.metadata.annotations?.[BYPASS_ANNOTATION];
  const { givenReason } = bypassOf(object) ?? {};
  return isNew && givenReason ? { action: 'SetBypass', givenReason, message: `set ${BYPASS_ANNOTATION}` } : undefined;
}

const BY_RESOURCE = new Map<string, [kind: string, read: (removal: Removal) => Change | undefined]>([
  ['drains', ['Drain', drainChange]],
  ['drainpauses', ['DrainPause', pauseChange]],
  ['drainpolicies', ['DrainPolicy', policyChange]],
  ['nodes', ['Node', bypassChange]],
  ['machines', ['Machine', bypassChange]],
  ['statefulsets', ['StatefulSet', bypassChange]],
]);

/** Nothing for a dry run, or a write that is no override. */
export function overrideOf(removal: Removal): Override | undefined {
  const [kind = '', read] = BY_RESOURCE.get(removal.resource) ?? [];
  const change = removal.dryRun ? undefined : read?.(removal);
  if (!change) return undefined;
  const { user, operation, namespace, name, uid } = removal;
  const givenReason = change.givenReason && plain(change.givenReason, 256);
  return { ...change, message: plain(change.message, 2048), givenReason, user, operation, kind, namespace, name, uid };
}
