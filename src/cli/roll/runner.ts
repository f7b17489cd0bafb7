// The local half of a roll: it runs the command for each node that the server has made ready, and reports the result.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import {
  type CommandResult,
  resultKey,
  type Roll,
  type RolledNode,
  RUNNER_RENEW_MS,
  type RollSpec,
} from '../../api/roll.js';
import { timestamp } from '../../api/time.js';
import { batched } from '../../kube/batch.js';
import { hasStatus, isTransient, type KubeClient, pathOf } from '../../kube/client.js';
import { childOf, every, pause } from '../../kube/clock.js';
import { isCordoned } from '../../kube/nodes.js';
import { NODES, ROLLS } from '../../kube/resources.js';
import { writeIntervalMs } from '../../roll/progress.js';
import type { Connection } from '../client/connection.js';
import { runCommand } from './node-command.js';

const RETRY_MS = 1000;
const NOT_STARTED = 'was not started, since somebody had uncordoned or deleted the node';

export function newRunner({ clock }: KubeClient): NonNullable<RollSpec['runner']> {
  return { id: `${hostname()}/${randomUUID().slice(0, 8)}`, renewTime: timestamp(clock.now()) };
}

export class Runner {
  readonly id?: string;
  /** By result key: every command that this process has taken on. */
  private readonly taken = new Set<string>();
  private readonly running = new Set<Promise<unknown>>();
  /** By result key: what the Roll does not have yet. */
  private readonly unreported = new Map<string, CommandResult>();
  private readonly life: AbortController;
  private readonly client: KubeClient;
  /** It outlives a Ctrl-C, after which results are still reported. */
  private readonly writer: KubeClient;
  private readonly report: (change?: undefined) => Promise<Roll>;
  private readonly renewing = new AbortController();
  private isFinishing = false;
  private failure?: Error;

  constructor(
    private readonly connection: Connection,
    private roll: Roll,
    private readonly command: readonly string[],
  ) {
    this.id = roll.spec.runner?.id;
    this.life = childOf(connection.client.signal);
    this.client = connection.client.until(this.life.signal);
    this.writer = connection.client.until(new AbortController().signal);
    // Each command has a process group of its own, which a terminal that closes does not reach.
    process.once('SIGHUP', () => process.emit('SIGTERM'));
    setMaxListeners(0, process);
    this.report = batched(
      this.writer,
      () => this.write(),
      () => writeIntervalMs(this.roll.spec),
    );
    void every(this.client.clock, RUNNER_RENEW_MS, this.renewing.signal, () => this.report().catch(() => {}));
  }

  get isIdle(): boolean {
    return this.running.size === 0;
  }

  /** Starts the commands that the server has newly asked for. Throws what has kept an earlier one from being reported. */
  serve(roll: Roll): void {
    if (this.failure) throw this.failure;
    this.roll = roll;
    for (const node of this.isFinishing ? [] : this.askedFor(roll)) {
      if (this.taken.has(resultKey(node))) continue;
      this.taken.add(resultKey(node));
      const run: Promise<unknown> = this.runFor(node)
        .catch((error: Error) => (this.failure ??= error))
        .finally(() => this.running.delete(run));
      this.running.add(run);
    }
  }

  /** Starts no further command, and tells the server to drain no further node. */
  finish(): void {
    if (!this.isFinishing) this.report().catch(() => {});
    this.isFinishing = true;
  }

  /** Ends the commands that still run. Taking its name off the Roll lets `--resume` take over without waiting. */
  async leave(): Promise<Roll | undefined> {
    const { writer, roll } = this;
    this.life.abort();
    await Promise.all(this.running);
    this.renewing.abort();
    await this.report().catch(() => {});
    const patchFor = ({ spec }: Roll): false | { spec: object } =>
      spec.runner?.id === this.id && { spec: { runner: null } };
    return writer.update(ROLLS, roll.metadata, patchFor).catch(() => undefined);
  }

  private askedFor({ status }: Roll): RolledNode[] {
    return status?.nodes?.filter(({ step, runner }) => step === 'Running' && runner === this.id) ?? [];
  }

  /** This process may have been asleep since the server asked, so no command starts without a write and a read before it. */
  private async runFor(node: RolledNode): Promise<void> {
    const { client, connection } = this;
    const key = resultKey(node);
    const live = await this.persistently(this.report);
    if (live.spec.runner?.id !== this.id || !this.askedFor(live).some((each) => resultKey(each) === key)) return;
    const found = await this.persistently(() => client.get(NODES, { name: node.name }));
    const failure =
      found && isCordoned(found) ? await runCommand({ ...connection, client }, this.command, node.name) : NOT_STARTED;
    this.unreported.set(key, { failure });
    await this.persistently(this.report);
  }

  /** The command may be what restarts the control plane. */
  private async persistently<T>(call: () => Promise<T>): Promise<T> {
    const { clock, signal } = this.client;
    for (; ; await pause(clock, RETRY_MS, signal)) {
      signal.throwIfAborted();
      try {
        return await call();
      } catch (error) {
        if (!isTransient(error) && !hasStatus(error, 404, 409, 422)) throw error;
      }
    }
  }

  /**
   * It names no resource version, so that the server's many writes cannot starve it. From a process that has been
   * replaced it does no harm: it leaves the runner's id alone, and each result is of a run that is over.
   */
  private async write(): Promise<Roll> {
    const { writer } = this;
    const { clock } = writer;
    const { metadata, spec, status } = this.roll;
    const awaited = new Set(status?.nodes?.filter(({ runner }) => runner).map(resultKey));
    const taken = Object.keys(spec.results ?? {}).filter((key) => !awaited.has(key));
    const sent = [...this.unreported];
    const results = Object.fromEntries<CommandResult | null>([...taken.map((key) => [key, null] as const), ...sent]);
    const runner = { renewTime: timestamp(clock.now()), finishing: this.isFinishing || undefined };
    const body = { metadata: { uid: metadata.uid }, spec: { runner, results } };
    const written = await writer.call<Roll>({ method: 'PATCH', path: pathOf(ROLLS, metadata), body });
    for (const [key] of sent) this.unreported.delete(key);
    return written;
  }
}
