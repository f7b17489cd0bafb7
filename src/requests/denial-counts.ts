// Who was denied and how often, `status.requests`. It is for people: no decision reads it.
import { type DeniedRequest, MAX_REQUESTS } from '../api/request.js';
import { compareText, plain } from '../api/text.js';
import { instant, timestamp } from '../api/time.js';
import type { Requester } from '../audit/trail.js';

type Count = Omit<DeniedRequest, 'firstTime' | 'lastTime'> & { first: number; last: number };

/** One Drain's denials that have not been written yet, by requester. */
export type DenialCounts = Map<string, Count>;

function keyOf({ operation, kind, user }: Pick<DeniedRequest, 'operation' | 'kind' | 'user'>): string {
  return `${operation} ${kind} ${user}`;
}

/** Returns the function that counts this denial for one of its victims. */
export function denialCounter({ user, operation, kind }: Requester, time: number): (counts: DenialCounts) => void {
  const who = { user: plain(user, 256), operation, kind };
  const key = keyOf(who);
  return (counts) => {
    const known = counts.get(key);
    if (known) {
      known.count++;
      known.last = time;
    } else if (counts.size < MAX_REQUESTS) {
      counts.set(key, { ...who, count: 1, first: time, last: time });
    }
  };
}

export function withCounts(stored: readonly DeniedRequest[] = [], counts: DenialCounts): DeniedRequest[] {
  const requests = new Map(stored.map((each) => [keyOf(each), each]));
  for (const [key, { first, last, ...denial }] of counts) {
    const before = requests.get(key);
    requests.set(key, {
      ...denial,
      count: denial.count + (before?.count ?? 0),
      firstTime: before?.firstTime ?? timestamp(first),
      lastTime: timestamp(Math.max(last, instant(before?.lastTime))),
    });
  }
  return [...requests.values()].sort((a, b) => compareText(b.lastTime, a.lastTime)).slice(0, MAX_REQUESTS);
}
