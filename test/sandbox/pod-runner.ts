import { paths, patchTypes, type Client, type Json } from './client.js';
import { sleep } from './wait.js';

/** Pod annotations that control the simulated kubelet. They can be changed while the pod lives. */
export const behaviour = {
  /** Milliseconds from binding to Running. */
  startDelay: 'sandbox.test/start-delay',
  /** Milliseconds from deletion to its last phase, cut short by the pod's grace period. */
  stopDelay: 'sandbox.test/stop-delay',
  /** Milliseconds from its last phase to gone, for unmounting. By default 200 for a pod with a claim. */
  unmountDelay: 'sandbox.test/unmount-delay',
  /** "true": Running but not Ready. */
  neverReady: 'sandbox.test/never-ready',
  /** Succeeded, Failed or Pending, instead of Running. */
  phase: 'sandbox.test/phase',
};

/** containerd reports it, with the reason Unknown, for a container that it finds dead. */
const LOST_EXIT_CODE = 255;

/** A real process behind a pod. */
export interface Container {
  /** Its pod's address. By default 127.0.0.1. */
  ip?: string;
  ready: boolean;
  running: boolean;
  exited: Promise<{ code: number | null }>;
  kill(signal: NodeJS.Signals): Promise<unknown>;
}

interface Tracked {
  pod: Json;
  boundAt: number;
  deletedAt?: number;
  stoppedAt?: number;
  /** The status that was last written, so that a test may write its own. */
  reported?: string;
  container?: Container;
  /** It outlives a container. */
  ip?: string;
  exitCode?: number;
  restartAt?: number;
  signalled?: boolean;
  released?: boolean;
  busy?: boolean;
  stale?: boolean;
  timer?: NodeJS.Timeout;
}

/** The kubelet's part in a pod's life: report it Running, and once it is deleted stop it, unmount and remove it. */
export class PodRunner {
  /** Gives a pod a real process; undefined leaves it simulated. */
  launch?: (pod: Json) => Promise<Container | undefined>;
  private readonly nodes = new Set<string>();
  private readonly tracked = new Map<string, Tracked>();
  private stopWatch?: () => void;

  constructor(private readonly api: Client) {}

  async start(): Promise<void> {
    this.stopWatch = await this.api.watch('/api/v1/pods?fieldSelector=spec.nodeName!%3D', (type, pod) => {
      const entry = this.tracked.get(pod.metadata.uid) ?? ({ pod, boundAt: Date.now() } as Tracked);
      entry.pod = pod;
      if (type === 'DELETED') {
        this.tracked.delete(pod.metadata.uid);
        clearTimeout(entry.timer);
        void entry.container?.kill('SIGKILL');
      } else {
        this.tracked.set(pod.metadata.uid, entry);
        void this.sync(entry);
      }
    });
  }

  close(): void {
    this.stopWatch?.();
    this.nodes.clear();
  }

  serve(node: string): void {
    this.nodes.add(node);
    for (const entry of this.on(node)) {
      entry.reported = undefined;
      void this.sync(entry);
    }
  }

  abandon(node: string): void {
    this.nodes.delete(node);
  }

  /** After a reboot a container that is not to be restarted is found dead, and the others start anew. */
  loseContainers(node: string): void {
    for (const entry of this.on(node)) {
      entry.boundAt = Date.now();
      if (entry.pod.spec.restartPolicy === 'Never') entry.exitCode ??= LOST_EXIT_CODE;
      else void entry.container?.kill('SIGKILL');
    }
  }

  async markUnready(node: string): Promise<void> {
    const conditions = [{ type: 'Ready', status: 'False' }];
    await Promise.all(this.on(node).map(({ pod }) => this.report(pod, { conditions })));
  }

  private on(node: string): Tracked[] {
    return [...this.tracked.values()].filter(({ pod }) => pod.spec.nodeName === node);
  }

  private async sync(entry: Tracked): Promise<void> {
    entry.stale = true;
    if (entry.busy) return;
    entry.busy = true;
    while (entry.stale && this.tracked.has(entry.pod.metadata.uid) && this.nodes.has(entry.pod.spec.nodeName)) {
      entry.stale = false;
      try {
        await (entry.pod.metadata.deletionTimestamp ? this.finish(entry) : this.keepRunning(entry));
      } catch {
        // The API server may be restarting.
        entry.stale = true;
        await sleep(250);
      }
    }
    entry.busy = false;
  }

  private syncAt(entry: Tracked, time: number): void {
    clearTimeout(entry.timer);
    entry.timer = setTimeout(() => this.sync(entry), time - Date.now()).unref();
  }

  private async keepRunning(entry: Tracked): Promise<void> {
    const { pod } = entry;
    if (['Succeeded', 'Failed'].includes(pod.status.phase)) return;
    const annotations = pod.metadata.annotations ?? {};
    const startAt = entry.restartAt ?? entry.boundAt + Number(annotations[behaviour.startDelay] ?? 0);
    if (Date.now() < startAt && !entry.restartAt) return this.syncAt(entry, startAt);

    if (this.launch && !entry.container && Date.now() >= startAt) await this.startContainer(entry);
    if (entry.container || entry.restartAt) this.syncAt(entry, Date.now() + 100);

    const exited = entry.exitCode === undefined ? undefined : entry.exitCode === 0 ? 'Succeeded' : 'Failed';
    const phase = exited ?? annotations[behaviour.phase] ?? 'Running';
    const healthy = entry.container?.ready ?? !entry.restartAt;
    const ready = phase === 'Running' && healthy && annotations[behaviour.neverReady] !== 'true';
    if (entry.reported === `${phase} ${ready}`) return;
    await this.report(pod, podStatus(entry, phase, ready, entry.exitCode));
    entry.reported = `${phase} ${ready}`;
  }

  private async startContainer(entry: Tracked): Promise<void> {
    entry.container = await this.launch!(entry.pod);
    entry.ip = entry.container?.ip;
    void entry.container?.exited.then(({ code }) => {
      const { restartPolicy } = entry.pod.spec;
      if (restartPolicy === 'Always' || (restartPolicy === 'OnFailure' && code !== 0)) {
        entry.container = undefined;
        entry.restartAt = Date.now() + 1000;
      } else {
        entry.exitCode = code ?? 137;
      }
      return this.sync(entry);
    });
  }

  private async finish(entry: Tracked): Promise<void> {
    if (entry.released) return;
    const { namespace, name, uid, annotations, deletionGracePeriodSeconds } = entry.pod.metadata;
    entry.deletedAt ??= Date.now();
    const stopDelay = entry.container?.running ? Infinity : Number(annotations?.[behaviour.stopDelay] ?? 0);
    const stopAt = entry.deletedAt + Math.min(stopDelay, deletionGracePeriodSeconds * 1000);
    if (!entry.signalled) void entry.container?.kill('SIGTERM');
    entry.signalled = true;
    if (!entry.stoppedAt) {
      if (Date.now() < stopAt) return this.syncAt(entry, stopAt);
      await entry.container?.kill('SIGKILL');
      const hasFinished = ['Succeeded', 'Failed'].includes(entry.pod.status.phase);
      if (!hasFinished) await this.report(entry.pod, podStatus(entry, 'Succeeded', false));
      entry.stoppedAt = Date.now();
    }

    const hasClaim = entry.pod.spec.volumes?.some((volume: Json) => volume.persistentVolumeClaim);
    const goneAt = entry.stoppedAt + Number(annotations?.[behaviour.unmountDelay] ?? (hasClaim ? 200 : 0));
    if (Date.now() < goneAt) return this.syncAt(entry, goneAt);
    const reply = await this.api.delete(paths.pod(namespace, name), { gracePeriodSeconds: 0, preconditions: { uid } });
    assertSettled(reply.status);
    entry.released = true;
  }

  private async report({ metadata: { namespace, name, uid } }: Json, status: Json): Promise<void> {
    const path = `${paths.pod(namespace, name)}/status`;
    assertSettled((await this.api.request('PATCH', path, { metadata: { uid }, status }, patchTypes.strategic)).status);
  }
}

/** Done, or the pod is gone or replaced. Anything else is tried again. */
function assertSettled(status: number): void {
  if (status >= 300 && ![404, 409, 422].includes(status)) throw new Error(`The API server answered ${status}`);
}

function podStatus(
  { pod, ip = '127.0.0.1' }: Tracked,
  phase: string,
  ready: boolean,
  exitCode = phase === 'Failed' ? 1 : 0,
): Json {
  const now = new Date().toISOString();
  const condition = (type: string, holds: boolean) => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime: now,
  });
  const state = { Pending: { waiting: { reason: 'ContainerCreating' } }, Running: { running: { startedAt: now } } }[
    phase
  ] ?? { terminated: { exitCode, reason: exitCode === LOST_EXIT_CODE ? 'Unknown' : undefined, finishedAt: now } };
  return {
    phase,
    hostIP: '127.0.0.1',
    podIP: ip,
    podIPs: [{ ip }],
    startTime: pod.status.startTime ?? now,
    conditions: [condition('Initialized', true), condition('ContainersReady', ready), condition('Ready', ready)],
    containerStatuses: pod.spec.containers.map(({ name, image }: Json) => ({
      name,
      image,
      imageID: '',
      ready,
      restartCount: 0,
      state,
    })),
  };
}
