import http from 'node:http';
import https from 'node:https';

export interface OpenSearchCall {
  method: 'GET' | 'POST' | 'PUT';
  url: string;
  body?: object;
  credentials?: { username: string; password: string };
  /** PEM, of a root or an intermediate. Without it, the system's CAs are trusted. */
  ca?: string;
}

export interface OpenSearchReply {
  status: number;
  text: string;
}

/** The wire to OpenSearch. */
export interface OpenSearchHttp {
  /** Follows no redirect. Rejects only when no whole reply came. */
  send(call: OpenSearchCall, signal: AbortSignal): Promise<OpenSearchReply>;
}

/** About 150,000 shard copies. */
const MAX_REPLY_MIB = 16;

export const openSearchHttp: OpenSearchHttp = {
  async send({ method, url, body, credentials, ca }, signal) {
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
      if (bytes > MAX_REPLY_MIB * 2 ** 20) throw new Error(`the reply is larger than ${MAX_REPLY_MIB} MiB`);
      chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() };
  },
};
