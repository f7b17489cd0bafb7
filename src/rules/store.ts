import { isDeepStrictEqual } from 'node:util';
import { API_VERSION } from '../api/names.js';
import { contentOf, RESERVATION_SET_NAME, type Reservations, type ReservationSet } from '../api/reservation.js';
import { ApiError, hasStatus, type KubeClient } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { RESERVATION_SETS } from '../kube/resources.js';

/** Reads and writes the ReservationSet. */
export class ReservationStore {
  constructor(
    private readonly client: KubeClient,
    readonly informer: Informer<ReservationSet>,
  ) {}

  cached(): ReservationSet | undefined {
    return this.informer.get(RESERVATION_SET_NAME);
  }

  async read(): Promise<ReservationSet | undefined> {
    const set = await this.client.get(RESERVATION_SETS, { name: RESERVATION_SET_NAME });
    return set && this.informer.upsert(set);
  }

  /** Writes only if the content differs, and says whether it did. Fails with 409 unless `before` is still what is stored. */
  async write(before: ReservationSet | undefined, content: Reservations): Promise<boolean> {
    const spec = JSON.parse(JSON.stringify(content)) as Reservations;
    if (isDeepStrictEqual(spec, contentOf(before))) return false;
    const body = {
      metadata: { name: RESERVATION_SET_NAME },
      ...before,
      apiVersion: API_VERSION,
      kind: 'ReservationSet',
      spec,
    };
    try {
      const writing = before
        ? this.client.replace(RESERVATION_SETS, body as ReservationSet)
        : this.client.create(RESERVATION_SETS, body);
      this.informer.upsert(await writing);
      return true;
    } catch (error) {
      throw before && hasStatus(error, 404)
        ? new ApiError({ status: 409, body: { message: 'it has been deleted' } })
        : error;
    }
  }
}
