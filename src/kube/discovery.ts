import { hasStatus, type KubeClient } from './client.js';
import { RecentReads } from './recent-reads.js';

interface GroupList {
  groups: { name: string; preferredVersion: { groupVersion: string } }[];
}

/** Which optional APIs a cluster serves. One call answers for all groups and all callers, for a moment. */
export class Discovery {
  private readonly lists: RecentReads<GroupList | undefined>;

  constructor(private readonly client: KubeClient) {
    this.lists = new RecentReads(client.clock);
  }

  /** The group's preferred `group/version`. Nothing if it is not served. */
  async versionOf(group: string): Promise<string | undefined> {
    const list = await this.lists.get('', false, () => this.read());
    return list?.groups.find(({ name }) => name === group)?.preferredVersion.groupVersion;
  }

  private read(): Promise<GroupList | undefined> {
    return this.client.call<GroupList>({ method: 'GET', path: '/apis' }).catch((error: unknown) => {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    });
  }
}
