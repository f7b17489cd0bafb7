import { isDeepStrictEqual } from 'node:util';
import { contentOf, RESERVATION_SET_NAME, type Reservations, type ReservationSet } from '../api/reservation.js';
import { ApiError, hasStatus, type KubeClient, retryConflicts } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { RESERVATION_SETS } from '../kube/resources.js';

/** The API server has a delete reviewed again once the Node has its proof. That review trusts the first one's write. */
const CONFIRMED_FOR_MS = 1000;

const conflict = (message: string): ApiError => new ApiError({ status: 409, body: { message } });

/** Reads and writes the ReservationSet. */
export class ReservationStore {
  /** When the cache was last known to be current, on the monotonic clock. */
  private confirmedAt = -Infinity;

  constructor(
    private readonly client: KubeClient,
    readonly informer: Informer<ReservationSet>,
  ) {}

  cached(): ReservationSet | undefined {
    return this.informer.get(RESERVATION_SET_NAME);
  }

  /** Applies `change` to the cached content, and again to the live content if the cache was out of date. */
  update(change: (content: Reservations) => Promise<Reservations>): Promise<void> {
    return retryConflicts(async (isCached) => {
      const before = isCached ? this.cached() : await this.read();
      const content = await change(contentOf(before));
      const now = this.client.clock.monotonic();
      // A write that succeeds shows that the cache was current.
      if (!(await this.write(before, content))) {
        if (!isCached || now - this.confirmedAt < CONFIRMED_FOR_MS) return;
        if ((await this.read())?.metadata.resourceVersion !== before?.metadata.resourceVersion)
          throw conflict('it has changed');
      }
      this.confirmedAt = now;
    });
  }

  /** Writes only if the content differs, and says whether it did. Fails with 409 unless `before` is still what is stored. */
  async write(before: ReservationSet | undefined, content: Reservations): Promise<boolean> {
    const spec = JSON.parse(JSON.stringify(content)) as Reservations;
    if (isDeepStrictEqual(spec, contentOf(before))) return false;
    const writing = before
      ? this.client.replace(RESERVATION_SETS, { metadata: before.metadata, spec })
      : this.client.create(RESERVATION_SETS, { metadata: { name: RESERVATION_SET_NAME }, spec });
    try {
      this.informer.upsert(await writing);
      return true;
    } catch (error) {
      throw before && hasStatus(error, 404) ? conflict('it has been deleted') : error;
    }
  }

  private async read(): Promise<ReservationSet | undefined> {
    const set = await this.client.get(RESERVATION_SETS, { name: RESERVATION_SET_NAME });
    return set && this.informer.upsert(set);
  }
}
