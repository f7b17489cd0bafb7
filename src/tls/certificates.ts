import { readFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import { messageOf } from '../api/text.js';
import { hasStatus } from '../kube/client.js';
import { backoff, Notifier, type Clock, pause } from '../kube/clock.js';
import { INSTALLATION_NAME } from '../kube/installation.js';
import { Informer } from '../kube/informer.js';
import { SECRETS } from '../kube/resources.js';
import { belongTogether, bundleOf, expiryOf, trusts } from './rotation.js';
import { type ClusterDeps, SECRET_NAME, share, WEBHOOKS } from './shared.js';

export interface ServingCertificate {
  cert: string;
  key: string;
  /** Milliseconds since the epoch. */
  expiresAt: number;
}

type Use = (certificate: ServingCertificate) => void;

/** Changes are watched for; this is for what time alone brings about. */
const RECHECK_MS = 5 * 60_000;
/** How long every API server gets to learn of a new CA before a certificate from it is served. */
export const SETTLE_MS = 5000;
/** Keeps a tug of war, with a GitOps tool that wipes the caBundle say, from becoming a busy loop. */
const REST_MS = 100;
export const FILE_POLL_MS = 2000;

/**
 * Keeps draingate's own CA, its serving certificate and the caBundle current, until the client's signal aborts.
 * `use` gets only certificates that the caBundle trusts. Every replica runs this.
 */
export function maintainOwnCertificate(deps: ClusterDeps, use: Use): void {
  const { client, namespace } = deps;
  const changed = new Notifier(client.clock);
  const watches = [
    new Informer(client, SECRETS, { namespace, fieldSelector: `metadata.name=${SECRET_NAME}` }),
    new Informer(client, WEBHOOKS, { fieldSelector: `metadata.name=${INSTALLATION_NAME}` }),
  ];
  for (const watch of watches) {
    watch.subscribe(changed.notify);
    void watch.start();
  }
  void followCluster(deps, changed, use);
}

async function followCluster(deps: ClusterDeps, changed: Notifier, use: Use): Promise<void> {
  const { clock, signal } = deps.client;
  let served: string | undefined;
  let settled: string | undefined;
  let complaint: string | undefined;
  for (let failures = 0; !signal.aborted;) {
    try {
      const stored = await share(deps);
      const { 'tls.crt': cert, 'tls.key': key } = stored;
      [failures, complaint] = [0, undefined];
      if (cert !== served) {
        const canWait = served && trusts(bundleOf(stored), served) && expiryOf(served) > clock.now() + SETTLE_MS;
        if (canWait && settled !== cert) {
          settled = cert;
          await pause(clock, SETTLE_MS, signal);
          continue;
        }
        use({ cert, key, expiresAt: expiryOf(cert) });
        served = cert;
      }
    } catch (error) {
      failures++;
      if (!hasStatus(error, 409) && !signal.aborted && complaint !== messageOf(error)) {
        complaint = messageOf(error);
        deps.log.warn(`cannot keep the certificate current: ${complaint}`);
      }
    }
    await pause(clock, REST_MS, signal);
    await changed.wait(failures > 0 ? backoff(clock, failures, 200, 5000) : RECHECK_MS, signal);
  }
}

interface Files {
  cert: string;
  key: string;
}

async function readCertificate(files: Files, known?: ServingCertificate): Promise<ServingCertificate> {
  try {
    const cert = await readFile(files.cert, 'utf8');
    const key = await readFile(files.key, 'utf8');
    if (cert === known?.cert && key === known.key) return known;
    if (!belongTogether({ cert, key })) throw new Error('the key does not belong to the certificate');
    return { cert, key, expiresAt: expiryOf(cert) };
  } catch (error) {
    throw new Error(`cannot serve ${files.cert} with ${files.key}: ${messageOf(error)}`, { cause: error });
  }
}

/**
 * Serves a certificate from files, and again whenever they change. It polls, because the kubelet swaps a directory
 * behind a symbolic link. Only the first read can fail: after that, bad files leave the last good pair in use.
 */
export async function watchCertificateFiles(
  { clock, signal, log }: { clock: Clock; signal: AbortSignal; log: Logger },
  files: Files,
  use: Use,
): Promise<void> {
  let served = await readCertificate(files);
  use(served);

  async function follow(): Promise<void> {
    for (let complaint: string | undefined; ;) {
      await pause(clock, FILE_POLL_MS, signal);
      if (signal.aborted) return;
      try {
        const found = await readCertificate(files, served);
        complaint = undefined;
        if (found === served) continue;
        use(found);
        served = found;
        log.info(`reloaded ${files.cert}`);
      } catch (error) {
        if (complaint !== messageOf(error)) log.warn(`keeping the last certificate: ${messageOf(error)}`);
        complaint = messageOf(error);
      }
    }
  }
  void follow();
}
