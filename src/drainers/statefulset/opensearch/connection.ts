import { z } from 'zod';
import { blocked, BlockedError, type BlockerReason } from '../../../api/blocker.js';
import { measureJson } from '../../../api/json.js';
import type { Policy } from '../../../api/policy.js';
import { causeOf } from '../../../api/text.js';
import { within } from '../../../kube/clock.js';
import type { BackendDeps } from '../deps.js';
import type { HttpCall } from '../http-client.js';
import type { Exclusion, OpenSearchEndpoint } from './fields.js';

/** Shorter than the webhook's timeout of 10 s, so that the denial can name a cluster that does not answer. */
const CALL_TIMEOUT_MS = 6000;
/** About 150,000 shard copies. */
const MAX_REPLY_BYTES = 16 * 2 ** 20;
/** More than the largest routing table that fits in a reply has. */
const MAX_REPLY_VALUES = 1_500_000;

/** An endpoint, and the namespace of its Secrets. */
export interface Address {
  namespace: string;
  endpoint: OpenSearchEndpoint;
}

/** Where an exclusion was set. The policy's Secrets for that URL win, since the recorded ones may be retired. */
export function recordedAddress(policy: Policy, namespace: string, { endpoint }: Exclusion): Address {
  const current = policy.statefulSets.find(
    (sets) => sets.namespace === namespace && sets.opensearch?.url === endpoint.url,
  );
  return { namespace, endpoint: current?.opensearch ?? endpoint };
}

type ConnectionDeps = Pick<BackendDeps, 'client' | 'secrets' | 'http'>;

function describeCall(method: string, path: string): string {
  return `${method} ${path.split('?')[0]}`;
}

function parseReply<T>(text: string, schema: z.ZodType<T>): T {
  if (measureJson(Buffer.from(text)).values > MAX_REPLY_VALUES) throw new Error('too many values');
  const reply: unknown = JSON.parse(text);
  // `validate` stops at the first bad item of a list, where `parse` would build an error object for each.
  if (!z.validate(schema, reply)) throw new Error('malformed');
  return schema.parse(reply);
}

/** Calls to one cluster. Every failure is a BlockedError that quotes no reply, since a reply can echo credentials. */
export class Connection {
  private constructor(
    private readonly deps: ConnectionDeps,
    readonly url: string,
    private readonly access: Pick<HttpCall, 'credentials' | 'ca'>,
  ) {}

  /** Reads the Secrets on every call, so that a rotation needs no restart. */
  static async open(deps: ConnectionDeps, { namespace, endpoint }: Address): Promise<Connection> {
    const { credentialsSecretRef: login, caSecretRef: authority } = endpoint;
    const [username, password] = login ? await deps.secrets.read(namespace, login.name, ['username', 'password']) : [];
    const [ca] = authority ? await deps.secrets.read(namespace, authority.name, [authority.key ?? 'ca.crt']) : [];
    const credentials = username === undefined || password === undefined ? undefined : { username, password };
    return new Connection(deps, endpoint.url, { credentials, ca });
  }

  blockedError(reason: BlockerReason, message: string): BlockedError {
    return new BlockedError(blocked({ kind: 'Cluster', name: this.url }, reason, message));
  }

  /** Returns the text of the reply. */
  async send(method: HttpCall['method'], path: string, body?: object, alsoAccepted: number[] = []): Promise<string> {
    const { client, http } = this.deps;
    const call = {
      method,
      url: this.url.replace(/\/+$/, '') + path,
      body,
      maxReplyBytes: MAX_REPLY_BYTES,
      ...this.access,
    };
    const { status, text } = await within(client.clock, CALL_TIMEOUT_MS, client.signal, (signal) =>
      http.send(call, signal),
    ).catch((error: unknown) => {
      client.signal.throwIfAborted();
      throw this.unreachable(error);
    });
    if (status !== 200 && !alsoAccepted.includes(status)) throw this.statusError(describeCall(method, path), status);
    return text;
  }

  async call<T>(method: HttpCall['method'], path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
    const text = await this.send(method, path, body);
    try {
      return parseReply(text, schema);
    } catch {
      throw this.blockedError(
        'BadReply',
        `The reply to ${describeCall(method, path)} is malformed or incomplete. Check that the url leads to OpenSearch's HTTP port, and that no proxy changes replies.`,
      );
    }
  }

  private unreachable(error: unknown): BlockedError {
    const cause = causeOf(error);
    const remedy = /CERT|SIGNATURE|TLS|SSL|EPROTO/.test(cause)
      ? "Check that caSecretRef holds the CA of its certificate, and that the url's scheme and host fit that certificate."
      : 'Check that it is up, that the url is right and that no NetworkPolicy keeps draingate out.';
    return this.blockedError('Unreachable', `OpenSearch cannot be read (${cause}). ${remedy}`);
  }

  private statusError(request: string, status: number): BlockedError {
    const summary = `OpenSearch answered ${request} with ${status}`;
    if (status === 401) {
      const remedy = this.access.credentials
        ? 'Correct the username and password in the Secret that credentialsSecretRef names.'
        : 'Name a Secret with a username and password in credentialsSecretRef.';
      return this.blockedError('CredentialsRejected', `${summary}. ${remedy}`);
    }
    if (status === 403) {
      return this.blockedError(
        'CredentialsRejected',
        `${summary}. Give the user cluster:monitor/*, cluster:admin/settings/update and cluster:admin/voting_config/*, and lift any read-only block on the cluster.`,
      );
    }
    if (status >= 500 || status === 429) {
      return this.blockedError('Unreachable', `${summary}. Check its health and its log; draingate keeps trying.`);
    }
    if (status >= 300 && status < 400) {
      return this.blockedError(
        'BadReply',
        `${summary}. draingate follows no redirect: put the final address in the url.`,
      );
    }
    return !request.startsWith('GET')
      ? this.blockedError('WriteRefused', `${summary}. Its log says why it refuses that.`)
      : this.blockedError('BadReply', `${summary}. Check that the url leads to OpenSearch's HTTP port.`);
  }
}
