import { isDeepStrictEqual } from 'node:util';
import { chunk, sortBy } from 'es-toolkit';
import {
  type AuditRecord,
  type AuditSpec,
  CLOSED_LABEL,
  OPEN_LABEL,
  OVERRIDE_LABEL,
  REQUEST_LABEL,
  ROUTINE_LABEL,
} from '../../api/audit-record.js';
import { digest } from '../../api/names.js';
import type { Labels } from '../../api/object.js';
import { timestamp } from '../../api/time.js';
import { ApiError, hasStatus, type KubeClient, retryConflicts } from '../../kube/client.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import { isOpen, requestKeyOf, seriesOf } from '../reducer/record-of.js';

const KEYS_PER_LIST = 100;
const HOUR_MS = 3_600_000;
const NO_OVERRIDES = ['Remove', 'Roll', 'RollNode', 'Evict'];

/** The start of a name. Names sort by time, so a list begins with the oldest records. */
export function namePrefix(time: string): string {
  return time.slice(0, 16).replace(/[-:]/g, '').replace('T', '-');
}

const hourOf = (ms: number): string => namePrefix(timestamp(ms)).slice(0, -2);

/** A gap counts as one too: it says what the trail lacks. */
export function isOverride({ action, reasons }: AuditSpec): boolean {
  return !NO_OVERRIDES.includes(action) || reasons.includes('Bypass');
}

function isRoutine(spec: AuditSpec): boolean {
  if (isOverride(spec)) return spec.action === 'Drain' || spec.action === 'Cancel';
  return spec.verdict !== 'Denied' && spec.verdict !== 'WouldDeny';
}

function isSameSpec(a: AuditSpec, b: AuditSpec): boolean {
  return a === b || isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}

export function isLabelledOpen({ metadata }: AuditRecord): boolean {
  return metadata.labels?.[OPEN_LABEL] !== undefined;
}

/** Reads and writes AuditRecords. It keeps none. */
export class RecordStore {
  constructor(
    private readonly client: KubeClient,
    /** A gate leaves a refusal open whatever it says, so that the coordinator sees its count. */
    private readonly writer: 'Gate' | 'Coordinator',
  ) {}

  /** The records that are open or have just been closed: all of them, or those of these request keys. */
  async recent(keys?: readonly string[]): Promise<AuditRecord[]> {
    const now = this.client.clock.now();
    const states = [OPEN_LABEL, `${CLOSED_LABEL} in (${[-1, 0, 1].map((by) => hourOf(now + by * HOUR_MS)).join()})`];
    const lists = [];
    for (const state of states) lists.push(await (keys ? this.ofRequests(keys, `,${state}`) : this.list(state)));
    // A record that is closed between the two lists is in both.
    return [...new Map(lists.flat().map((record) => [record.metadata.name, record])).values()];
  }

  async ofRequests(keys: readonly string[], andSelector = ''): Promise<AuditRecord[]> {
    const lists = [];
    for (const some of chunk(keys, KEYS_PER_LIST))
      lists.push(await this.list(`${REQUEST_LABEL} in (${some.join()})${andSelector}`));
    return lists.flat();
  }

  /**
   * Stores what `change` makes of the records of one request key. It returns them in their order, followed by new ones.
   * After a conflict it is asked again, and is then given what has been written so far.
   */
  update(known: readonly AuditRecord[], change: (specs: AuditSpec[]) => AuditSpec[]): Promise<void> {
    const records = new Map(sortBy(known, [({ spec }) => spec.firstTime]).map((each) => [each.metadata.name, each]));
    return retryConflicts(async () => {
      const stored = [...records.values()];
      for (const [index, spec] of change(stored.map((record) => record.spec)).entries()) {
        const before = stored[index];
        const name = before?.metadata.name ?? unusedName(spec, records);
        try {
          records.set(name, await this.write(name, spec, before));
        } catch (error) {
          if (!hasStatus(error, 404, 409)) throw error;
          const live = await this.client.get(AUDIT_RECORDS, { name });
          if (live) records.set(name, live);
          else if (!records.delete(name)) throw error;
          throw new ApiError({ status: 409, body: { message: `the AuditRecord ${name} keeps changing` } });
        }
      }
    });
  }

  private async write(name: string, spec: AuditSpec, before: AuditRecord | undefined): Promise<AuditRecord> {
    const { client } = this;
    const labels = this.labelsOf(spec);
    if (!before) return client.create(AUDIT_RECORDS, { metadata: { name, labels }, spec });
    const isToBeClosed = this.writer === 'Coordinator' && isLabelledOpen(before) && !isOpen(spec);
    if (isSameSpec(spec, before.spec) && !isToBeClosed) return before;
    return client.replace(AUDIT_RECORDS, { metadata: { ...before.metadata, labels }, spec });
  }

  private labelsOf(spec: AuditSpec): Labels {
    const staysOpen = isOpen(spec) || (this.writer === 'Gate' && spec.verdict === 'Denied');
    return {
      [REQUEST_LABEL]: requestKeyOf(spec),
      ...(staysOpen ? { [OPEN_LABEL]: 'true' } : { [CLOSED_LABEL]: hourOf(this.client.clock.now()) }),
      ...(isOverride(spec) && { [OVERRIDE_LABEL]: 'true' }),
      ...(isRoutine(spec) && { [ROUTINE_LABEL]: 'true' }),
    };
  }

  private list(labelSelector: string): Promise<AuditRecord[]> {
    return this.client.listRecent(AUDIT_RECORDS, { labelSelector });
  }
}

/** Two replicas that begin the same record in one minute give it the same name, and so make only one. */
function unusedName(spec: AuditSpec, taken: ReadonlyMap<string, unknown>): string {
  for (let number = 0; ; number++) {
    const name = `${namePrefix(spec.firstTime)}-${digest(`${seriesOf(spec)} ${number}`)}`;
    if (!taken.has(name)) return name;
  }
}

/** Replaces or creates an object in which the server keeps its own state. */
export async function putServerState(
  client: KubeClient,
  metadata: { name: string; labels?: Labels },
  spec: AuditSpec,
): Promise<void> {
  const updated = await client.update(AUDIT_RECORDS, metadata, () => ({ spec }));
  if (!updated) await client.create(AUDIT_RECORDS, { metadata, spec });
}

/** For a command, which has no trail and ends before a batch would be written. */
export function writeAtOnce(client: KubeClient, spec: AuditSpec): Promise<void> {
  return new RecordStore(client, 'Gate').update([], (others) => [...others, spec]);
}
