import type { V1ObjectMeta } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import type { Labels } from '../../model/kubernetes/selector.js';
import { now, sleep } from '../../support/clock.js';
import { ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { toleratesFence } from '../marks.js';
import { NAMESPACES, type Pod, podsPath } from '../objects.js';
import { type Namespace, removePod } from './namespaces.js';

const AT_ONCE = 16;
const REMOVAL_MS = 60_000;
const LOOK_MS = 100;

interface Listed {
  metadata: V1ObjectMeta & { name: string; uid: string };
}

/** A namespace that a scenario found, such as kube-system. Only what the scenario added to it is undone. */
export class BorrowedNamespace {
  /** The objects that the scenario created here. */
  readonly paths = new Set<string>();
  /** What each label was that the scenario set. */
  readonly #formerLabels: Record<string, string | null> = {};
  #labels: Labels = {};
  /** The UIDs of the claims that it had. A StatefulSet's claims have no owner, so only this tells them. */
  #formerClaims?: Set<string>;

  constructor(
    private readonly api: Api,
    readonly name: string,
    private readonly isBackground: (object: object) => boolean,
  ) {}

  /** Call it before the scenario creates anything here. */
  async begin(labels: Labels, signal: AbortSignal): Promise<void> {
    const [namespace, claims] = await Promise.all([
      this.api.get<Namespace>(this.#path, { signal }),
      this.#list(this.#claims),
    ]);
    this.#labels = namespace.metadata.labels ?? {};
    this.#formerClaims = new Set(claims.map(({ uid }) => uid));
    await this.label(labels, signal);
  }

  async label(labels: Labels, signal: AbortSignal): Promise<void> {
    for (const key of Object.keys(labels)) this.#formerLabels[key] = this.#labels[key] ?? null;
    await this.api.patch(this.#path, { metadata: { labels } }, { signal });
  }

  /** Resolves when the next scenario can create the same objects again. */
  async giveBack(nodesReleased: Promise<unknown>): Promise<void> {
    const { api } = this;
    const inTurn = pLimit(AT_ONCE);
    const [left, owners] = [new Set(this.paths), new Set<string>()];
    const remove = async (path: string) => {
      const { metadata } = (await api.get<Listed>(path, { untimed: true }).catch(ignoring(404))) ?? {};
      if (!metadata) return void left.delete(path);
      owners.add(metadata.uid);
      if (!metadata.deletionTimestamp) await api.delete(path, { propagationPolicy: 'Background' }, { untimed: true });
      else await api.patch(path, { metadata: { finalizers: null } }).catch(ignoring(404));
    };
    for (const deadline = now() + REMOVAL_MS; ;) {
      await Promise.all([...left].map((path) => inTurn(remove, path)));
      for (const path of await this.#madeBy(owners)) left.add(path);
      const pods = await this.#removePods(({ spec }) => toleratesFence(spec));
      if (left.size + pods === 0) break;
      if (now() > deadline)
        throw new Error(
          `${[...left][0] ?? `A pod in ${this.name}`} is still there ${REMOVAL_MS / 1000} s after its deletion.`,
        );
      await sleep(LOOK_MS);
    }
    if (Object.keys(this.#formerLabels).length > 0)
      await api.patch(this.#path, { metadata: { labels: this.#formerLabels } }).catch(ignoring(404));
    await nodesReleased;
    // An operator's pods were on the scenario's nodes. It makes them again for the next scenario.
    await this.#removePods((pod) => !this.isBackground(pod));
  }

  get #path(): string {
    return `${NAMESPACES}/${this.name}`;
  }

  get #claims(): string {
    return `${this.#path}/persistentvolumeclaims`;
  }

  /** The garbage collector would take its time over a ReplicaSet or a Job, which makes new pods meanwhile. */
  async #madeBy(owners: ReadonlySet<string>): Promise<string[]> {
    if (owners.size === 0) return [];
    const isOwned = ({ ownerReferences = [] }: Listed['metadata']) =>
      ownerReferences.some(({ uid }) => owners.has(uid));
    const pathsIn = async (collection: string, isMade: (metadata: Listed['metadata']) => boolean) =>
      (await this.#list(collection)).filter(isMade).map(({ name }) => `${collection}/${name}`);
    const found = await Promise.all([
      pathsIn(`/apis/apps/v1/namespaces/${this.name}/replicasets`, isOwned),
      pathsIn(`/apis/apps/v1/namespaces/${this.name}/controllerrevisions`, isOwned),
      pathsIn(`/apis/batch/v1/namespaces/${this.name}/jobs`, isOwned),
      pathsIn(this.#claims, ({ uid }) => this.#formerClaims?.has(uid) === false),
    ]);
    return found.flat();
  }

  async #list(collection: string): Promise<Listed['metadata'][]> {
    return (await this.api.list<Listed>(collection)).items.map(({ metadata }) => metadata);
  }

  /** Answers with how many there were. */
  async #removePods(isMeant: (pod: Pod) => boolean): Promise<number> {
    const pods = (await this.api.list<Pod>(podsPath(this.name))).items.filter(isMeant);
    await Promise.all(pods.map((pod) => removePod(this.api, pod)));
    return pods.length;
  }
}
