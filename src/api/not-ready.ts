// Every message about a node that is not Ready begins with one notice. Where several are shown together, only the first keeps it.
import { z } from 'zod';
import { time } from './fields.js';

export const notReady = z.object({
  message: z.string().describe('Since when, when it counts as dead, and the taint that skips the wait.'),
  deadTime: time.optional().describe('When it counts as dead and needs no drain, unless it does already.'),
});
export type NotReady = z.infer<typeof notReady>;

export function withNotice(text: string, notice: NotReady | undefined): string {
  return notice ? `${notice.message} ${text}`.trimEnd() : text;
}

export function withoutNotice(text: string, notice: NotReady | undefined): string {
  return notice && text.startsWith(notice.message) ? text.slice(notice.message.length).trimStart() : text;
}

/** Whether the node counts as dead before the drain's deadline, which then says nothing of when it ends. */
export function diesFirst({ nodeNotReady, deadline }: { nodeNotReady?: NotReady; deadline?: string }): boolean {
  if (!nodeNotReady) return false;
  return !nodeNotReady.deadTime || !deadline || Date.parse(nodeNotReady.deadTime) < Date.parse(deadline);
}
