import { chunk } from 'es-toolkit';
import pTimeout from 'p-timeout';
import prettyBytes from 'pretty-bytes';
import { blocked, BlockedError, type Blocker, type BlockerReason } from '../../../api/blocker.js';
import { causeOf } from '../../../api/text.js';
import { within } from '../../../kube/clock.js';
import { type Member, subjectOf } from '../../../kube/members.js';
import type { BackendDeps } from '../deps.js';
import { requireIp } from '../peers.js';
import type { ValkeyEndpoint } from './fields.js';
import type { Access, Command, Socket } from './socket.js';

const DEFAULT_PORT = 6379;
const MIB = 2 ** 20;

interface Limits {
  timeoutMs: number;
  maxReplyBytes: number;
}

/** To connect and to read take less together than the webhook's 10 s, so that a denial can name a silent member. */
const SHORT_CALL: Limits = { timeoutMs: 3000, maxReplyBytes: 2 * MIB };
/** For calls that wait for other nodes, or go through many keys. */
export const LONG_CALL: Limits = { timeoutMs: 30_000, maxReplyBytes: 32 * MIB };
const REPLIES_PER_TIMEOUT = 16;

/** A reply can echo the command, and so a password or a key. Only these words of it are quoted. */
const ERROR_CODES = /\b(OOM|IOERR|CLUSTERDOWN|LOADING|BUSY|MISCONF|NOREPLICAS|NOAUTH|WRONGPASS|NOPERM)\b/;

/** The server has answered with an error. */
class CommandRefused extends BlockedError {}

/** For `catch`, where the server need not know the command or allow it. */
export function ignoringRefusal(error: unknown): undefined {
  if (!(error instanceof CommandRefused)) throw error;
}

function labelOf(commands: readonly Command[]): string {
  const [name, subcommand] = commands[0] ?? [];
  return name === 'CLUSTER' ? `CLUSTER ${String(subcommand)}` : String(name);
}

function describeRefusal(command: string, reply: string): [BlockerReason, string] {
  if (reply.includes('cluster support disabled')) return ['WrongCluster', 'It does not run in cluster mode.'];
  const code = ERROR_CODES.exec(reply)?.[1] ?? 'an error';
  const summary = `It answered ${command} with ${code}.`;
  if (code === 'NOPERM') return ['CredentialsRejected', `${summary} Allow draingate's user that command.`];
  if (code === 'NOAUTH' || code === 'WRONGPASS' || command === 'AUTH')
    return ['CredentialsRejected', `${summary} Check the Secret that credentialsSecretRef names.`];
  return ['WriteRefused', `${summary} Read its log; draingate keeps trying.`];
}

/** Reads the Secrets anew each time, so that a rotation needs no restart. */
export async function connectorFor(deps: BackendDeps, namespace: string, endpoint: ValkeyEndpoint): Promise<Connector> {
  const { secrets } = deps;
  const { credentialsSecretRef: login, caSecretRef: authority, certificateSecretRef: certificate } = endpoint;
  const [username, password] = login
    ? await secrets.read(namespace, login.name, ['username', 'password'], { username: 'default' })
    : [];
  const [ca] = authority ? await secrets.read(namespace, authority.name, [authority.key ?? 'ca.crt']) : [];
  const [cert, key] = certificate ? await secrets.read(namespace, certificate.name, ['tls.crt', 'tls.key']) : [];
  const tls = ca === undefined ? undefined : { ca, cert, key };
  return new Connector(deps, endpoint.port ?? DEFAULT_PORT, { username, password, tls });
}

/** One node, at its pod's address. Several commands in one call are pipelined. Every failure is a BlockedError. */
export class Connection {
  constructor(
    private readonly deps: BackendDeps,
    private readonly member: Member,
    private readonly socket: Socket,
  ) {}

  async connect(): Promise<void> {
    await this.call('AUTH', SHORT_CALL, () => this.socket.connect());
  }

  read(commands: readonly Command[], limits = SHORT_CALL): Promise<unknown[]> {
    return this.call(labelOf(commands), limits, () => Promise.all(this.send(commands)));
  }

  /** It may take any time while replies keep coming: a primary answers each SETSLOT only once its replicas have stored that. */
  async write(commands: readonly Command[]): Promise<void> {
    this.deps.assertMayWrite();
    this.deps.client.signal.throwIfAborted();
    const replies = this.send(commands);
    // After the first failure nobody waits for the others.
    Promise.all(replies).catch(() => {});
    for (const some of chunk(replies, REPLIES_PER_TIMEOUT))
      await this.call(labelOf(commands), LONG_CALL, () => Promise.all(some));
  }

  private send(commands: readonly Command[]): Promise<unknown>[] {
    return commands.map((command) => this.socket.send(command));
  }

  private async call<T>(label: string, { timeoutMs, maxReplyBytes }: Limits, work: () => Promise<T>): Promise<T> {
    const { clock, signal } = this.deps.client;
    let isTooLarge = false;
    this.socket.limit(maxReplyBytes, () => (isTooLarge = true));
    try {
      return await within(clock, timeoutMs, signal, (bound) =>
        pTimeout(work(), { milliseconds: Infinity, signal: bound }),
      );
    } catch (error) {
      signal.throwIfAborted();
      if (isTooLarge) {
        const message = `Its reply to ${label} is larger than ${prettyBytes(maxReplyBytes, { binary: true })}. Check that the port is the server's own.`;
        throw new BlockedError(this.blocker('BadReply', message));
      }
      const reply = this.socket.replyIn(error);
      if (reply !== undefined) throw new CommandRefused(this.blocker(...describeRefusal(label, reply)));
      const remedy =
        'Check the port, the TLS settings and any NetworkPolicy. A server with tls-auth-clients needs certificateSecretRef.';
      throw new BlockedError(this.blocker('Unreachable', `It cannot be reached (${causeOf(error)}). ${remedy}`));
    }
  }

  private blocker(reason: BlockerReason, message: string): Blocker {
    return blocked(subjectOf(this.member), reason, message);
  }
}

/** Opens the connections for one piece of work. */
export class Connector {
  constructor(
    private readonly deps: BackendDeps,
    readonly port: number,
    readonly access: Access,
  ) {}

  async use<T>(member: Member, work: (connection: Connection) => Promise<T>): Promise<T> {
    const { createSocket } = await import('./socket.js');
    const socket = createSocket(requireIp(member), this.port, this.access);
    try {
      const connection = new Connection(this.deps, member, socket);
      await connection.connect();
      return await work(connection);
    } finally {
      socket.close();
    }
  }

  write(member: Member, commands: readonly Command[]): Promise<void> {
    return this.use(member, (connection) => connection.write(commands));
  }
}
