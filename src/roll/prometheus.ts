// `holdWhile`. Whoever writes a plan chooses the URL, so nothing of a reply or an error goes anywhere but the server's log.
import { z } from 'zod';
import type { PrometheusQuery } from '../api/roll.js';
import { messageOf } from '../api/text.js';
import { within } from '../kube/clock.js';
import type { RollDeps } from './deps.js';

export const ASK_EVERY_MS = 5000;
const ANSWER_WITHIN_MS = 10_000;
/** A reply with no result is a line long. */
const MAX_REPLY_BYTES = 1024 * 1024;

const answer = z.object({ status: z.literal('success'), data: z.object({ result: z.array(z.unknown()) }) });

async function hasResult({ url, query }: PrometheusQuery, signal: AbortSignal): Promise<boolean> {
  const address = `${url.replace(/\/+$/, '')}/api/v1/query?${new URLSearchParams({ query, limit: '1' }).toString()}`;
  const response = await fetch(address, { signal, redirect: 'error' });
  if (!response.ok || !response.body) throw new Error(`it answered ${response.status}`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > MAX_REPLY_BYTES) throw new Error('its reply is larger than 1 MiB');
    chunks.push(chunk);
  }
  try {
    return answer.parse(JSON.parse(Buffer.concat(chunks).toString())).data.result.length > 0;
  } catch {
    throw new Error("its reply is not one of Prometheus' query API");
  }
}

/** Why the query holds the roll, if it does. */
export async function askPrometheus(
  { client, log }: Pick<RollDeps, 'client' | 'log'>,
  query: PrometheusQuery | undefined,
): Promise<{ reason: string; message: string } | undefined> {
  try {
    const holds =
      query && (await within(client.clock, ANSWER_WITHIN_MS, client.signal, (signal) => hasResult(query, signal)));
    return holds ? { reason: 'QueryHasResult', message: 'the query of holdWhile has a result' } : undefined;
  } catch (error) {
    client.signal.throwIfAborted();
    log.warn(`the query of holdWhile to ${query?.url} failed: ${messageOf((error as Error).cause ?? error)}`);
    return {
      reason: 'QueryUnanswered',
      message: "the query of holdWhile cannot be answered: draingate's log says why",
    };
  }
}
