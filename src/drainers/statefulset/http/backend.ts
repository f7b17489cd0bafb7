import { isDeepStrictEqual } from 'node:util';
import { blocked, BlockedError, type Blocker } from '../../../api/blocker.js';
import { isTerminating } from '../../../api/object.js';
import { plain } from '../../../api/text.js';
import { pause } from '../../../kube/clock.js';
import { isWanted, type Member, ordinalsOf, subjectOf } from '../../../kube/members.js';
import { isReady } from '../../../kube/pods.js';
import type { Backend, Departure, MemberTask, RecordedDeparture } from '../../backend.js';
import type { Progress } from '../../drainer.js';
import type { BackendDeps } from '../deps.js';
import { leavingWith, readPeers } from '../peers.js';
import { fields } from './fields.js';
import { type DrainReport, MemberApi, type StartRequest } from './member-api.js';

const POLL_MS = 1000;
const MAX_QUOTED_LENGTH = 400;

function progressOf(member: Member, { state, remaining, unit, message, irreversible }: DrainReport): Progress {
  const amount = typeof remaining === 'number' ? `${remaining}${unit ? ` ${plain(unit, 32)}` : ''} left` : state;
  const says = message ? `It says: ${plain(message, MAX_QUOTED_LENGTH)}` : undefined;
  const subject = subjectOf(member);
  const blockers = {
    drained: [],
    draining: [blocked(subject, 'DataRemaining', says ?? 'It is still draining. Wait for it.')],
    blocked: [blocked(subject, 'MemberBlocked', says ?? 'It cannot drain, and gives no reason. Read its log.')],
    idle: [blocked(subject, 'NotStarted', says ?? 'It has not begun to drain. draingate asks it again.')],
  }[state];
  return { message: irreversible ? `${amount}, and it cannot be undone` : amount, blockers };
}

/** Has each member drain itself, through an HTTP endpoint on its pod. */
export class HttpBackend implements Backend<'http'> {
  static readonly fields = fields;

  constructor(private readonly deps: BackendDeps) {}

  /** Nothing has told these members who leaves with them, so their word would prove nothing. */
  undrained(members: readonly Member[]): Promise<Member[]> {
    return Promise.resolve([...members]);
  }

  async drain(task: MemberTask<'http'>): Promise<void> {
    const client = this.deps.client.until(task.signal);
    let sent: { podUid?: string; request: StartRequest } | undefined;
    for (;;) {
      task.signal.throwIfAborted();
      const { member, endpoint, state, isEviction } = await task.read();
      const { metadata, status } = task.drain();
      const id = `${metadata.uid}-${status?.attempt ?? 1}`;
      // A member that never answers may still be removed at the deadline, and the survivors must then hear of it.
      await task.record({ ...state, endpoint, id });

      const api = new MemberApi(this.deps, member, endpoint, task.signal);
      const leaving = leavingWith(member, await readPeers(client, member), task.siblings());
      const request = { id, member: member.name, leaving, deadline: status?.deadline, eviction: isEviction };
      const asked = { podUid: member.pod?.metadata.uid, request };
      const record = { ...state, endpoint, id, podUid: asked.podUid, eviction: isEviction || undefined };
      // This read comes first, so that an endpoint that speaks another protocol is sent nothing that needs an undo.
      let report = await api.report();
      if (!isDeepStrictEqual(asked, sent) || report.state === 'idle' || report.state === 'blocked') {
        await task.record(record);
        await api.start(request);
        sent = asked;
        report = await api.report();
      }
      if (report.irreversible) await task.record({ ...record, irreversible: true });
      if (report.state === 'drained') return;
      task.report(progressOf(member, report));
      await pause(client.clock, POLL_MS, task.signal);
    }
  }

  async completionBlockers({ member, endpoint, state, isEviction, isStopping }: Departure<'http'>): Promise<Blocker[]> {
    if (isStopping) return [];
    const notAsked = (why: string): Blocker[] => [
      blocked(subjectOf(member), 'NotStarted', `${why} draingate asks it to drain.`),
    ];
    if (!state?.podUid || state.podUid !== member.pod?.metadata.uid)
      return notAsked('Its present pod has not been asked.');
    if (state.eviction && !isEviction) return notAsked('It was drained for an eviction, and has not left its cluster.');
    return progressOf(member, await new MemberApi(this.deps, member, endpoint).report()).blockers;
  }

  /** It answers now. No read can show that it would drain faster, or accept what it refused. */
  async blockersCleared({ member, endpoint }: Departure<'http'>, blockers: readonly Blocker[]): Promise<boolean> {
    const { state } = await new MemberApi(this.deps, member, endpoint).report();
    return state === 'drained' || blockers.some(({ reason }) => reason === 'Unreachable' || reason === 'BadReply');
  }

  /** A pod that has replaced the one that was asked may have found the request on its volume. */
  async undo({ member, endpoint, state }: RecordedDeparture<'http'>): Promise<string | undefined> {
    if (!state.podUid || (await new MemberApi(this.deps, member, endpoint).undo())) return undefined;
    return `${member.name} says that its drain cannot be undone. Remove the member, or put it back in service by hand.`;
  }

  async cleanUp({ member, endpoint, state }: RecordedDeparture<'http'>): Promise<void> {
    const { set } = member;
    const hasSurvivors = set !== undefined && !isTerminating(set) && ordinalsOf(set).end > ordinalsOf(set).start;
    if (!endpoint.removedPath || !hasSurvivors) return;
    const peers = await readPeers(this.deps.client, member);
    const survivors = peers.filter((peer) => isWanted(peer) && !isTerminating(peer.pod));
    const message = 'No other pod of its StatefulSet is running, to be told that it has gone.';
    let failure: unknown = new BlockedError(blocked(subjectOf(member), 'Unreachable', message));
    for (const survivor of survivors.toSorted((a, b) => Number(isReady(b.pod)) - Number(isReady(a.pod)))) {
      try {
        const removal = { id: state.id, member: member.name };
        return await new MemberApi(this.deps, survivor, endpoint).tellOfRemoval(endpoint.removedPath, removal);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  manualSteps({ member, endpoint, state }: RecordedDeparture<'http'>, isRemoved: boolean): string {
    const { port, path, removedPath } = endpoint;
    const body = JSON.stringify({ id: state.id, member: member.name });
    return isRemoved
      ? `To tell a survivor by hand, run in its pod: curl localhost:${port}${removedPath} --json '${body}'`
      : `To undo it by hand, run in pod ${member.name}: curl -X DELETE localhost:${port}${path}`;
  }
}
