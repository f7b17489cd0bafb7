import type { KubeObject } from '../../api/object.js';
import { pathOf } from '../../kube/client.js';
import type { Reply } from '../../kube/transport.js';
import { replicasOf } from '../../requests/removal.js';
import type { Named } from '../terminal/arguments.js';
import type { Connection } from '../client/connection.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { find } from '../client/locate.js';
import { requestRemoval } from '../client/request-removal.js';

type Scale = KubeObject & { spec?: { replicas?: number } };

export interface ScaleOptions {
  replicas: number;
  drain: boolean;
  reason?: string;
}

export async function scale(
  connection: Connection,
  named: Named,
  { replicas, drain, reason }: ScaleOptions,
): Promise<void> {
  const { client } = connection;
  const found = await find(connection, named);
  const { uid, name } = found.object.metadata;
  const path = pathOf(found.resource, found.object.metadata, 'scale');
  let initial: number | undefined;
  const send = async (dryRun: boolean): Promise<Reply> => {
    const { metadata, spec } = await client.call<Scale>({ method: 'GET', path });
    const current = spec?.replicas ?? 0;
    initial ??= current;
    // A drain can take an hour, and the user chose the count for the object as it was when the command began.
    const replaced = metadata.uid !== uid;
    const rescaled = current !== initial && current !== replicas;
    if (replaced || rescaled) {
      throw new Stop(
        EXIT.error,
        `somebody else has set ${name} to ${current} meanwhile: run the same command again to overrule`,
      );
    }
    const body = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { replicas } };
    return client.send({ method: 'PATCH', path, query: { dryRun: dryRun ? 'All' : undefined }, body });
  };
  const isScaleDown = replicas < replicasOf(found.object as Scale);
  await requestRemoval(connection, { found, replicas, drain: drain && isScaleDown, reason, send });
}
