// `status --watch`: the same reads as `status`, answered from watches.
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../api/text.js';
import { toTheSecond } from '../../api/time.js';
import { Notifier, pause } from '../../kube/clock.js';
import { trimNode } from '../../kube/nodes.js';
import { NODES } from '../../kube/resources.js';
import { type Connection, unlessUnavailable } from '../client/connection.js';
import { REDRAW_MS } from '../client/follower.js';
import type { Named } from '../terminal/arguments.js';
import type { DrainsResult } from '../terminal/results.js';
import { poolViews } from './pools.js';
import { type Snapshot, StatusReader } from './reader.js';
import { ChangeLog } from './watch-changes.js';
import { frameOf } from './watch-frame.js';
import { WatchingClient } from './watching-client.js';

/** Changes that come together are shown together. */
const MIN_INTERVAL_MS = 250;

/** `outage` is set while the snapshot is an old one. */
type Show = (snapshot: Snapshot, outage?: string) => void;

function asJson({ terminal }: Connection): Show {
  let printed: DrainsResult | undefined;
  let lastOutage: string | undefined;
  return ({ result }, outage) => {
    if (outage && !lastOutage) terminal.note(outage);
    lastOutage = outage;
    // A renewal of the Lease is no news.
    const news = { ...result, coordinator: result.coordinator && { running: result.coordinator.running } };
    if (!isDeepStrictEqual(news, printed)) terminal.json(result);
    printed = news;
  };
}

function outputFor(connection: Connection): Show {
  const { client, terminal, json } = connection;
  if (json) return asJson(connection);
  const changes = new ChangeLog(connection);
  return (snapshot, outage) => {
    const { screen } = terminal;
    if (screen) return terminal.draw(frameOf(snapshot, outage, screen, connection));
    const lines = changes.linesFor(snapshot, outage, client.clock.now());
    if (lines.length > 0) terminal.print(lines);
  };
}

export async function watchStatus(connection: Connection, names: Named[], all: boolean): Promise<void> {
  const { clock, signal } = connection.client;
  const changed = new Notifier(clock);
  const watched = new WatchingClient(connection.client, changed.notify);
  const reader = await StatusReader.open(connection, names, all);
  const read = async (): Promise<Snapshot> => {
    const snapshot = await reader.read(watched);
    const { drains, ...overview } = snapshot.result;
    // With names, the other drains are not read, and the counts would be wrong.
    const listing = names.length === 0 && unlessUnavailable(connection, 'the pools', watched.list(NODES, {}, trimNode));
    const nodes = listing ? await listing : undefined;
    watched.closeUnused();
    return {
      ...snapshot,
      result: { ...overview, pools: nodes && poolViews(snapshot.policy, nodes.items, drains), drains },
    };
  };

  const show = outputFor(connection);
  let latest = { snapshot: await read(), time: clock.now() };
  let outage: string | undefined;
  for (;;) {
    show(latest.snapshot, outage);
    await pause(clock, MIN_INTERVAL_MS, signal);
    await changed.wait(REDRAW_MS - MIN_INTERVAL_MS, signal);
    try {
      latest = { snapshot: await read(), time: clock.now() };
      outage = undefined;
    } catch (error) {
      outage ??= `Cannot read the cluster, and retrying. What is shown is from ${toTheSecond(latest.time)}: ${messageOf(error)}`;
    }
    signal.throwIfAborted();
  }
}
