import type { Policy } from '../../api/policy.js';
import { protectsLocalData } from '../../api/settings.js';
import { trimNode } from '../../kube/nodes.js';
import { NODES } from '../../kube/resources.js';
import { asVictim } from '../../requests/removal.js';
import { type Connection, unlessUnavailable } from '../client/connection.js';
import { LocalDataReads } from '../client/local-data.js';
import type { Named } from '../terminal/arguments.js';
import type { DrainsResult } from '../terminal/results.js';
import { headingLines, noDrainsLine, statusLines } from './lines.js';
import { StatusReader } from './reader.js';

async function readLocalData({ client }: Connection, policy: Policy): Promise<DrainsResult['localData']> {
  const reads = new LocalDataReads(() => client);
  if (!protectsLocalData(policy) || (await reads.volumesOf(undefined)).isEmpty) return undefined;
  const victims = (await client.list(NODES, {}, trimNode)).items.map((node) => asVictim(node));
  const refusal = await reads.refusal(victims, policy);
  return refusal && { nodes: refusal.victims.map(({ target }) => target.name), message: refusal.message };
}

export async function status(connection: Connection, names: Named[], all: boolean): Promise<void> {
  const { client, terminal } = connection;
  const reader = await StatusReader.open(connection, names, all);
  const { result, policy, leftOut } = await reader.read();
  const { drains, ...overview } = result;
  const localData = await unlessUnavailable(connection, 'local data', readLocalData(connection, policy));
  if (connection.json) return terminal.json({ ...overview, localData, drains } satisfies DrainsResult);
  terminal.print([...headingLines({ ...result, localData }, connection), '']);
  if (drains.length > 0) terminal.print(statusLines(drains, client.clock.now()));
  else terminal.note(noDrainsLine(leftOut.length));
  if (!result.coordinator && drains.some(({ phase }) => phase === 'Pending')) {
    terminal.note("Pending means that no coordinator has seen it yet. If that lasts, check draingate's pods.");
  }
}
