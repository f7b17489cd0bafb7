import pLimit from 'p-limit';
import { isReady, paths, type Client, type Json } from '../sandbox/index.js';

/**
 * The least that any drainer must do: cordon, evict through five slots, wait for the pods to go. A refused pod is
 * tried again when the budget has room. It keeps no record, issues no proof and survives no error.
 */
export async function lowerBoundDrain(api: Client, node: string, namespace: string): Promise<void> {
  await api.patch(paths.node(node), { spec: { unschedulable: true } });
  const present = new Set<string>();
  const due: string[] = [];
  const refused: string[] = [];
  let [inFlight, room] = [0, 0];
  let budgets: Promise<() => void> | undefined;
  let finish = () => {};

  const onBudget = (_type: string, budget: Json) => {
    room = budget.status.disruptionsAllowed;
    turn();
  };
  const evict = async (name: string) => {
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
    const { status } = await api.request('POST', `${paths.pod(namespace, name)}/eviction`, eviction);
    inFlight--;
    if (status === 429) {
      refused.push(name);
      budgets ??= api.watch(`/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`, onBudget);
    }
    turn();
  };
  const turn = () => {
    for (; room > 0 && refused.length > 0; room--) due.push(refused.shift()!);
    for (; inFlight < 5 && due.length > 0; inFlight++) void evict(due.shift()!);
  };

  const finished = new Promise<void>((resolve) => (finish = resolve));
  const stop = await api.watch(`/api/v1/pods?fieldSelector=spec.nodeName=${node}`, (type, { metadata }) => {
    if (type === 'ADDED') due.push(metadata.name);
    if (type !== 'DELETED') present.add(metadata.name);
    else if (present.delete(metadata.name) && present.size === 0) finish();
  });
  turn();
  await finished;
  stop();
  (await budgets)?.();
}

/** The least that surging takes: release every pod, evict each when its replacement is Ready, wait for them to go. */
export async function lowerBoundSurge(api: Client, node: string, namespace: string): Promise<void> {
  await api.patch(paths.node(node), { spec: { unschedulable: true } });
  const [writes, slots] = [pLimit(32), pLimit(5)];
  /** By application, the name of its old pod. */
  const waiting = new Map<string, string>();
  const present = new Set<string>();
  let finish = () => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const stop = await api.watch(paths.pod(namespace), (type, pod) => {
    const { name, labels } = pod.metadata;
    const old = waiting.get(labels.app);
    if (type === 'ADDED' && pod.spec.nodeName === node) {
      present.add(name);
      waiting.set(labels.app, name);
      void writes(() => api.patch(paths.pod(namespace, name), { metadata: { labels: { 'pod-template-hash': null } } }));
    } else if (type === 'DELETED') {
      if (present.delete(name) && present.size === 0) finish();
    } else if (old && pod.spec.nodeName !== node && isReady(pod)) {
      waiting.delete(labels.app);
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: old, namespace } };
      void slots(() => api.request('POST', `${paths.pod(namespace, old)}/eviction`, eviction));
    }
  });
  await finished;
  stop();
}
