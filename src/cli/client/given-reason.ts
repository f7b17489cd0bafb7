import { retryConflicts } from '../../kube/client.js';
import { DRAINS } from '../../kube/resources.js';
import type { Connection } from './connection.js';

/** A delete or a scale-down has no place for a reason. It goes on their Drains, whose changes the audit trail records. */
export class GivenReason {
  private readonly written = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly reason: string | undefined,
  ) {}

  /** Passes over those that do not exist. */
  async putOn(names: readonly string[]): Promise<void> {
    const { client } = this.connection;
    const { reason } = this;
    for (const name of names.filter((each) => reason !== undefined && !this.written.has(each))) {
      await retryConflicts(async () => {
        const drain = await client.get(DRAINS, { name });
        if (drain && drain.spec.reason !== reason) await client.patch(DRAINS, drain, { spec: { reason } });
        if (drain) this.written.add(name);
      });
    }
  }

  warnIfUnused(): void {
    const text = 'Warning: this needed no drain, so the audit trail does not have the --reason.';
    if (this.reason !== undefined && this.written.size === 0) this.connection.terminal.note({ text, style: 'yellow' });
  }
}
