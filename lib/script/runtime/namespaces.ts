import type { ClusterWideObjects } from '../../cluster/cluster-wide.js';
import { namespaceLock, type ScenarioNamespaces } from '../../cluster/scenario-namespaces.js';
import { isA } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import { labelsFor, namespacesOf } from '../../install/namespaces.js';
import { now } from '../../support/clock.js';
import { messageOf } from '../../support/input-error.js';
import type { Recorder } from '../../kube/recorder/recorder.js';
import type { Recording } from '../../kube/recorder/recording.js';

interface Parts {
  namespaces: ScenarioNamespaces;
  recorder: Pick<Recorder, 'addNamespace' | 'showExisting' | 'onOtherNamespace'>;
  recording: Recording;
  /** Absent on a cluster that other people use. */
  clusterWide?: ClusterWideObjects;
  /** Whether a manifest of a Namespace may set the Pod Security level. */
  maySetPodSecurity: boolean;
}

/** Brings further namespaces into an attempt, where they are recorded, judged and undone like its own. */
export class FurtherNamespaces {
  constructor(private readonly parts: Parts) {}

  /** Call it before these objects are created. A Namespace among them gives its labels. */
  async openFor(objects: readonly KubeObject[], signal: AbortSignal): Promise<void> {
    const { namespaces, clusterWide, maySetPodSecurity } = this.parts;
    const written = namespacesOf(objects).filter((name) => name !== namespaces.own);
    const kept = written.filter((name) => namespaces.nameOf(name) === name);
    await clusterWide?.claim({ creates: kept.map(namespaceLock), uses: [] }, signal);
    await whenAllEnd(
      written.map(async (name) => {
        await namespaces.open(namespaces.nameOf(name), signal);
        await this.#record(namespaces.nameOf(name), name);
      }),
    );
    await whenAllEnd(
      objects.map(async (object) => {
        const labels = isA(object, 'Namespace') ? labelsFor(object, !clusterWide, maySetPodSecurity) : {};
        if (Object.keys(labels).length > 0)
          await namespaces.label(namespaces.nameOf(object.metadata?.name), labels, signal);
      }),
    );
  }

  /** The paths of what the attempt has created in a namespace that it did not create. Nothing, for any other. */
  pathsInBorrowed(name: string): Set<string> | undefined {
    return this.parts.namespaces.borrowed(name)?.paths;
  }

  /** From now on, a namespace in which an operator has pods is the attempt's too, unless other people use the cluster. */
  async followOperators(): Promise<void> {
    const { recorder, recording, clusterWide } = this.parts;
    const onError = (error: unknown) =>
      recording.doubt('gap', now(), `an operator's namespace could not be read: ${messageOf(error)}`);
    const reading: Promise<unknown>[] = [];
    if (clusterWide)
      await recorder.onOtherNamespace(recording, (name) => reading.push(this.#follow(name).catch(onError)));
    await Promise.all(reading);
  }

  /** For a namespace that a step names, and that an operator has made or will make. */
  async follow(written: string): Promise<void> {
    if (this.parts.namespaces.nameOf(written) === written) await this.#follow(written);
  }

  async #follow(name: string): Promise<void> {
    const { namespaces, recording } = this.parts;
    if (recording.timeline.namespaces.has(name)) return;
    if (!namespaces.created.has(name)) namespaces.borrow(name);
    await this.#record(name, name);
  }

  async #record(name: string, written: string): Promise<void> {
    const { namespaces, recorder, recording } = this.parts;
    if (recording.timeline.namespaces.has(name)) return;
    const stays = !!namespaces.borrowed(name);
    recorder.addNamespace(recording, name, { written, stays });
    if (stays) await recorder.showExisting(recording, name);
  }
}

/** The undo must not begin while one of them is still writing. */
async function whenAllEnd(writes: Promise<void>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(writes)) if (outcome.status === 'rejected') throw outcome.reason;
}
