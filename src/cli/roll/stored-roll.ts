// A roll's progress in the cluster, and the rule that one process at a time runs it.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import pLimit from 'p-limit';
import { isRolled, MAX_ROLL_NODES, type Roll, type RolledNode, rollName, type RollSpec } from '../../api/roll.js';
import { compareText, firstFew } from '../../api/text.js';
import { timestamp } from '../../api/time.js';
import { hasStatus, type KubeClient, retryConflicts } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { ROLLS } from '../../kube/resources.js';
import { type Connection, notInstalled, shellQuote } from '../client/connection.js';
import { nodesWith } from '../client/locate.js';
import { EXIT, Stop } from '../terminal/exit.js';

export const RENEW_MS = 3000;
/** A runner that has not renewed for this long, by the clock of whoever watches it, has died. */
const RUNNER_EXPIRES_MS = 12_000;

function newRunner({ clock }: KubeClient): NonNullable<RollSpec['runner']> {
  return { id: `${hostname()}/${randomUUID().slice(0, 8)}`, renewTime: timestamp(clock.now()) };
}

export function howToResume({ suggest }: Connection, { metadata, spec }: Roll): string {
  const resume = `${suggest(`roll -l ${shellQuote(spec.selector)} --resume`)} -- COMMAND`;
  return `to go on, run ${resume}; to give it up, run kubectl delete roll ${metadata.name}`;
}

/** Each roll is stored before it looks for others, so of two that begin together at least one sees the other. */
async function assertNoOverlap(connection: Connection, own: Roll): Promise<void> {
  const unfinished = ({ spec }: Roll): string[] => spec.nodes.filter((node) => !isRolled(node)).map(({ name }) => name);
  const wanted = new Set(unfinished(own));
  for (const other of (await connection.client.list(ROLLS)).items) {
    const shared = other.metadata.uid === own.metadata.uid ? [] : unfinished(other).filter((name) => wanted.has(name));
    if (shared.length === 0) continue;
    const problem = `the roll of ${other.spec.selector} has yet to finish ${firstFew(shared)}`;
    throw new Stop(EXIT.blocked, `${problem}. If it has stopped: ${howToResume(connection, other)}`);
  }
}

async function untilRunnerHasDied({ client, terminal }: Connection, seen: Roll): Promise<void> {
  const { runner, selector } = seen.spec;
  if (!runner) return;
  terminal.note(`Making sure that ${runner.id} no longer runs this roll.`);
  for (const end = client.clock.monotonic() + RUNNER_EXPIRES_MS; client.clock.monotonic() < end;) {
    await pause(client.clock, 1000, client.signal);
    const current = (await client.get(ROLLS, seen.metadata))?.spec.runner;
    if (current?.renewTime !== runner.renewTime)
      throw new Stop(EXIT.blocked, `${runner.id} is still running the roll of ${selector}: stop it there first`);
  }
}

export class StoredRoll {
  private readonly oneWriteAtATime = pLimit(1);
  private readonly runnerId?: string;

  private constructor(
    /** It outlives a Ctrl-C, after which the progress is still recorded. */
    private readonly client: KubeClient,
    public roll: Roll,
  ) {
    this.client = client.until(new AbortController().signal);
    this.runnerId = roll.spec.runner?.id;
  }

  static async begin(connection: Connection, selector: string, reboot?: boolean): Promise<StoredRoll> {
    const { client } = connection;
    const names = (await nodesWith(connection, selector)).map(({ metadata }) => metadata.name).sort(compareText);
    if (names.length > MAX_ROLL_NODES)
      throw new Error(`${names.length} nodes match, and a roll takes ${MAX_ROLL_NODES} at most: narrow the selector`);
    const metadata = { name: rollName(selector) };
    const nodes = names.map((name): RolledNode => ({ name, step: 'Waiting' }));
    const spec: RollSpec = { selector, reboot, runner: newRunner(client), nodes };
    const roll = await client.create(ROLLS, { metadata, spec }).catch((error: unknown) => {
      if (!hasStatus(error, 409)) notInstalled(error);
      const ways = howToResume(connection, { metadata, spec } as Roll);
      throw new Stop(EXIT.blocked, `an earlier roll of ${selector} has not finished. If it has stopped: ${ways}`);
    });
    const stored = new StoredRoll(client, roll);
    await assertNoOverlap(connection, roll).catch(async (error: unknown) => {
      await stored.delete();
      throw error;
    });
    return stored;
  }

  static async resume(connection: Connection, selector: string, reboot?: boolean): Promise<StoredRoll> {
    const { client } = connection;
    const { items } = await client.list(ROLLS).catch(notInstalled);
    const roll = items.find(({ metadata }) => metadata.name === rollName(selector));
    if (!roll) {
      const others = firstFew(items.map(({ spec }) => spec.selector));
      throw new Error(`no roll of ${selector} is unfinished${others && `; there are rolls of ${others}`}`);
    }
    await assertNoOverlap(connection, roll);
    await untilRunnerHasDied(connection, roll);
    // Forgetting --reboot must not put nodes back in service before they have rebooted.
    const spec = { runner: newRunner(client), reboot: reboot ?? roll.spec.reboot };
    const taken = await client.patch<Roll>(ROLLS, roll, { spec }).catch((error: unknown) => {
      throw hasStatus(error, 409)
        ? new Stop(EXIT.blocked, `somebody else has just resumed the roll of ${selector}`)
        : error;
    });
    return new StoredRoll(client, taken);
  }

  node(name: string): RolledNode {
    return this.roll.spec.nodes.find((node) => node.name === name) as RolledNode;
  }

  record(name: string, change: Partial<RolledNode>): Promise<void> {
    return this.write(({ nodes }) => ({
      nodes: nodes.map((node) => (node.name === name ? { ...node, message: undefined, ...change } : node)),
    }));
  }

  renew(): Promise<void> {
    return this.write(() => ({ runner: { renewTime: timestamp(this.client.clock.now()) } }));
  }

  /** Lets `--resume` take it over without waiting. */
  leave(): Promise<void> {
    return this.write(() => ({ runner: null }));
  }

  delete(): Promise<void> {
    return this.oneWriteAtATime(() => this.client.delete(ROLLS, this.roll));
  }

  /** Throws a Stop once the roll is no longer this process's. No command starts without such a write before it. */
  private write(change: (spec: RollSpec) => object): Promise<void> {
    const attempt = async (): Promise<void> => {
      try {
        this.roll = await this.client.patch(ROLLS, this.roll, { spec: change(this.roll.spec) });
      } catch (error) {
        if (hasStatus(error, 404, 409)) await this.readAgain();
        throw error;
      }
    };
    return this.oneWriteAtATime(() => retryConflicts(attempt));
  }

  private async readAgain(): Promise<void> {
    const live = await this.client.get(ROLLS, this.roll.metadata);
    if (live?.metadata.uid !== this.roll.metadata.uid) throw new LostRoll('somebody has deleted this roll');
    if (live.spec.runner?.id !== this.runnerId) throw new LostRoll('somebody else has resumed this roll');
    this.roll = live;
  }
}

/** The roll is no longer this process's to run. */
export class LostRoll extends Stop {
  constructor(message: string) {
    super(EXIT.blocked, message);
  }
}
