import { serviceAccountUser, type Replica, type Sandbox } from '../sandbox/index.js';

export interface Figure {
  work: string;
  measured: string;
  ratio: number;
  target: string;
  /** Missing for a figure that has no target. */
  met?: boolean;
}

export const atMost = (work: string, measured: string, ratio: number, limit: number): Figure => ({
  work,
  measured,
  ratio,
  target: `at most ${limit}`,
  met: ratio <= limit,
});

export const atLeast = (work: string, measured: string, ratio: number, limit: number): Figure => ({
  work,
  measured,
  ratio,
  target: `at least ${limit}`,
  met: ratio >= limit,
});

export const under = (work: string, measured: string, ratio: number, limit: number): Figure => ({
  work,
  measured,
  ratio,
  target: `under ${limit}`,
  met: ratio < limit,
});

export const untargeted = (work: string, measured: string, ratio: number): Figure => ({
  work,
  measured,
  ratio,
  target: 'none',
});

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The sum of a metric's samples whose line starts with `prefix`. */
export async function metric(replica: Replica, prefix: string): Promise<number> {
  const lines = (await replica.metrics()).split('\n').filter((line) => line.startsWith(prefix));
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export const cpuSeconds = (replica: Replica) => metric(replica, 'process_cpu_seconds_total');

/** A user's API requests since a moment. The Lease is renewed whatever the work, and is left out. */
export function requestsSince(sandbox: Sandbox, since: number, user = serviceAccountUser) {
  return sandbox
    .requests(user)
    .filter((event) => Date.parse(event.requestReceivedTimestamp) >= since && event.objectRef?.resource !== 'leases');
}
