import { clamp, remove } from 'es-toolkit';
import type { AuditSpec } from '../../api/audit-record.js';
import { isCountOf, oldDenialsOf } from '../../api/conversions.js';
import type { Drain } from '../../api/drain.js';
import { count } from '../../api/text.js';
import { timestamp } from '../../api/time.js';
import { Progress, progressOf, withProgress } from '../../audit/reducer/progress.js';
import { isOpen } from '../../audit/reducer/record-of.js';
import { sizeOf } from '../../kube/client.js';
import { AUDIT_RECORDS, DRAINS } from '../../kube/resources.js';
import { type Connection, notInstalled } from '../client/connection.js';
import type { AuditRow } from '../terminal/results.js';
import { type AuditFilter, matches, oldestFirst } from './filter.js';
import { rowsOf } from './rows.js';

const FIRST_PAGE_SIZE = 500;
/** etcd counts all that is left for each page, so a long list is read in few pages. */
const PAGES = 20;
const LARGEST_PAGE_SIZE = 5000;
const NOTE_PROGRESS_FROM = 5000;

/** What the Drains say now, which the coordinator may have yet to write to the open records. */
function progressOfDrains(drains: readonly Drain[], now: number): Progress {
  const progress = new Progress();
  for (const drain of drains.filter(({ status }) => status?.phase)) {
    const { goneTime, finishTime, removedPods: pods } = drain.status ?? {};
    const eventTime = goneTime ?? finishTime ?? timestamp(now);
    progress.addChange({ ...progressOf(drain), pods, eventTime });
  }
  return progress;
}

/** It needs only the records, which outlive an uninstall. */
export async function readCluster({ client, terminal }: Connection, filter: AuditFilter): Promise<AuditRow[]> {
  const drains = await client.listIfServed(DRAINS);
  const progress = progressOfDrains(drains, client.clock.now());
  const unrecorded = new Map(drains.map((drain) => [drain.metadata.name, oldDenialsOf(drain)]));
  const rows: AuditRow[] = [];
  const add = (spec: AuditSpec): unknown => rows.push(...rowsOf(spec).filter((row) => matches(filter, row)));
  let page = await client.page(AUDIT_RECORDS, {}, FIRST_PAGE_SIZE).catch(notInstalled);
  const total = sizeOf(page);
  const pageSize = clamp(Math.ceil(total / PAGES), FIRST_PAGE_SIZE, LARGEST_PAGE_SIZE);
  for (let read = 0; ;) {
    for (const { spec } of page.items) {
      add(isOpen(spec) ? withProgress(spec, progress) : spec);
      for (const { drain } of (spec.verdict === 'Denied' && spec.victims) || [])
        remove(unrecorded.get(drain) ?? [], ({ counted }) => isCountOf(counted, { ...spec, kind: spec.object.kind }));
    }
    read += page.items.length;
    if (!page.metadata.continue) break;
    const soFar = `Read ${read} of ${count(total, 'record')}.`;
    if (terminal.live) terminal.draw([soFar]);
    else if (total > NOTE_PROGRESS_FROM) terminal.note(soFar);
    page = await client.page(AUDIT_RECORDS, {}, pageSize, page.metadata.continue);
  }
  for (const { record } of [...unrecorded.values()].flat()) add(record);
  return oldestFirst(rows);
}
