import { patchTypes, type Client, type Json, type Reply } from '../client.js';
import type { Pool } from './pool.js';

export const controllerUser = 'system:serviceaccount:machines:controller';

export const ownedBy = (owner: Json) => (object: Json) =>
  object.metadata.ownerReferences?.some(({ uid }: Json) => uid === owner.metadata.uid);

export const isTerminating = (object: Json): boolean => object.metadata.deletionTimestamp !== undefined;

export const conditionOf = (object: Json, wanted: string): Json =>
  object.status?.conditions?.find(({ type }: Json) => type === wanted);

/** How the simulated controllers of one pool write, and what they were refused. */
export class Actor {
  readonly refusals: { kind: string; name: string; message: string }[] = [];

  constructor(readonly pool: Pool) {}

  get api(): Client {
    return this.pool.api.as(controllerUser, ['system:masters']);
  }

  get nodeApi(): Client {
    return this.pool.nodeApi.as(controllerUser, ['system:masters']);
  }

  /** Whether the write went through. A conflict is thrown, so that it is retried at once. */
  accepted({ kind, metadata: { name } }: Json, { status, body }: Reply): boolean {
    if (status < 300 || status === 404) return true;
    if (status === 409) throw new Error(body.message);
    this.refusals.push({ kind, name, message: body.message });
    return false;
  }

  async delete(object: Json): Promise<boolean> {
    return isTerminating(object) || this.accepted(object, await this.api.delete(object));
  }

  async resize(owner: Json, replicas: number, more?: Json): Promise<boolean> {
    if (owner.spec.replicas === replicas) return true;
    const spec = { replicas, ...more };
    return this.accepted(owner, await this.api.request('PATCH', owner, { spec }, patchTypes.merge));
  }

  async removeFinalizers(object: Json): Promise<void> {
    await this.api.request('PATCH', object, { metadata: { finalizers: null } }, patchTypes.merge);
  }

  /** Sets conditions of a Machine by type, as `[status, reason]`, or removes them with null. Writes only a change. */
  async setConditions(machine: Json, wanted: Record<string, [string, string] | null>): Promise<void> {
    const isCurrent = ([type, value]: [string, string[] | null]) => {
      const found = conditionOf(machine, type);
      return value ? found?.status === value[0] && found.reason === value[1] : !found;
    };
    if (Object.entries(wanted).every(isCurrent)) return;
    const lastTransitionTime = new Date().toISOString();
    const conditions = [
      ...(machine.status?.conditions ?? []).filter(({ type }: Json) => !(type in wanted)),
      ...Object.entries(wanted).flatMap(([type, value]) =>
        value ? { type, status: value[0], reason: value[1], message: value[1], lastTransitionTime } : [],
      ),
    ];
    const metadata = { resourceVersion: machine.metadata.resourceVersion };
    await this.api.patch(`${await this.api.pathOf(machine)}/status`, { metadata, status: { conditions } });
  }
}
