import type { World } from './world.js';

interface Requester {
  user: string;
  plural: string;
  name: string;
  replicas?: number;
  /** It stops asking then. */
  until: number;
}

/** Those who ask for a removal, and ask again when they are denied. */
export class Removers {
  readonly asking = new Set<Requester>();
  private readonly chance;
  private count = 0;

  constructor(private readonly world: World) {
    this.chance = world.chance('removers');
  }

  /** Some ask once, some for a while, and some until they get their way. */
  add(plural: string, name: string, replicas?: number, patience = this.chance.pick([0, 20_000, Infinity, Infinity])) {
    const until = this.world.clock.now() + patience;
    const requester = { user: `remover-${++this.count}`, plural, name, replicas, until };
    this.asking.add(requester);
    void this.keepAsking(requester).then(() => this.asking.delete(requester));
  }

  giveUp() {
    for (const requester of this.asking) requester.until = 0;
  }

  private async keepAsking(requester: Requester) {
    const { clock, management } = this.world;
    const { user, plural, name, replicas } = requester;
    const { store, admission } = plural === 'nodes' ? this.world.clusterOf(name) : management;
    const pace = this.chance.pick([2000, 5000, 10_000]);
    const ask = (via: number) => admission.request(user, plural, name, replicas, via);
    do {
      if (replicas !== undefined && (store.get(plural, name)?.spec.replicas ?? 0) <= replicas) return;
      const via = this.chance.between(0, 1);
      if ((await ask(via)) || (this.chance.odds(0.2) && (await ask(via)))) {
        // An operator takes the next step at once, on the strength of the last.
        if (replicas && replicas > 1 && this.chance.odds(0.4)) this.add(plural, name, replicas - 1, 0);
        return;
      }
      await clock.sleep(this.chance.between(pace / 2, pace));
    } while (clock.now() < requester.until);
  }
}
