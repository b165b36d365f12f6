import type { ClusterWideObjects } from '../../cluster/cluster-wide.js';
import type { ScenarioNamespaces } from '../../cluster/scenario-namespaces.js';
import { isA, titleOf } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import type { Api } from '../../kube/client/api.js';
import { kindsNamed, type NamedKind } from '../../kube/client/discovery.js';
import { ObjectWatch } from '../../kube/recorder/object-watch.js';
import type { Recorder } from '../../kube/recorder/recorder.js';
import type { Recording } from '../../kube/recorder/recording.js';
import { InputError } from '../../support/input-error.js';

interface Parts {
  api: Api;
  recorder: Pick<Recorder, 'isUnclaimed'>;
  recording: Recording;
  namespaces: ScenarioNamespaces;
  /** Absent on a cluster that other people use. */
  clusterWide?: ClusterWideObjects;
  /** No other scenario runs on the cluster meanwhile. */
  isAlone: boolean;
  /** Fires when the history has ended. */
  ended: AbortSignal;
}

/** The API server has one object under all the versions of its kind. */
const withoutVersion = (path: string) => path.replace(/^(\/apis\/[^/]+)\/[^/]+/, '$1');

/** The refusal of a change to something that is not the scenario's. */
export function outsideScenario(title: string, isOwnNode = false): InputError {
  if (isOwnNode)
    return new InputError(
      `${title} is a real node of an existing cluster, so it is not patched. Give it labels in a pool, or use --simulated-nodes.`,
    );
  return new InputError(
    `${title} is outside the scenario's own namespaces and nodes, so it is not changed on an existing cluster. Use the embedded cluster or kind.`,
  );
}

/** The objects of any kind that an attempt names: it watches them, and sees to it that a change can be taken back. */
export class NamedObjects {
  readonly #kinds = new Map<string, NamedKind>();
  readonly #watches = new Map<string, Promise<ObjectWatch>>();

  constructor(private readonly parts: Parts) {}

  /** Whether other people use the cluster. */
  get isShared(): boolean {
    return !this.parts.clusterWide;
  }

  /** Nothing, if the cluster serves no such kind. Of several, it is the one that has an object of this name. */
  async kindNamed(word: string, name: string): Promise<NamedKind | undefined> {
    const kinds = [this.#kinds.get(`${word}/${name}`) ?? (await kindsNamed(this.parts.api, word))].flat();
    const watches = await Promise.all(kinds.length > 1 ? kinds.map((kind) => this.watches(kind, name)) : []);
    const having = kinds.filter((_, index) => watches[index]?.some(({ live }) => live.length > 0) ?? true);
    if (having.length !== 1 && kinds.length > 1)
      throw new InputError(
        `the cluster has several kinds that are called ${word}. Write ${kinds.map(({ plural, group }) => `${plural}.${group}/${name}`).join(' or ')}.`,
      );
    if (having[0]) this.#kinds.set(`${word}/${name}`, having[0]);
    return having[0];
  }

  /** From now on, the history has the objects of this kind and name. It never has those of another scenario. */
  watches(kind: NamedKind, name: string): Promise<ObjectWatch[]> {
    const { api, recorder, recording, clusterWide, isAlone, ended } = this.parts;
    const { namespaces } = recording.timeline;
    const isShown = (one: string) => namespaces.has(one) || recorder.isUnclaimed(one);
    const start = async (namespace?: string) => {
      const watch = await ObjectWatch.start({ api, recording, kind, name, namespace, isShown }, ended);
      if (isAlone && !isA(kind, 'Pod', 'Node', 'Namespace', 'CustomResourceDefinition'))
        clusterWide?.watched.push(async () => {
          const pairs = (objects: KubeObject[]) =>
            objects.map((object) => [kind.pathOf(name, object.metadata?.namespace), object] as const);
          const outside = (objects: KubeObject[]) => new Map(pairs(objects).filter((pair) => !this.#isOwn(...pair)));
          return { before: outside(watch.before), now: outside((await watch.read()).items) };
        });
      return watch;
    };
    return Promise.all(
      (kind.namespaced && !clusterWide ? namespaces.names : [undefined]).map((namespace) => {
        const key = kind.pathOf(name, namespace);
        const watch = this.#watches.get(key) ?? start(namespace);
        this.#watches.set(key, watch);
        return watch;
      }),
    );
  }

  /** Call it before a patch or a deletion. It throws if that could harm others. `read` gives the object as it is. */
  async beforeChange(path: string, object: KubeObject, read: () => Promise<KubeObject>): Promise<void> {
    const { clusterWide, isAlone } = this.parts;
    if (this.#isOwn(path, object)) return;
    if (!clusterWide) throw outsideScenario(titleOf(object), isA(object, 'Node'));
    if (!isAlone)
      throw new InputError(
        `${titleOf(object)} is not the scenario's own, so a change to it would affect the scenarios that run beside this one. Declare needs: { alone: true }.`,
      );
    if (!clusterWide.changed.has(path)) clusterWide.changed.set(path, await read());
  }

  /** Whether it goes with the scenario. */
  #isOwn(path: string, object: KubeObject): boolean {
    const { namespaces, clusterWide, recording } = this.parts;
    const { name = '', namespace } = object.metadata ?? {};
    const isTemporary = (one: string) => one === namespaces.own || namespaces.created.has(one);
    if (isA(object, 'Node')) return !!recording.timeline.nodes.get(name)?.simulated;
    if (isA(object, 'Namespace')) return !!clusterWide && isTemporary(name);
    if (namespace !== undefined && isTemporary(namespace)) return true;
    const created = namespace === undefined ? clusterWide?.paths : namespaces.borrowed(namespace)?.paths;
    return [...(created ?? [])].map(withoutVersion).includes(withoutVersion(path));
  }
}
