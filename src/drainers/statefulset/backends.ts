import type { Backends } from '../backend.js';
import type { BackendDeps } from './deps.js';
import { HttpBackend } from './http/backend.js';
import { OpenSearchBackend } from './opensearch/backend.js';
import { ValkeyBackend } from './valkey/backend.js';

export function createBackends(deps: BackendDeps): Backends {
  return {
    opensearch: new OpenSearchBackend(deps),
    valkey: new ValkeyBackend(deps),
    http: new HttpBackend(deps),
  };
}
