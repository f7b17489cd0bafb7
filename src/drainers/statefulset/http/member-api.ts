// The calls to one member, in either protocol.
import { z } from 'zod';
import { onlyPrepares } from '../../../api/backends.js';
import { blocked, BlockedError, type BlockerReason } from '../../../api/blocker.js';
import { causeOf } from '../../../api/text.js';
import { within } from '../../../kube/clock.js';
import { type Member, subjectOf } from '../../../kube/members.js';
import type { BackendDeps } from '../deps.js';
import type { HttpCall, HttpReply } from '../http-client.js';
import { hostOf, requireIp } from '../peers.js';
import type { HttpEndpoint } from './fields.js';

/** Shorter than the webhook's timeout of 10 s, so that the denial can name a member that does not answer. */
const CALL_TIMEOUT_MS = 6000;
const MAX_REPLY_BYTES = 64 * 1024;
const CANNOT_BE_UNDONE = [405, 409];

const drainReport = z.object({
  state: z.enum(['idle', 'draining', 'drained', 'blocked']),
  remaining: z.number().min(0).nullish(),
  unit: z.string().nullish(),
  message: z.string().nullish(),
  irreversible: z.boolean().nullish(),
});
export type DrainReport = z.infer<typeof drainReport>;

export interface StartRequest {
  id: string;
  member: string;
  leaving: string[];
  deadline?: string;
  /** Only its pod is to go, so it must not leave its cluster. */
  eviction: boolean;
}

function parseReport(text: string, endpoint: HttpEndpoint): DrainReport {
  if (!onlyPrepares({ http: endpoint })) return drainReport.parse(JSON.parse(text));
  return { state: z.enum(['set', 'unset']).parse(text.trim()) === 'set' ? 'drained' : 'idle' };
}

/** Every failure is a BlockedError that quotes no reply. */
export class MemberApi {
  constructor(
    private readonly deps: Pick<BackendDeps, 'client' | 'http'>,
    private readonly member: Member,
    private readonly endpoint: HttpEndpoint,
    private readonly signal = deps.client.signal,
  ) {}

  async report(): Promise<DrainReport> {
    const { path } = this.endpoint;
    const { text } = await this.call('GET', path);
    try {
      return parseReport(text, this.endpoint);
    } catch {
      const expected = onlyPrepares({ http: this.endpoint })
        ? '"set" or "unset"'
        : 'JSON with the state idle, draining, drained or blocked';
      throw this.error('BadReply', `Its reply to GET ${path} is not ${expected}. Check the port, path and protocol.`);
    }
  }

  async start(request: StartRequest): Promise<void> {
    await this.call('POST', this.endpoint.path, onlyPrepares({ http: this.endpoint }) ? undefined : request);
  }

  /** Returns whether it could be undone. */
  async undo(): Promise<boolean> {
    const { status } = await this.call('DELETE', this.endpoint.path, undefined, CANNOT_BE_UNDONE);
    return !CANNOT_BE_UNDONE.includes(status);
  }

  async tellOfRemoval(removedPath: string, removal: { id: string; member: string }): Promise<void> {
    await this.call('POST', removedPath, removal);
  }

  private async call(
    method: HttpCall['method'],
    path: string,
    body?: object,
    alsoAccepted: number[] = [],
  ): Promise<HttpReply> {
    const { client, http } = this.deps;
    const url = `http://${hostOf(requireIp(this.member))}:${this.endpoint.port}${path}`;
    const reply = await within(client.clock, CALL_TIMEOUT_MS, this.signal, (signal) =>
      http.send({ method, url, body, maxReplyBytes: MAX_REPLY_BYTES }, signal),
    ).catch((error: unknown) => {
      this.signal.throwIfAborted();
      const remedy = `Check that it listens on port ${this.endpoint.port}, and that no NetworkPolicy keeps draingate out.`;
      throw this.error('Unreachable', `${method} ${path} failed (${causeOf(error)}). ${remedy}`);
    });
    const { status } = reply;
    // Any other success of a GET, such as 206, may come with only a part of the truth.
    const isSuccess = method === 'GET' ? status === 200 : status >= 200 && status < 300;
    if (isSuccess || alsoAccepted.includes(status)) return reply;
    const summary = `It answered ${method} ${path} with ${status}`;
    if (status >= 300 && status < 400) throw this.error('BadReply', `${summary}. draingate follows no redirect.`);
    if (status >= 500 || status === 429)
      throw this.error('Unreachable', `${summary}. Read its log; draingate keeps trying.`);
    throw this.error(
      method === 'GET' ? 'BadReply' : 'WriteRefused',
      `${summary}. Check the port and path, and its log.`,
    );
  }

  private error(reason: BlockerReason, message: string): BlockedError {
    return new BlockedError(blocked(subjectOf(this.member), reason, message));
  }
}
