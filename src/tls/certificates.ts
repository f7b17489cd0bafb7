import { readFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import { messageOf } from '../api/text.js';
import { type Clock, every, Notifier, pause } from '../kube/clock.js';
import { Informer } from '../kube/informer.js';
import type { InstallationDeps } from '../kube/installation.js';
import { keepCurrent } from '../kube/keep-current.js';
import { SECRETS } from '../kube/resources.js';
import { bundleOf, expiryOf, keyMatchesCertificate, trusts } from './rotation.js';
import { SECRET_NAME, syncSecretAndBundle } from './secret.js';
import { webhookInformer } from './webhook-entries.js';

export interface ServingCertificate {
  cert: string;
  key: string;
  /** Milliseconds since the epoch. */
  expiresAt: number;
}

type CertificateListener = (certificate: ServingCertificate) => void;

/** The watches report every change. This interval catches what no write announces, such as a certificate that ages. */
const RECHECK_MS = 5 * 60_000;
/** How long every API server gets to learn of a new CA before a certificate from it is served. */
const CA_PROPAGATION_MS = 5000;
const FILE_POLL_MS = 2000;

/**
 * Keeps draingate's own CA, its serving certificate and the caBundle current, until the client's signal aborts.
 * `onCertificate` gets only certificates that the caBundle trusts. Every replica runs this.
 */
export function maintainOwnCertificate(deps: InstallationDeps, onCertificate: CertificateListener): void {
  const { client, namespace } = deps;
  const changed = new Notifier(client.clock);
  const watches = [
    new Informer(client, SECRETS, { namespace, fieldSelector: `metadata.name=${SECRET_NAME}` }),
    webhookInformer(client),
  ];
  for (const watch of watches) {
    watch.subscribe(changed.notify);
    void watch.start();
  }

  const { clock, signal } = client;
  let served: string | undefined;
  let waitedFor: string | undefined;
  void keepCurrent(deps, 'keep the certificate current', changed, async () => {
    const stored = await syncSecretAndBundle(deps);
    const { 'tls.crt': cert, 'tls.key': key } = stored;
    if (cert === served) return RECHECK_MS;
    const oldIsUsable =
      served && trusts(bundleOf(stored), served) && expiryOf(served) > clock.now() + CA_PROPAGATION_MS;
    if (oldIsUsable && waitedFor !== cert) {
      waitedFor = cert;
      await pause(clock, CA_PROPAGATION_MS, signal);
      return 0;
    }
    onCertificate({ cert, key, expiresAt: expiryOf(cert) });
    served = cert;
    return RECHECK_MS;
  });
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
    if (!keyMatchesCertificate({ cert, key })) throw new Error('the key does not belong to the certificate');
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
  onCertificate: CertificateListener,
): Promise<void> {
  let served = await readCertificate(files);
  onCertificate(served);

  let lastError: string | undefined;
  void every(clock, FILE_POLL_MS, signal, async () => {
    try {
      const found = await readCertificate(files, served);
      lastError = undefined;
      if (found === served) return;
      onCertificate(found);
      served = found;
      log.info(`reloaded ${files.cert}`);
    } catch (error) {
      if (lastError !== messageOf(error)) log.warn(`keeping the last certificate: ${messageOf(error)}`);
      lastError = messageOf(error);
    }
  });
}
