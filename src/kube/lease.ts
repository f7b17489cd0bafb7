import { randomUUID } from 'node:crypto';
import type { V1Lease } from '@kubernetes/client-node';
import { INSTALLATION_NAME as name, ownedByDeployment } from './installation.js';
import { messageOf } from '../api/text.js';
import { timestamp } from '../api/time.js';
import { hasStatus, type KubeClient, type PatchFor } from './client.js';
import { backoff, childOf, Notifier, pause, within } from './clock.js';
import { Informer } from './informer.js';
import type { InstallationDeps } from './installation.js';
import { resource, type Wire } from './resources.js';

export type Lease = Wire<V1Lease>;
export const LEASES = resource<Lease>('coordination.k8s.io/v1', 'leases');

/** A standby waits this long after the last change that it saw. The clocks of others are never read. */
const LEASE_SECONDS = 12;
/** A term ends this long after its last good renewal was sent. The rest is for writes that are on their way. */
const TERM_MS = 9000;
/** Whatever a stored Lease says, so that no value in it can leave the cluster without a coordinator. */
const LONGEST_LEASE_SECONDS = 60;
export const RENEW_MS = 2000;
/** Leaves time for a second try within the term. */
const WRITE_TIMEOUT_MS = 4000;
const RELEASE_TIMEOUT_MS = 3000;
const NOT_RENEWED = 'the Lease was not renewed in time';

/** One unbroken period in which this replica holds the Lease. */
export interface Term {
  /** Aborts before the Lease can pass to another replica. */
  signal: AbortSignal;
  /** Throws once the term is over. After a pause of the process, this knows before the signal's timer has fired. */
  assertHeld: () => void;
  /** For last writes after a shutdown has ended the term. Throws once another replica may have the Lease. */
  assertNotLost: () => void;
  /** When the Lease was last renewed before this term. */
  lastRenewTime?: string;
}

interface Deps extends InstallationDeps {
  identity: string;
  /** Written with each claim and renewal. */
  annotations?: () => Record<string, string>;
}

export class LeaderElector {
  private readonly holder: string;
  private readonly leases: Informer<Lease>;
  private readonly changed: Notifier;
  private term?: AbortController;
  /** Until then another replica's term may be running. Both times are on the monotonic clock. */
  private mayClaimAt = -Infinity;
  private termEndsAt = -Infinity;

  constructor(private readonly deps: Deps) {
    const { client, namespace, identity, log } = deps;
    // Two processes may be given one identity, such as a host name.
    this.holder = `${identity}_${randomUUID().slice(0, 8)}`;
    this.changed = new Notifier(client.clock);
    this.leases = new Informer(client, LEASES, {
      namespace,
      fieldSelector: `metadata.name=${name}`,
      onError: (error) => log.warn(`cannot watch the Lease: ${messageOf(error)}`),
    });
    this.leases.subscribe((current, previous) => this.observe(current, previous));
  }

  /** Contends until the client's signal aborts. It runs `coordinate` for each term, and releases the Lease only after it. */
  async run(coordinate: (term: Term) => Promise<void>): Promise<void> {
    const { client, log } = this.deps;
    const { clock, signal } = client;
    await this.leases.start();
    for (let failures = 0; !signal.aborted;) {
      if (clock.monotonic() < this.mayClaimAt) {
        await this.changed.wait(this.mayClaimAt - clock.monotonic(), signal);
        continue;
      }
      try {
        await this.serveTerm(coordinate);
        failures = 0;
      } catch (error) {
        const lostRace = hasStatus(error, 409) || clock.monotonic() < this.mayClaimAt;
        if (!lostRace && !signal.aborted && ++failures === 1) log.warn(`cannot coordinate: ${messageOf(error)}`);
      }
      await pause(clock, backoff(clock, failures, 200, RENEW_MS), signal);
    }
    await this.release();
  }

  private observe(current: Lease | undefined, previous: Lease | undefined): void {
    if (current?.spec?.holderIdentity !== this.holder) this.term?.abort(new Error('the Lease was taken away'));
    // The holder of a Lease that was deleted may not know it yet.
    const { holderIdentity, leaseDurationSeconds = LEASE_SECONDS } = (current ?? previous)?.spec ?? {};
    const expiresAt = this.deps.client.clock.monotonic() + Math.min(leaseDurationSeconds, LONGEST_LEASE_SECONDS) * 1000;
    this.mayClaimAt = holderIdentity && holderIdentity !== this.holder ? expiresAt : -Infinity;
    this.changed.notify();
  }

  private async serveTerm(coordinate: (term: Term) => Promise<void>): Promise<void> {
    const { client, log } = this.deps;
    const term = (this.term = childOf(client.signal));
    const assertHeld = (): void => {
      if (client.clock.monotonic() >= this.termEndsAt) term.abort(new Error(NOT_RENEWED));
      term.signal.throwIfAborted();
    };
    const assertNotLost = (): void => {
      const isOurs = this.leases.get(name, this.deps.namespace)?.spec?.holderIdentity === this.holder;
      if (!isOurs || client.clock.monotonic() >= this.termEndsAt) throw new Error('the Lease has been lost');
    };
    const lastRenewTime = this.leases.get(name, this.deps.namespace)?.spec?.renewTime;
    try {
      await this.claim(term);
      assertHeld();
      log.info({ holder: this.holder }, 'this replica now coordinates');
      void this.renew(term);
      void this.abortAtTermEnd(term);
      await coordinate({ signal: term.signal, assertHeld, assertNotLost, lastRenewTime }).catch((error: unknown) => {
        if (!term.signal.aborted) log.error(`the coordinator failed: ${messageOf(error)}`);
      });
      const cause = term.signal.aborted ? messageOf(term.signal.reason) : 'the coordinator has stopped';
      log.info({ cause }, 'this replica no longer coordinates');
      // A coordinator that cannot run here may run on another replica.
      if (!term.signal.aborted) {
        term.abort(new Error(cause));
        await this.release();
      }
    } finally {
      term.abort();
    }
  }

  private async abortAtTermEnd(term: AbortController): Promise<void> {
    const { clock } = this.deps.client;
    while (!term.signal.aborted && clock.monotonic() < this.termEndsAt)
      await pause(clock, this.termEndsAt - clock.monotonic(), term.signal);
    term.abort(new Error(NOT_RENEWED));
  }

  private async renew(term: AbortController): Promise<void> {
    const { client, log } = this.deps;
    for (let wait = RENEW_MS; ;) {
      await pause(client.clock, wait, term.signal);
      if (term.signal.aborted) return;
      try {
        await this.claim(term);
        wait = RENEW_MS;
      } catch (error) {
        if (wait === RENEW_MS && !term.signal.aborted) log.warn(`cannot renew the Lease: ${messageOf(error)}`);
        wait = RENEW_MS / 4;
      }
    }
  }

  /** Takes or renews the Lease, if it is still as last seen, and moves the end of the term. */
  private async claim(term: AbortController): Promise<void> {
    const { client, namespace } = this.deps;
    // Counted from before the write: no standby can have seen it earlier.
    const endsAt = client.clock.monotonic() + TERM_MS;
    await within(client.clock, WRITE_TIMEOUT_MS, term.signal, async (signal) => {
      try {
        this.leases.upsert(await this.write(client.until(signal)));
      } catch (error) {
        // The watch may be behind, or silent.
        const live = hasStatus(error, 409) && (await client.until(signal).get(LEASES, { namespace, name }));
        if (live) this.leases.upsert(live);
        throw error;
      }
    });
    this.termEndsAt = endsAt;
  }

  private async write(client: KubeClient): Promise<Lease> {
    const { namespace } = this.deps;
    const lease = this.leases.get(name, namespace);
    // A MicroTime has exactly six decimals.
    const renewTime = timestamp(client.clock.now()).replace('Z', '000Z');
    const annotated = this.deps.annotations && { annotations: this.deps.annotations() };
    if (lease?.spec?.holderIdentity === this.holder)
      return client.patch(LEASES, lease, { metadata: annotated, spec: { renewTime } });
    const spec = {
      holderIdentity: this.holder,
      leaseDurationSeconds: LEASE_SECONDS,
      acquireTime: renewTime,
      renewTime,
      leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1,
    };
    if (lease) return client.patch(LEASES, lease, { metadata: annotated, spec });
    const metadata = { name, ...annotated, ownerReferences: await ownedByDeployment(client, namespace) };
    return client.create(LEASES, { apiVersion: LEASES.apiVersion, kind: 'Lease', metadata, spec }, namespace);
  }

  private async release(): Promise<void> {
    const { client, namespace, log } = this.deps;
    if (!this.term) return;
    const patchFor: PatchFor<Lease> = ({ spec }) =>
      spec?.holderIdentity === this.holder && { spec: { holderIdentity: null } };
    await within(client.clock, RELEASE_TIMEOUT_MS, new AbortController().signal, (signal) =>
      client.until(signal).update(LEASES, { namespace, name }, patchFor),
    ).catch((error: unknown) => log.warn(`cannot release the Lease, so it has to expire: ${messageOf(error)}`));
  }
}
