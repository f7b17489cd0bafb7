// The cluster managers whose votes make the quorum, and the exclusions that take a leaving one out of them.
import { partition } from 'es-toolkit';
import { z } from 'zod';
import type { Connection } from './connection.js';

export const VOTING_EXCLUSIONS_PATH = '/_cluster/voting_config_exclusions';
/** A pattern that matches no index spares the cluster manager from sending the mappings of all of them. */
const COORDINATION_PATH = '/_cluster/state/metadata/draingate-no-index*?filter_path=metadata.cluster_coordination';
/** What OpenSearch stores in place of the ID of a node that was excluded by name while it was away. */
const ABSENT = '_absent_';
/** The call waits for the vote to have moved, and says so in one of these ways if it has not. The exclusion is stored by then. */
const TIMED_OUT = [429, 500, 504];

const votingExclusion = z.object({ node_id: z.string(), node_name: z.string() });
export type VotingExclusion = z.infer<typeof votingExclusion>;

const coordinationReply = z.object({
  metadata: z.object({
    cluster_coordination: z.object({
      last_committed_config: z.array(z.string()).min(1),
      last_accepted_config: z.array(z.string()),
      voting_config_exclusions: z.array(votingExclusion),
    }),
  }),
});

export interface Voting {
  /** Node IDs. While the configuration changes, both the old and the new one need a majority. */
  voters: string[];
  exclusions: VotingExclusion[];
}

export async function readVoting(connection: Connection): Promise<Voting> {
  const { cluster_coordination: state } = (await connection.call('GET', COORDINATION_PATH, coordinationReply)).metadata;
  return {
    voters: [...state.last_committed_config, ...state.last_accepted_config],
    exclusions: state.voting_config_exclusions,
  };
}

export async function addVotingExclusions(connection: Connection, nodes: readonly VotingExclusion[]): Promise<void> {
  const [byName, byId] = partition(nodes, ({ node_id }) => node_id === ABSENT);
  const lists = { node_ids: byId.map(({ node_id }) => node_id), node_names: byName.map(({ node_name }) => node_name) };
  for (const [parameter, values] of Object.entries(lists)) {
    const query = new URLSearchParams({ [parameter]: values.join(), timeout: '1s' }).toString();
    if (values.length > 0) await connection.send('POST', `${VOTING_EXCLUSIONS_PATH}?${query}`, undefined, TIMED_OUT);
  }
}

/** OpenSearch can only clear the whole list, so the others are added again. */
export async function clearVotingExclusions(connection: Connection, kept: readonly VotingExclusion[]): Promise<void> {
  await connection.send('DELETE', `${VOTING_EXCLUSIONS_PATH}?wait_for_removal=false`);
  await addVotingExclusions(connection, kept);
}
