// What `draingate drain` and `draingate cancel` write.
import type { Store } from '../cluster/store.js';

export function sendCommand(store: Store, drain: string, action: 'Start' | 'Cancel', spec = {}) {
  store.patch('person', 'drains', drain, { spec: { ...spec, command: { action, id: String(store.version) } } });
}

export function drainNode(store: Store, node: string, timeouts = {}) {
  const name = `node-${node}`;
  if (store.get('drains', name)) return sendCommand(store, name, 'Start', timeouts);
  store.create('person', 'drains', { metadata: { name }, spec: { target: { kind: 'Node', name: node }, ...timeouts } });
}
