import http from 'node:http';
import https from 'node:https';
import prettyBytes from 'pretty-bytes';

export interface HttpCall {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  url: string;
  body?: object;
  credentials?: { username: string; password: string };
  /** PEM, of a root or an intermediate. Without it, the system's CAs are trusted. */
  ca?: string;
  maxReplyBytes: number;
}

export interface HttpReply {
  status: number;
  text: string;
}

/** The wire to the backends that speak HTTP. */
export interface HttpClient {
  /** Follows no redirect. Rejects only when no whole reply came. */
  send(call: HttpCall, signal: AbortSignal): Promise<HttpReply>;
}

/** The same wire, with a check that may throw just before each write. */
export function guardHttpWrites(wire: HttpClient, check: () => void): HttpClient {
  return {
    async send(call, signal) {
      if (call.method !== 'GET') check();
      return wire.send(call, signal);
    },
  };
}

export const httpClient: HttpClient = {
  async send({ method, url, body, credentials, ca, maxReplyBytes }, signal) {
    const target = new URL(url);
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const auth = credentials && `${credentials.username}:${credentials.password}`;
      const headers = { Accept: 'application/json', 'Content-Type': 'application/json', 'User-Agent': 'draingate' };
      (target.protocol === 'https:' ? https : http)
        .request(target, { method, headers, auth, ca, allowPartialTrustChain: true, signal }, resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > maxReplyBytes)
        throw new Error(`the reply is larger than ${prettyBytes(maxReplyBytes, { binary: true })}`);
      chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() };
  },
};
