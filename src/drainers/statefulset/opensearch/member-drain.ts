import pTimeout from 'p-timeout';
import { BlockedError, type Blocker } from '../../../api/blocker.js';
import { type Drain, isActive } from '../../../api/drain.js';
import { pause } from '../../../kube/clock.js';
import type { Member } from '../../../kube/members.js';
import type { MemberTask } from '../../backend.js';
import type { BackendDeps } from '../deps.js';
import { withLostClusterRemedy } from '../lost-cluster.js';
import { allocationBlockers, nodeIdOf, nodeOf, votingBlockers } from './condition.js';
import type { Address } from './connection.js';
import { isExcluded, scopesLacking } from './exclusion-list.js';
import type { Exclusions } from './exclusions.js';
import type { Exclusion } from './fields.js';
import type { Poller } from './poller.js';
import { ProgressReporter } from './progress.js';
import type { View } from './view.js';

const SIBLING_POLL_MS = 250;
/** Siblings start together. One that does not, because a person started only this drain, is not waited for long. */
const SIBLING_WAIT_MS = 10_000;

interface MemberDrainDeps extends BackendDeps {
  poller: Poller;
  exclusions: Exclusions;
  lift: (namespace: string, exclusion: Exclusion) => Promise<void>;
}

/** One task: keeps a member excluded until it holds no shard, and then until it has no vote. */
export class MemberDrain {
  private readonly name: string;
  private recorded: Exclusion | undefined;

  constructor(
    private readonly deps: MemberDrainDeps,
    private readonly task: MemberTask<'opensearch'>,
  ) {
    this.name = task.drain().metadata.name;
    this.recorded = task.drain().status?.backend?.opensearch;
  }

  run(): Promise<void> {
    return this.empty().finally(() => this.deps.exclusions.unregister(this.name, this.task.signal));
  }

  private async empty(): Promise<void> {
    const { client, polls, poller, exclusions } = this.deps;
    const { task } = this;
    const { clock } = client;
    const reporter = new ProgressReporter(clock);
    const awaitsSiblingsUntil = clock.monotonic() + SIBLING_WAIT_MS;
    let afterPoll = polls.last;
    let justWrote = false;
    for (;;) {
      task.signal.throwIfAborted();
      const { member, endpoint, isEviction } = await task.read();
      const address = { namespace: member.namespace, endpoint };
      const view = await this.unlessAborted(poller.view(address, afterPoll)).catch((error: unknown) => {
        throw error instanceof BlockedError ? new BlockedError(withLostClusterRemedy(error.blocker, member)) : error;
      });

      const nodeId = nodeIdOf(view, member, this.recorded);
      let waitMs = poller.pollMs;
      if (nodeId !== undefined) await this.record(view, address, nodeId);
      if (nodeId !== undefined && scopesLacking(view.lists, nodeId).length > 0 && !justWrote) {
        if (
          clock.monotonic() < awaitsSiblingsUntil &&
          task.siblings().some((sibling) => this.isAwaited(view, sibling))
        ) {
          waitMs = SIBLING_POLL_MS;
        } else {
          await exclusions.apply(view);
          justWrote = true;
          afterPoll = polls.last;
          continue;
        }
      }
      justWrote = false;

      const blockers = allocationBlockers(view, member, this.recorded).map((each) =>
        withLostClusterRemedy(each, member),
      );
      if (blockers.length === 0 && !isEviction) blockers.push(...(await this.removeVote(view, member)));
      if (blockers.length === 0) return;
      task.report(await this.unlessAborted(reporter.describe(view, member, blockers)));
      // Any poll from here on will do, so the victims of one cluster share theirs.
      afterPoll = polls.last;
      await pause(clock, waitMs, task.signal);
    }
  }

  /** Others may share the read, so it goes on; but a silent cluster must not hold this task past its deadline. */
  private unlessAborted<T>(read: Promise<T>): Promise<T> {
    return pTimeout(read, { milliseconds: Infinity, signal: this.task.signal });
  }

  /** Puts on the Drain every scope that is about to get the ID, and only then lets it be written. */
  private async record(view: View, { namespace, endpoint }: Address, nodeId: string): Promise<void> {
    const { exclusions } = this.deps;
    const earlier = this.recorded;
    if (earlier && earlier.nodeId !== nodeId) {
      // The member came back on a new volume, and the record of its old ID is about to be overwritten.
      exclusions.unregister(this.name, this.task.signal);
      await this.deps.lift(namespace, earlier);
    }
    const ours = earlier?.nodeId === nodeId ? earlier : undefined;
    const exclusion = {
      ...ours,
      nodeId,
      scopes: [...new Set([...(ours?.scopes ?? []), ...scopesLacking(view.lists, nodeId)])],
      endpoint,
    };
    await this.task.record(exclusion);
    this.recorded = exclusion;
    exclusions.register(this.name, view, exclusion, this.task.signal);
  }

  /** It comes last, since a cluster with fewer voters can bear fewer failures. Returns the blockers as they were before. */
  private async removeVote(view: View, member: Member): Promise<Blocker[]> {
    const blockers = await this.unlessAborted(votingBlockers(view, member));
    const node = nodeOf(view, member.name);
    if (blockers.length === 0 || !node || !this.recorded) return blockers;
    if ((await view.voting()).exclusions.some(({ node_id }) => node_id === node.id)) return blockers;
    this.recorded = { ...this.recorded, voting: true };
    await this.task.record(this.recorded);
    this.task.signal.throwIfAborted();
    await this.deps.exclusions.removeVote(view, node);
    return blockers;
  }

  /** Excluding one victim before another would send shards to the other, and move them twice. */
  private isAwaited(view: View, sibling: Drain): boolean {
    const node = nodeOf(view, sibling.spec.target.name);
    if (!node || isExcluded(view.lists, node.id) || this.deps.exclusions.isRegistered(sibling.metadata.name))
      return false;
    return isActive(sibling) || sibling.status?.phase === undefined;
  }
}
