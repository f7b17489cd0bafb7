// The first line of `status`: whether removals are being refused right now, and if not, why.
import { upperFirst } from 'es-toolkit';
import type { PolicySpec } from '../../api/policy.js';
import { firstFew } from '../../api/text.js';
import { describeMode, type Mode, modeInForce, webhookProblem, type WebhookState } from '../../audit/enforcement.js';
import type { EnforcementView } from '../terminal/results.js';
import type { Coordinator } from './coordinator.js';
import type { ReplicaState } from './installation.js';

/** Each is missing if the caller may not read it. */
export interface ObservedInstallation {
  coordinator?: Coordinator;
  webhook?: WebhookState;
  replicas?: ReplicaState[];
  /** Empty if there is no DrainPolicy. */
  spec?: PolicySpec;
}

const HEADINGS = {
  Enforcing: 'Enforcing',
  PartlyEnforcing: 'Partly enforcing',
  NotEnforcing: 'Not enforcing',
  FailingClosed: 'Failing closed',
  Unknown: 'Cannot tell whether removals are refused',
};

interface Conclusion extends Pick<EnforcementView, 'mode' | 'setBy' | 'exceptPools'> {
  state: keyof typeof HEADINGS;
  why: string;
}

/** The flags --mode of the replicas that give verdicts. Nothing if the caller cannot see whether any does. */
function answeringModes({ coordinator, replicas }: ObservedInstallation): Set<Mode> | undefined {
  const report = coordinator?.running ? coordinator.report : undefined;
  const modes = new Set(replicas?.filter(({ isReady }) => isReady).map(({ mode }) => mode));
  // The Service sends no review to a pod that is not Ready, whatever its server says.
  const hasPod = replicas?.some(({ name }) => name === coordinator?.host);
  if (report && !report.unready && !hasPod) modes.add(report.mode);
  return modes.size > 0 || replicas ? modes : undefined;
}

function whileNoneAnswers(webhook: WebhookState, { coordinator }: ObservedInstallation): Conclusion {
  const cause = coordinator?.running && coordinator.report?.unready;
  const down = `no replica answers${cause ? ` (${cause})` : ''}`;
  if (webhook === 'FailsOpen')
    return { state: 'NotEnforcing', why: `every removal passes, since ${down} and the webhook fails open.` };
  const exceptions = 'Only break glass and the delete of an unreachable Node pass.';
  return { state: 'FailingClosed', why: `${down}, so gated removals are refused, drained or not. ${exceptions}` };
}

function byMode(modes: Set<Mode>, spec: PolicySpec | undefined): Conclusion {
  if (modes.has('Enforce') && !spec)
    return { state: 'Unknown', why: 'you may not read the DrainPolicy, which can set the mode.' };
  const inForce = modeInForce(modes.has('Enforce') ? 'Enforce' : 'Audit', spec);
  const mode = describeMode(inForce);
  if (inForce.mode === 'Audit' && inForce.exceptPools.length === 0)
    return { ...inForce, state: 'NotEnforcing', why: `every removal passes, since ${mode}.` };
  if (modes.size > 1) {
    const why = `replicas that have the chart's Audit mode let every removal pass, as during an upgrade. On the others ${mode}.`;
    return { ...inForce, state: 'PartlyEnforcing', why };
  }
  const exempt = [...(spec?.exempt?.users ?? []), ...(spec?.exempt?.groups ?? [])];
  const exemptions = exempt.length > 0 ? ` The policy exempts ${firstFew(exempt)}.` : '';
  return inForce.exceptPools.length > 0
    ? { ...inForce, state: 'PartlyEnforcing', why: `${mode}.${exemptions}` }
    : {
        ...inForce,
        state: 'Enforcing',
        why: `a removal is refused until its node is drained. ${upperFirst(mode)}.${exemptions}`,
      };
}

function withWebhook(webhook: WebhookState, observed: ObservedInstallation): Conclusion {
  const problem = webhookProblem(webhook);
  if (problem)
    return {
      state: 'NotEnforcing',
      why: `${problem}. To restore it, upgrade the release or apply the manifest again.`,
    };
  const modes = answeringModes(observed);
  if (!modes) return { state: 'Unknown', why: "you may not read draingate's pods." };
  return modes.size > 0 ? byMode(modes, observed.spec) : whileNoneAnswers(webhook, observed);
}

/** With no server running, anybody may have removed the webhook since the last report, and in an emergency somebody does. */
function withoutWebhook(observed: ObservedInstallation): Conclusion {
  const unseen = 'you may not read the webhook configuration, and no server reports on it.';
  const reported = observed.coordinator?.report?.webhook;
  if (!reported) return { state: 'Unknown', why: unseen };
  return { state: 'Unknown', why: `${unseen} If it is as last reported, ${withWebhook(reported, observed).why}` };
}

export function enforcementView(observed: ObservedInstallation): EnforcementView {
  const { coordinator } = observed;
  const webhook = observed.webhook ?? (coordinator?.running ? coordinator.report?.webhook : undefined);
  const { why, ...conclusion } = webhook ? withWebhook(webhook, observed) : withoutWebhook(observed);
  const staying = observed.replicas?.filter(({ isStopping }) => !isStopping);
  const replicas = staying && { ready: staying.filter(({ isReady }) => isReady).length, total: staying.length };
  // A server that runs outside the cluster has no pod.
  const hasPods = replicas && (replicas.total > 0 || !coordinator?.running);
  const readiness = hasPods ? ` Replicas ready: ${replicas.ready} of ${replicas.total}.` : '';
  return { ...conclusion, message: `${HEADINGS[conclusion.state]}: ${why}${readiness}`, webhook, replicas };
}
