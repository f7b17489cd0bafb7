import type { BackendName } from '../../api/backends.js';
import { BlockedError, blockerFor } from '../../api/blocker.js';
import { plain } from '../../api/text.js';
import type { KubeClient } from '../../kube/client.js';
import { isWanted, subjectOf } from '../../kube/members.js';
import { NAMESPACES } from '../../kube/resources.js';
import type { Backend, RecordedDeparture } from '../backend.js';

/** What one backend has recorded on a member's Drain, and so has yet to undo or to clean up after. */
export class RecordedChanges<Name extends BackendName> {
  private readonly isRemoved: boolean;

  constructor(
    private readonly client: KubeClient,
    private readonly backend: Backend<Name>,
    private readonly departure: RecordedDeparture<Name>,
  ) {
    // An evicted member is still wanted, and an orphaned one still has its pod.
    this.isRemoved = !isWanted(departure.member) && !departure.member.pod;
  }

  isRunning(): Promise<boolean> {
    const asking = this.backend.isRunning?.(this.departure) ?? Promise.resolve(false);
    return asking.catch((error: unknown) => this.unlessNamespaceIsGone(error, false));
  }

  /** Undoes them, or cleans up after a member that has been removed. Says what is left, if anything. */
  async settle(): Promise<string | undefined> {
    const { backend, departure, isRemoved } = this;
    try {
      if (!isRemoved) return await backend.undo(departure);
      await backend.cleanUp(departure);
      return undefined;
    } catch (error) {
      const why = 'Its namespace has gone and its cluster cannot be reached, so draingate has stopped trying.';
      return this.unlessNamespaceIsGone(error, `${why} ${backend.manualSteps(departure, isRemoved)}`);
    }
  }

  /** The Secrets that open a cluster go with the namespace, and then no retry would ever reach it. */
  private async unlessNamespaceIsGone<T>(error: unknown, result: T): Promise<T> {
    const { member } = this.departure;
    const namespace = await this.client.get(NAMESPACES, { name: member.namespace }).catch(() => 'unknown');
    if (!namespace) return result;
    const blocker = blockerFor(error, subjectOf(member));
    const message = `${blocker.message} ${this.backend.manualSteps(this.departure, this.isRemoved)}`;
    throw new BlockedError({ ...blocker, message: plain(message) });
  }
}
