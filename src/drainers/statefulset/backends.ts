import type { Backends } from '../backend.js';
import type { BackendDeps } from './deps.js';
import { HttpBackend } from './http/backend.js';
import { OpenSearchBackend } from './opensearch/backend.js';

export function createBackends(deps: BackendDeps): Backends {
  return {
    opensearch: new OpenSearchBackend(deps),
    http: new HttpBackend(deps),
  };
}
