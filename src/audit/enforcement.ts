// Whether removals are refused: the state of the webhook, the mode that is in force, and who sets that mode.
import { z } from 'zod';
import { POLICY_NAME } from '../api/names.js';
import type { DrainPolicy, PolicySpec, PoolSettings } from '../api/policy.js';
import { DEFAULT_POLICY } from '../api/settings.js';
import { firstFew } from '../api/text.js';
import type { KubeClient } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { INSTALLATION_NAME } from '../kube/installation.js';
import { type WebhookConfiguration, webhookInformer } from '../tls/webhook-entries.js';

export type Mode = PoolSettings['mode'];

const NODES_ENTRY = 'nodes.draingate.io';

/** FailsClosed and FailsOpen say what becomes of a Node's delete while no replica answers. */
export const webhookState = z.enum(['FailsClosed', 'FailsOpen', 'Missing', 'NodesNotGated']);
export type WebhookState = z.infer<typeof webhookState>;

export function webhookStateOf(configuration: WebhookConfiguration | undefined): WebhookState {
  if (!configuration) return 'Missing';
  const entry = configuration.webhooks?.find(({ name }) => name === NODES_ENTRY);
  const coversDeletes = entry?.rules?.some(
    ({ resources, operations }) => resources?.includes('nodes') && operations?.includes('DELETE'),
  );
  if (!entry || !coversDeletes) return 'NodesNotGated';
  return entry.failurePolicy === 'Ignore' ? 'FailsOpen' : 'FailsClosed';
}

/** Why the API server does not ask draingate about a Node's delete, if it does not. */
export function webhookProblem(state: WebhookState): string | undefined {
  if (state === 'Missing') return `the ValidatingWebhookConfiguration ${INSTALLATION_NAME} is missing`;
  if (state === 'NodesNotGated') return `the webhook has no entry ${NODES_ENTRY} for the deletes of Nodes`;
  return undefined;
}

export interface ModeInForce {
  mode: Mode;
  /** The chart's value reaches the server as its flag --mode. */
  setBy: 'Chart' | 'Policy' | 'Default';
  /** The pools that set the other mode for themselves. */
  exceptPools: string[];
}

export function modeInForce(installationMode: Mode, spec: PolicySpec = {}): ModeInForce {
  if (installationMode === 'Audit') return { mode: 'Audit', setBy: 'Chart', exceptPools: [] };
  const { mode = DEFAULT_POLICY.mode, pools = [] } = spec;
  const exceptPools = pools.filter((pool) => (pool.mode ?? mode) !== mode).map(({ name }) => name);
  return { mode, setBy: spec.mode ? 'Policy' : 'Default', exceptPools };
}

const SETTERS = { Chart: "set by the chart's value", Policy: 'set by the DrainPolicy', Default: 'the default' };

/** Such as "the mode is Audit (set by the DrainPolicy), and Enforce in pool a". */
export function describeMode({ mode, setBy, exceptPools }: ModeInForce): string {
  const other = mode === 'Audit' ? 'Enforce' : 'Audit';
  const pools = `${exceptPools.length === 1 ? 'pool' : 'pools'} ${firstFew(exceptPools)}`;
  return `the mode is ${mode} (${SETTERS[setBy]})${exceptPools.length > 0 ? `, and ${other} in ${pools}` : ''}`;
}

export interface Enforcement extends ModeInForce {
  webhook: WebhookState;
}

/** What is in force, as one replica sees it. */
export class EnforcementWatch {
  private readonly webhooks: Informer<WebhookConfiguration>;

  constructor(
    client: KubeClient,
    private readonly policies: Informer<DrainPolicy>,
    readonly installationMode: Mode,
  ) {
    this.webhooks = webhookInformer(client);
  }

  /** Resolves after the first try to read. Later calls start nothing new. */
  async start(): Promise<void> {
    await Promise.all([this.webhooks.start(), this.policies.start()]);
  }

  /** Nothing while a watch is out of touch. */
  current(): Enforcement | undefined {
    if (!this.webhooks.synced || !this.policies.synced) return undefined;
    const webhook = webhookStateOf(this.webhooks.get(INSTALLATION_NAME));
    return { webhook, ...modeInForce(this.installationMode, this.policies.get(POLICY_NAME)?.spec) };
  }

  /** Calls back at each write to the webhook configuration or the policy. Most leave `current` as it was. */
  subscribe(listener: () => void, until: AbortSignal): void {
    this.webhooks.subscribe(listener, until);
    this.policies.subscribe(listener, until);
  }
}
