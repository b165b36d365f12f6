import { randomUUID } from 'node:crypto';
import type { V1ResourceQuota } from '@kubernetes/client-node';
import { untilReady } from '../../../cluster/readiness.js';
import type { WebhookServer } from '../../../cluster/webhooks/webhook-server.js';
import { keyOf, type Unknown } from '../../../history/rehearsal.js';
import { isA } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { isWebhookConfiguration } from '../../../install/webhooks.js';
import { explainUnserved, findKind } from '../../../kube/client/discovery.js';
import { livePodsOf, type NodeLife, type WorkloadLife } from '../../../model/history/lives.js';
import { availabilityOf } from '../../../model/workloads/availability.js';
import type { Context } from '../../../script/context.js';
import { untilWorkloadsRest } from '../../../script/runtime/settle.js';
import { crashPods } from '../../../script/verbs/crash-loop.js';
import type { TestNode } from '../../../script/verbs/node.js';
import { untilBudgetsCount } from '../../../script/verbs/steady-state/budgets.js';
import { Workload } from '../../../script/verbs/workload.js';
import { firstFew } from '../../../support/first-few.js';
import { groupBy } from '../../../support/group-by.js';
import { claimsSimulatedBy } from '../copy/claims.js';
import { type CopiedNode, type Copy, type Member, nameOf, serves } from '../copy/copy.js';
import { membersUnder, unknownOf } from '../copy/make-copy.js';
import { shortfallOf } from './reasons.js';
import { seatsIn, withSeats } from './seating.js';

const QUOTA_SECONDS = 60;

/** What one scenario creates. Only an install of manifests has the user's own volumes. */
export function objectsFor({ others, members, storage, isStorageNew }: Copy, isInstall: boolean): KubeObject[] {
  const given = [...others, ...members].map(({ object }) =>
    // It is cluster-wide, and other trials have one too.
    isWebhookConfiguration(object) ? { ...object, metadata: { name: `webhooks-${randomUUID()}` } } : object,
  );
  return isInstall && isStorageNew ? [...storage, ...given] : given.map(claimsSimulatedBy(storage));
}

/** The copy in one scenario: its nodes and its workloads as they are here. */
export class Stage {
  /** What this scenario could not set up as it was in the copy. */
  readonly unknown: Unknown[] = [];
  readonly #nodes: Map<string, TestNode>;
  readonly #names: Map<string, string>;

  constructor(
    readonly t: Context,
    readonly copy: Copy,
    nodes: readonly TestNode[],
  ) {
    this.#nodes = new Map(copy.nodes.map(({ name }, index) => [name, nodes[index] as TestNode]));
    this.#names = new Map([...this.#nodes].map(([name, node]) => [node.name, name]));
  }

  nodesFor(copied: readonly CopiedNode[]): TestNode[] {
    return copied.flatMap(({ name }) => this.#nodes.get(name) ?? []);
  }

  /** A timeline has the names that the nodes have here. */
  noteNamesOf(copied: readonly CopiedNode[]): void {
    const renamed = copied.filter(({ name }) => !this.#nodes.get(name)?.name.endsWith(`-${name}`));
    const pairs = renamed.map(({ name }) => `${this.#nodes.get(name)?.name ?? ''} stands for ${name}`);
    if (pairs.length > 0) this.t.runtime.recording.record({ type: 'note', text: `${firstFew(pairs)}.`, isAside: true });
  }

  /** In the copy. */
  nameOf({ name }: Pick<NodeLife, 'name'>): string {
    return this.#names.get(name) ?? name;
  }

  workloadOf({ namespace, kind, name }: Member): WorkloadLife | undefined {
    const { timeline, confinement } = this.t.runtime;
    return timeline.workloads.named(`${kind}/${name}`, confinement.namespaceFor(namespace));
  }

  /** A text about this scenario, with the names that the user knows. */
  inUsersWords(text: string): string {
    const { namespaces } = this.t.runtime.timeline;
    return text.replace(
      /evictest-[0-9a-f]{8}-\d+(-[a-z\d-]*[a-z\d])?/g,
      (name) => this.#names.get(name) ?? namespaces.written(name),
    );
  }

  /** The members, each with the seats that its pods have now. */
  seated(): Member[] {
    const { timeline, confinement } = this.t.runtime;
    return this.copy.members.map((member) => ({
      ...member,
      seats: seatsIn(timeline, member, confinement.namespaceFor(member.namespace), (name) => this.nameOf({ name })),
    }));
  }

  /**
   * Creates these objects of the copy, and waits until they have come to rest. Except in an install, the quotas come
   * last, because they do not act on pods that are there already.
   */
  async setUp(objects: readonly KubeObject[], server: WebhookServer, isInstall: boolean): Promise<void> {
    const [{ copy }, { runtime }] = [this, this.t];
    const all = await this.#served(objects);
    const isLate = (object: KubeObject) => !isInstall && isA(object, 'ResourceQuota');
    await Promise.all(this.nodesFor(copy.nodes.filter(({ isCordoned }) => isCordoned)).map((node) => node.cordon()));
    await withSeats(
      runtime,
      server,
      copy.members,
      (name) => this.#nodes.get(name)?.name,
      async () => {
        await this.#create(all.filter((object) => !isLate(object)));
        await untilWorkloadsRest(runtime);
      },
    );
    for (const quota of await this.#create(all.filter(isLate))) await this.#untilCounted(quota);
    this.#noteThoseThatDoNotStart();
    for (const member of copy.members) await this.#breakAsBefore(member);
    await untilBudgetsCount(runtime, new Set(runtime.timeline.pods.values()));
  }

  async #create(objects: readonly KubeObject[]): Promise<Workload[]> {
    if (objects.length === 0) return [];
    const onRefused = (object: KubeObject, { message }: Error) => this.#refused(object, message);
    const made = await this.t.create([...objects], { wait: false, scheduled: true, validate: false, onRefused });
    return made.filter((one) => one instanceof Workload);
  }

  async #served(objects: readonly KubeObject[]): Promise<KubeObject[]> {
    const { api } = this.t.runtime;
    const kinds = [...groupBy(objects, ({ apiVersion, kind }) => `${apiVersion} ${kind}`).values()];
    const served = kinds.map(async (ofKind) => {
      if (await findKind(api, ofKind[0])) return ofKind;
      const { cause } = await explainUnserved(api, ofKind[0]);
      for (const object of ofKind) this.#refused(object, cause);
      return [];
    });
    return (await Promise.all(served)).flat();
  }

  #refused(object: KubeObject, cause: string): void {
    const [name, { members, others }] = [nameOf(object), this.copy];
    const { place } = [...members, ...others].find((item) => keyOf(nameOf(item.object)) === keyOf(name)) ?? {};
    this.unknown.push({ ...name, ...place, reason: this.inUsersWords(`it was refused: ${cause.replace(/\.$/, '')}`) });
    for (const member of isA(object, 'PodDisruptionBudget') ? membersUnder(object, members) : [])
      this.unknown.push(unknownOf(member, `its disruption budget ${name.name} was refused`, 'upgrade'));
  }

  /** Until then, a quota refuses every pod. */
  async #untilCounted(quota: Workload): Promise<void> {
    await untilReady(quota.title, QUOTA_SECONDS, this.t.runtime.signal, async () => {
      const { spec, status } = await quota.read<V1ResourceQuota>();
      if (Object.keys(spec?.hard ?? {}).length > 0 && !status?.hard) throw new Error('its controller has not counted');
    });
  }

  /** A pod that was Pending in the cluster is so here too, and is no news. */
  #noteThoseThatDoNotStart(): void {
    const { timeline } = this.t.runtime;
    for (const member of this.copy.members.filter(serves)) {
      const workload = this.workloadOf(member);
      if (!workload) continue;
      const { ready, wanted } = availabilityOf(workload, timeline);
      const expected =
        member.isStored && member.seats.length > 0 ? Math.min(member.seats.length, wanted ?? 0) : (wanted ?? 0);
      if (ready >= expected) continue;
      const why = shortfallOf(workload, timeline).words;
      this.unknown.push(
        unknownOf(member, this.inUsersWords(`only ${ready} of its ${expected} pods start here: ${why}`)),
      );
    }
  }

  /** An unready pod counts against its budget, which then may block a drain. */
  async #breakAsBefore(member: Member): Promise<void> {
    const [unready, workload] = [member.seats.filter(({ isUnready }) => isUnready), this.workloadOf(member)];
    if (unready.length === 0 || !workload) return;
    const running = new Set(livePodsOf(workload).filter(({ ready }) => ready));
    const pods = unready.flatMap(({ node, pod: name }) => {
      const pod = [...running].find(
        (one) => one.node && this.nameOf(one.node) === node && (name ?? one.name) === one.name,
      );
      return pod && running.delete(pod) ? pod : [];
    });
    if (pods.length > 0) await crashPods(this.t.runtime, pods, true);
  }
}
