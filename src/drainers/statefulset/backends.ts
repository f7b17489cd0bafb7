import { mapValues } from 'es-toolkit';
import type { BackendFields, BackendName } from '../../api/backends.js';
import type { Backend, Backends } from '../backend.js';
import type { BackendDeps } from './deps.js';
import { HttpBackend } from './http/backend.js';
import { OpenSearchBackend } from './opensearch/backend.js';
import { ValkeyBackend } from './valkey/backend.js';

interface BackendClass<Name extends BackendName> {
  readonly fields: BackendFields[Name];
  new (deps: BackendDeps): Backend<Name>;
}

/** The one place where a backend is registered. */
const CLASSES: { [Name in BackendName]: BackendClass<Name> } = {
  opensearch: OpenSearchBackend,
  valkey: ValkeyBackend,
  http: HttpBackend,
};

export const BACKEND_NAMES = Object.keys(CLASSES) as BackendName[];
export const BACKEND_FIELDS = mapValues(CLASSES, ({ fields }) => fields) as BackendFields;

export function createBackends(deps: BackendDeps): Backends {
  return mapValues(CLASSES, (Class) => new Class(deps)) as Backends;
}
