import type { KubeClient } from './client.js';
import { RecentReads } from './recent-reads.js';

interface GroupList {
  groups: { name: string; versions: { groupVersion: string }[] }[];
}

/** Which optional APIs a cluster serves. One call answers for all groups and all callers, for a moment. */
export class Discovery {
  private readonly lists: RecentReads<GroupList>;

  constructor(private readonly client: KubeClient) {
    this.lists = new RecentReads(client.clock);
  }

  /** The group's preferred `group/version`. Nothing if it is not served. */
  async versionOf(group: string): Promise<string | undefined> {
    return (await this.versionsOf(group))[0];
  }

  /** The preferred one comes first. It may lack some of the group's kinds. */
  async versionsOf(group: string): Promise<string[]> {
    if (group === '') return ['v1'];
    const { groups } = await this.lists.get('', false, () => this.client.call({ method: 'GET', path: '/apis' }));
    return groups.find(({ name }) => name === group)?.versions.map(({ groupVersion }) => groupVersion) ?? [];
  }
}
