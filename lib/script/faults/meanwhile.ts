import type { V1APIGroup } from '@kubernetes/client-node';
import { ignoring } from '../../kube/client/api-error.js';
import { findKind } from '../../kube/client/discovery.js';
import {
  isBare,
  type Place,
  podsToReplace,
  quietNodeFor,
  type Trigger,
  triggersAt,
} from '../../model/faults/changes.js';
import type { Change } from '../../model/faults/single-fault.js';
import type { PodLife } from '../../model/history/lives.js';
import type { ObjectEntry } from '../../model/history/object-entries.js';
import { formatTaint } from '../../model/kubernetes/taint.js';
import { InputError } from '../../support/input-error.js';
import { convergeMs } from '../runtime/conclude.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import type { Devices } from '../verbs/devices/devices.js';
import type { TestNode } from '../verbs/node.js';
import { TestPod } from '../verbs/pod.js';

/** It keeps no pod away, so only its loss shows. */
const OTHERS_TAINT = 'evictest/other:PreferNoSchedule';

/** Makes the change that a fault's name asks for, through the verbs that a script has. */
export class Meanwhile {
  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly nodes: readonly TestNode[],
    private readonly devices: Devices,
  ) {}

  /** Throws an `InputError` if there is nothing to change. `place` is where the fault fired. */
  async make(change: Change, place: Place): Promise<void> {
    const { timeline } = this.runtime;
    if (change === 'taint') {
      await this.#node(place.name).taint(OTHERS_TAINT);
      return;
    }
    if (change === 'undo') {
      const triggers = triggersAt(timeline, Infinity);
      if (triggers.length === 0)
        throw new InputError('no taint, cordon or failure stood, and the last step had not created a custom resource');
      for (const trigger of triggers) await this.#undo(trigger);
      return;
    }
    const pods = podsToReplace(timeline, place).filter((pod) => change === 'replace' || isBare(pod));
    if (pods.length === 0)
      throw new InputError(`it met no bare pod${change === 'replace' ? ', and no pod of a StatefulSet' : ''}`);
    await Promise.all(pods.map((pod) => (isBare(pod) ? this.#recreate(pod, change) : this.#awaitSuccessor(pod))));
  }

  #node(name?: string): TestNode {
    const node = this.nodes.find((one) => one.name === name);
    if (!node) throw new InputError('the scenario has no node for that');
    return node;
  }

  async #undo(trigger: Trigger): Promise<unknown> {
    switch (trigger.kind) {
      case 'taint': {
        // The program may have removed it already.
        const [node, taint] = [this.#node(trigger.node), formatTaint(trigger.taint)];
        return node.taints.includes(taint) ? node.untaint(taint) : undefined;
      }
      case 'device-taint': {
        const device = this.devices.all.find(({ node, name }) => node === trigger.pool && name === trigger.device);
        return device?.untaint(formatTaint(trigger.taint));
      }
      case 'cordon':
        return this.#node(trigger.node).uncordon();
      case 'failure':
        return this.#node(trigger.node).recover();
      case 'resource':
        return this.#delete(trigger.object);
    }
  }

  async #delete({ group, kind, name, namespace }: ObjectEntry): Promise<void> {
    const { runtime } = this;
    const { api, writing } = runtime;
    const { preferredVersion } = await api.get<V1APIGroup>(`/apis/${group}`, writing);
    const served = await findKind(api, { apiVersion: preferredVersion?.groupVersion ?? '', kind });
    if (!served) throw new InputError(`the cluster does not serve ${kind} in its preferred version`);
    await runtime.act({ verb: 'remove', object: `${kind}/${name}`, ...runtime.unlessOwn(namespace) }, () =>
      api.delete(`${served.collectionIn(namespace)}/${encodeURIComponent(name)}`, {}, writing),
    );
  }

  async #recreate(pod: PodLife, change: Change): Promise<void> {
    const { runtime } = this;
    const { timeline } = runtime;
    // The steps may have made a successor already.
    const latest = timeline.podNamed(pod.name, pod.namespace) ?? pod;
    const on = change === 'move' ? this.#node(quietNodeFor(latest, timeline, Infinity)?.name) : undefined;
    await new TestPod(runtime, latest).recreate({ on });
  }

  /** The successor stays Pending where no node is left for it. */
  async #awaitSuccessor(pod: PodLife): Promise<void> {
    const { runtime } = this;
    const latest = () => runtime.timeline.podNamed(pod.name, pod.namespace) ?? pod;
    if (pod.goneAt === undefined)
      await new TestPod(runtime, pod).delete({ gracePeriodSeconds: 0 }).catch(ignoring(404, 409));
    if (!(await runtime.until(() => latest() !== pod, runtime.allowForPods(convergeMs(runtime)))))
      throw new InputError(`no other pod took the name ${pod.name}`);
    const isPlaced = () => (latest().runningAt ?? latest().deletedAt ?? latest().unschedulable) !== undefined;
    await runtime.until(isPlaced, runtime.allow(runtime.budgetMs));
  }
}
