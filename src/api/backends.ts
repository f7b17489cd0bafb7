// Each backend brings two fields: its `endpoint`, which the policy sets, and the `state` that it records on a member's Drain.
import { z } from 'zod';
import { objectName } from './fields.js';

/** Their schemas, by the backend's name. A backend adds its entry in the fields.ts of its folder. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface BackendFields {}

export type BackendName = keyof BackendFields;
export type Endpoints = { [Name in BackendName]: z.infer<BackendFields[Name]['endpoint']> };
export type States = { [Name in BackendName]: z.infer<BackendFields[Name]['state']> };

const secretName = objectName.describe("The Secret's name, in the StatefulSet's namespace.");
export const secretRef = z.object({ name: secretName });
export const caSecretRef = secretRef.extend({
  key: z.string().max(253).optional().describe('The key. Default: ca.crt.'),
});
export const port = z.int().min(1).max(65_535);

/** Such a member keeps its data until it stops. It then hands it over and leaves its cluster, whatever stopped it. */
export function onlyPrepares(guard: Partial<Endpoints> | undefined): boolean {
  return guard?.http?.protocol === 'PrepareShutdown';
}
