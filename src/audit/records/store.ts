import { isDeepStrictEqual } from 'node:util';
import { type AuditRecord, type AuditSpec, OPEN_LABEL, OVERRIDE_LABEL, REQUEST_LABEL } from '../../api/audit-record.js';
import { digest } from '../../api/names.js';
import type { Labels } from '../../api/object.js';
import { ignoring, type KubeClient, retryConflicts } from '../../kube/client.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import { merged } from './content.js';

/** The start of a name. Names sort by time, so a list begins with the oldest records. */
export function namePrefix(time: string): string {
  return time.slice(0, 16).replace(/[-:]/g, '').replace('T', '-');
}

export function requestKeyOf({ operation, object: { kind, namespace, name, uid } }: AuditSpec): string {
  return digest(JSON.stringify([operation, kind, namespace, name, uid]));
}

export function isOverride({ action, reasons }: AuditSpec): boolean {
  return action !== 'Remove' || reasons.includes('Bypass');
}

function labelsOf(spec: AuditSpec): Labels {
  const hasDrains = spec.action !== 'Remove' || spec.reasons.includes('NotDrained');
  return {
    [REQUEST_LABEL]: requestKeyOf(spec),
    ...(isOverride(spec) && { [OVERRIDE_LABEL]: 'true' }),
    ...(!spec.ending && { [OPEN_LABEL]: hasDrains ? 'with-drains' : 'without-drains' }),
  };
}

/** Writes AuditRecords. It keeps none. */
export class RecordStore {
  constructor(private readonly client: KubeClient) {}

  /** The records of these requests that have not ended. */
  openOf(requestKeys: readonly string[]): Promise<AuditRecord[]> {
    return this.client.listRecent(AUDIT_RECORDS, {
      labelSelector: `${OPEN_LABEL},${REQUEST_LABEL} in (${requestKeys.join(',')})`,
    });
  }

  openWithDrains(): Promise<AuditRecord[]> {
    return this.client.listRecent(AUDIT_RECORDS, { labelSelector: `${OPEN_LABEL}=with-drains` });
  }

  /** Two replicas that begin the same record in one minute give it the same name, and so make only one. */
  async add(spec: AuditSpec): Promise<AuditRecord> {
    const { action, user, verdict, message, givenReason } = spec;
    const identity = [requestKeyOf(spec), action, user, verdict, givenReason, verdict === 'Denied' ? '' : message];
    for (let attempt = 0; ; attempt++) {
      const name = `${namePrefix(spec.firstTime)}-${digest(JSON.stringify([identity, attempt]))}`;
      const metadata = { name, labels: labelsOf(spec) };
      const created = await this.client.create(AUDIT_RECORDS, { metadata, spec }).catch(ignoring(409));
      if (created) return created;
      const known = await this.client.get(AUDIT_RECORDS, { name });
      const joined =
        known &&
        (await this.update(known, (stored) => (stored.ending === spec.ending ? merged(stored, spec) : undefined)));
      if (joined) return joined;
    }
  }

  /** Returns nothing if the record has gone, or if `change` finds that it no longer applies. */
  update(record: AuditRecord, change: (spec: AuditSpec) => AuditSpec | undefined): Promise<AuditRecord | undefined> {
    return retryConflicts(async (isFirstTry) => {
      const stored = isFirstTry ? record : await this.client.get(AUDIT_RECORDS, record.metadata);
      const spec = stored && change(stored.spec);
      if (!stored || !spec) return undefined;
      if (isDeepStrictEqual(JSON.parse(JSON.stringify(spec)), stored.spec)) return stored;
      const metadata = { ...stored.metadata, labels: labelsOf(spec) };
      return this.client.replace(AUDIT_RECORDS, { metadata, spec }).catch(ignoring(404));
    });
  }
}
