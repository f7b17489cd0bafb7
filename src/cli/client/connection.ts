import { BlockedError, describeSubject } from '../../api/blocker.js';
import type { Drain } from '../../api/drain.js';
import { POLICY_NAME } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { withDefaults } from '../../api/settings.js';
import { messageOf } from '../../api/text.js';
import { parseDuration } from '../../api/time.js';
import { hasStatus, KubeClient } from '../../kube/client.js';
import { childOf, systemClock } from '../../kube/clock.js';
import { DRAINS, POLICIES } from '../../kube/resources.js';
import { connect } from '../../kube/transport.js';
import { type CredentialOptions, findCredentials } from '../kubeconfig/credentials.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { Terminal } from '../terminal/terminal.js';

export interface CommonOptions extends CredentialOptions {
  namespace?: string;
  output?: 'json' | 'csv';
  maxWait?: string;
}

/** The cluster that a command acts on, and the flags that all such commands share. */
export interface Connection {
  /** With the caller's credentials. Its signal aborts with a Stop on Ctrl-C. */
  client: KubeClient;
  namespace: string;
  terminal: Terminal;
  json: boolean;
  csv: boolean;
  /** When --max-wait runs out. */
  waitUntil: number;
  /** A command to suggest, with the flags that keep it on this cluster. */
  suggest: (command: string) => string;
}

function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Rewords a blocker for the command line. Its own message assumes the server's rights and the server's retries. */
export function rewordForCaller(error: unknown): unknown {
  if (!(error instanceof BlockedError)) return error;
  const { reason, message } = error.blocker;
  const subject = describeSubject(error.blocker);
  if (reason === 'SecretForbidden')
    return new Error(`you may not read ${subject}: ask an administrator for that right`);
  return new Error(`${subject}: ${message.replace(/[;.] draingate keeps trying\.$/, '.')}`);
}

/** Adds the next step to the errors that any call can end in. */
function withRemedy(error: unknown, server: string): unknown {
  const { code, type } = error as { code?: unknown; type?: unknown };
  const message = messageOf(error);
  if (hasStatus(error, 401)) return new Error(`${server} rejects your credentials: log in again, or check --context`);
  if (hasStatus(error, 403) && /^\S+( "[^"]*")? is forbidden: User /.test(message)) {
    return new Error(`${message}: ask an administrator for that right`);
  }
  if (message.includes('failed calling webhook') && message.includes('draingate.io')) {
    return new Error(`draingate gives no verdict (${message}): restore its pods, or see docs/emergencies.md`);
  }
  if (type === 'system' || message.startsWith('no answer within')) {
    const cause = typeof code === 'string' ? code : message;
    return new Error(`cannot reach ${server} (${cause}): check the network, --kubeconfig and --context`);
  }
  return rewordForCaller(error);
}

/** Runs a command's work against the cluster, and closes whatever it opened. */
export async function withCluster(
  options: CommonOptions,
  terminal: Terminal,
  work: (connection: Connection) => Promise<void>,
): Promise<void> {
  const config = findCredentials(options, process.env);
  await config.logIn();
  await terminal.enableLiveDisplay();
  const lifetime = childOf();
  const interrupt = (): void => lifetime.abort(new Stop(EXIT.interrupted, 'interrupted'));
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  const given = {
    kubeconfig: options.kubeconfig,
    context: options.context,
    as: options.as,
    'as-group': options.asGroup,
  };
  const flags = Object.entries(given).flatMap(([flag, values = []]) =>
    [values].flat().flatMap((value) => [`--${flag}`, shellQuote(value)]),
  );
  try {
    await work({
      client: new KubeClient(connect(config, config.login), systemClock, lifetime.signal),
      namespace: options.namespace ?? config.getContextObject(config.getCurrentContext())?.namespace ?? 'default',
      terminal,
      json: options.output === 'json',
      csv: options.output === 'csv',
      waitUntil: options.maxWait ? systemClock.now() + parseDuration(options.maxWait) : Infinity,
      suggest: (command) => ['draingate', command, ...flags].join(' '),
    });
  } catch (error) {
    throw withRemedy(error, config.getCurrentCluster()?.server ?? 'the API server');
  } finally {
    terminal.draw([]);
    lifetime.abort(new Error('the command has ended'));
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

/** Handles the error of a call on one of draingate's resources, for which a 404 can only mean that the CRD is missing. */
export function notInstalled(error: unknown): never {
  if (!hasStatus(error, 404)) throw error;
  throw new Error('draingate is not installed in this cluster: apply manifests/install.yaml, or check --context');
}

/** For a read that a command can do without: draingate may not be installed, or the caller may lack the right. */
export function unlessUnavailable<T>({ terminal }: Connection, what: string, read: Promise<T>): Promise<T | undefined> {
  return read.catch((error: unknown) => {
    if (!hasStatus(error, 403, 404)) throw error;
    if (hasStatus(error, 403)) terminal.warn(`this leaves out ${what}: ${messageOf(error)}`);
    return undefined;
  });
}

export async function listDrains(client: KubeClient): Promise<Drain[]> {
  return (await client.list(DRAINS).catch(notInstalled)).items;
}

/** Returns the defaults if there is no policy, or draingate is not installed. */
export async function readPolicy(client: KubeClient): Promise<Policy> {
  return withDefaults((await client.get(POLICIES, { name: POLICY_NAME }))?.spec);
}
