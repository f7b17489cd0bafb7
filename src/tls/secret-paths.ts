import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Notifier } from '../kube/clock.js';
import type { Informer } from '../kube/informer.js';
import { INSTALLATION_NAME, type InstallationDeps } from '../kube/installation.js';
import { keepCurrent } from '../kube/keep-current.js';
import {
  assertInstalledIn,
  entriesOf,
  entryNameIn,
  ROUTES_ANNOTATION,
  type WebhookConfiguration,
  type WebhookEntry,
  webhookInformer,
  WEBHOOKS,
  withNewPaths,
  withUnreachableNodesFailingOpen,
} from './webhook-entries.js';

export const PATH_LIFE_MS = 10 * 60_000;
/** How long every API server gets to learn of new paths before the old ones are refused. */
export const PATH_OVERLAP_MS = 30_000;
/** Calls go on failing after a replica has recovered, until its probe has passed and the Service sends it traffic. */
export const AFTER_OUTAGE_MS = 15_000;
/** Under the shortest timeout of a webhook entry. */
const READ_WITHIN_MS = 1500;
const MAX_WAITING_CALLS = 1024;
/** About two days' worth. */
const REMEMBERED_PATHS = 4096;
/** The API server takes this name from the User-Agent. */
const FIELD_MANAGER = 'draingate';

/** Paths are looked up by digest, so that the time of a lookup says nothing about a secret. */
function digestOf(path: string): string {
  return hash('sha256', path, 'base64');
}

function lacksCaBundle(configuration: WebhookConfiguration | undefined): boolean {
  return configuration?.webhooks?.some(({ clientConfig }) => !clientConfig.caBundle) ?? false;
}

/**
 * Tells the API server from other callers by a secret in the path of each webhook entry. The webhook configuration is
 * the only store. Every replica reads the paths from there and may replace them, and the resource version settles a race.
 * All times are on the monotonic clock.
 */
export class SecretPaths {
  /** By digest. `until` is infinite while the path is in the configuration. */
  private readonly accepted = new Map<string, { entry: WebhookEntry; until: number }>();
  /** The digests of paths that may have leaked. They do not become valid again if somebody writes them back. */
  private readonly retired = new LRUCache<string, true>({ max: REMEMBERED_PATHS });
  private readonly waitingCalls = new Set<Notifier>();
  private readonly changed: Notifier;
  private readonly watch: Informer<WebhookConfiguration>;
  private hasSeenEntries = false;
  private published = false;
  private expiresAt = Infinity;
  private outageOverAt = Infinity;
  private term?: AbortSignal;

  constructor(private readonly deps: InstallationDeps) {
    this.changed = new Notifier(deps.client.clock);
    this.watch = webhookInformer(deps.client);
  }

  /** Keeps the paths current until the client's signal aborts. */
  start(): void {
    this.watch.subscribe((current, previous) => {
      if (lacksCaBundle(current) || lacksCaBundle(previous)) this.reportFailedCalls();
      this.changed.notify();
    });
    void this.watch.start();
    void keepCurrent(this.deps, "keep the webhook's paths current", this.changed, () => this.sync());
  }

  /** Whether a watch, which is how the API servers learn of them too, has shown paths that this replica accepts. */
  arePublished(): boolean {
    this.published ||= (this.watch.get(INSTALLATION_NAME)?.webhooks ?? []).some(({ clientConfig }) =>
      this.acceptedEntry(digestOf(clientConfig.service?.path ?? '')),
    );
    return this.published;
  }

  /** The entry whose secret path this is, if it is one. */
  readonly entryAt = async (path: string): Promise<WebhookEntry | undefined> => {
    const digest = digestOf(path);
    const entry = this.acceptedEntry(digest);
    if (entry) return entry;
    // The API server may have learnt of another replica's write before this replica has.
    const mayBeNew = entryNameIn(path) !== undefined && !this.retired.has(digest);
    if (mayBeNew && this.waitingCalls.size < MAX_WAITING_CALLS) await this.nextRead();
    return this.acceptedEntry(digest);
  };

  /** The API server quotes a path to whoever's request it could not send. The paths are replaced once the reports stop. */
  readonly reportFailedCalls = (): void => {
    if (this.outageOverAt === Infinity) this.changed.notify();
    this.outageOverAt = this.now() + AFTER_OUTAGE_MS;
  };

  /**
   * Only the coordinator lets the deletes of unreachable Nodes fail open. In a rollout the Lease passes to a new pod
   * after one has turned ready, and by then the Service has a replica that answers on these paths.
   */
  coordinateUntil(termEnd: AbortSignal): void {
    this.term = termEnd;
    this.changed.notify();
  }

  private now(): number {
    return this.deps.client.clock.monotonic();
  }

  private acceptedEntry(digest: string): WebhookEntry | undefined {
    const found = this.accepted.get(digest);
    return found && this.now() < found.until ? found.entry : undefined;
  }

  /** Calls that wait share one read, so a flood of guesses does not become a flood of reads. */
  private async nextRead(): Promise<void> {
    const { clock, signal } = this.deps.client;
    const read = new Notifier(clock);
    this.waitingCalls.add(read);
    this.changed.notify();
    await read.wait(READ_WITHIN_MS, signal);
    this.waitingCalls.delete(read);
  }

  /** Returns the milliseconds until the paths are due to be replaced. */
  private async sync(): Promise<number> {
    const { client, namespace, log } = this.deps;
    const waiting = [...this.waitingCalls];
    const found = await client.get(WEBHOOKS, { name: INSTALLATION_NAME });
    const entries = entriesOf(found);
    const areAllAccepted = this.accept(entries);
    for (const call of waiting) call.notify();
    assertInstalledIn(namespace, found);
    if (entries.length === 0) {
      throw new Error(`the webhook has no annotation ${ROUTES_ANNOTATION}: apply the chart of this version`);
    }

    const outageIsOver = this.now() >= this.outageOverAt;
    const replacesPaths = !areAllAccepted || outageIsOver || this.now() >= this.expiresAt;
    let wanted = replacesPaths ? withNewPaths(found) : found;
    if (this.term && !this.term.aborted) wanted = withUnreachableNodesFailingOpen(wanted);
    const stored = wanted === found ? found : await client.replace(WEBHOOKS, wanted);
    if (replacesPaths) {
      this.accept(entriesOf(stored));
      if (this.now() >= this.outageOverAt) this.outageOverAt = Infinity;
      log.info("replaced the secrets in the webhook's paths");
    }
    await this.giveUpOwnership(stored);
    return Math.min(this.expiresAt, this.outageOverAt) - this.now();
  }

  /** Accepts the paths of these entries, and starts the overlap of all others. Returns whether every entry has a good path. */
  private accept(entries: WebhookEntry[]): boolean {
    const now = this.now();
    const current = new Map(entries.map((entry) => [digestOf(entry.path), entry]));
    if (!this.hasSeenEntries && entries.length > 0) {
      // A replica that starts cannot tell whether it ends an outage, so it accepts nothing that was there before it.
      for (const digest of current.keys()) this.retired.set(digest, true);
      this.hasSeenEntries = true;
      this.reportFailedCalls();
    }
    for (const [digest, accepted] of this.accepted) {
      if (accepted.until <= now) this.accepted.delete(digest);
      else if (!current.has(digest)) {
        accepted.until = Math.min(accepted.until, now + PATH_OVERLAP_MS);
        this.retired.set(digest, true);
      }
    }
    const good = [...current].filter(
      ([digest, { name, path }]) => entryNameIn(path) === name && !this.retired.has(digest),
    );
    for (const [digest, entry] of good) {
      if (!this.accepted.has(digest)) this.expiresAt = now + PATH_LIFE_MS;
      this.accepted.set(digest, { entry, until: Infinity });
    }
    return good.length === entries.length;
  }

  /** A server-side apply that sets a field which another manager owns fails, and a rollback in Helm 4 can be one. */
  private async giveUpOwnership(configuration: WebhookConfiguration): Promise<void> {
    const managers = (configuration.metadata.managedFields ?? []) as { manager?: string }[];
    const managedFields = managers.filter(({ manager }) => manager !== FIELD_MANAGER);
    if (managedFields.length === managers.length) return;
    const metadata = { ...configuration.metadata, managedFields };
    await this.deps.client.replace(WEBHOOKS, { ...configuration, metadata });
  }
}
