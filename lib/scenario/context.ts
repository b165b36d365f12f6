import type { CoreV1Api } from '@kubernetes/client-node';
import { dirname, resolve } from 'node:path';
import pLimit from 'p-limit';
import { type Pod, podsPath } from '../kube/objects.js';
import type { ClientClass, typedClients } from '../kube/client/typed-client.js';
import { type KubeObject, readManifests } from '../manifest/objects.js';
import { InputError } from '../support/input-error.js';
import { nextDueAt } from '../model/waits.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { atLeast } from '../model/kubernetes/version.js';
import type { Faults } from './faults.js';
import type { TestNode } from './node.js';
import type { CreateOptions, PodOptions, WorkloadOptions } from './options.js';
import { plainPodSpec, type PodDefaults, readTolerations, type TolerationSpec } from './pod-spec.js';
import { onceNamespaceIsReady, TestPod } from './pod.js';
import { refuseUnknown } from './unknown-options.js';
import { untilSettled } from './settle.js';
import { trackMethods, withTrackedMethods } from './pending-verbs.js';
import type { ScenarioRuntime } from './runtime.js';
import { type Inputs, type StandIn, usersWorkloads } from './stand-ins.js';
import { type WorkloadKind, workloadManifest } from './templates.js';
import { Skip } from './stopping.js';
import { Workload } from './workload.js';

interface ContextParts {
  nodes: TestNode[];
  faults: Faults;
  clients: Awaited<ReturnType<typeof typedClients>>;
  podDefaults: PodDefaults;
  inputs: Inputs;
  /** The user's file that the script came from. */
  file?: string;
}

const CREATE_AT_ONCE = 16;

/** What a script is given. Every change goes through these verbs, so that it is recorded and undone. */
export class Context {
  static {
    trackMethods('t', this);
  }

  readonly faults: Faults;
  /** The scenario's own namespace. */
  readonly namespace: string;
  /** The cluster's version, such as `1.34.3`. */
  readonly version: string;
  /** client-node's typed core client, for reading. */
  readonly api: CoreV1Api;
  readonly #nodes: TestNode[];
  readonly #parts: ContextParts;
  readonly #standIns = new Set<string>();
  readonly #counts = { nodes: 0, pods: 0 };

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    parts: ContextParts,
  ) {
    [this.namespace, this.version] = [runtime.namespace, runtime.api.version];
    [this.faults, this.#nodes, this.#parts] = [parts.faults, parts.nodes, parts];
    this.api = withTrackedMethods('t.api', parts.clients.core, runtime.verbs);
  }

  /** Any other of client-node's typed clients, for reading: `t.client(AppsV1Api)`. */
  client<Client>(Class: ClientClass<Client>): Client {
    return withTrackedMethods('t.client()', this.#parts.clients.make(Class), this.runtime.verbs);
  }

  /** The next of the scenario's nodes. */
  node(): Promise<TestNode> {
    const node = this.#nodes[this.#counts.nodes++];
    return node
      ? Promise.resolve(node)
      : Promise.reject(new InputError(`To use another node, declare needs: { nodes: ${this.#counts.nodes} }.`));
  }

  /** All of the scenario's nodes. */
  nodes(): Promise<TestNode[]> {
    return Promise.resolve([...this.#nodes]);
  }

  /** Creates a pod with no owner, and waits until it runs. */
  async pod(options: PodOptions = {}): Promise<TestPod> {
    refuseUnknown('t.pod()', options, [
      'on',
      'name',
      'tolerates',
      'gracePeriodSeconds',
      'finalizers',
      'labels',
      'scheduled',
      'inert',
      'wait',
    ]);
    const {
      on,
      name = `p${(this.#counts.pods += 1)}`,
      finalizers,
      labels,
      scheduled = false,
      inert,
      wait = !scheduled && !inert,
    } = options;
    const manifest = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, finalizers, labels },
      spec: this.#podSpec(options),
    };
    return TestPod.create(this.runtime, manifest, { nodes: on ? [on] : this.#nodes, bind: !scheduled, inert }, wait);
  }

  /** Creates many pods, a few at a time. `options` is asked for each. */
  pods(count: number, options: (index: number) => PodOptions): Promise<TestPod[]> {
    const inTurn = pLimit(CREATE_AT_ONCE);
    return Promise.all(Array.from({ length: count }, (_, index) => inTurn(() => this.pod(options(index)))));
  }

  deployment(options?: WorkloadOptions): Promise<Workload> {
    return this.#workload('Deployment', options);
  }

  daemonSet(options?: WorkloadOptions): Promise<Workload> {
    return this.#workload('DaemonSet', options);
  }

  statefulSet(options?: WorkloadOptions): Promise<Workload> {
    return this.#workload('StatefulSet', options);
  }

  job(options?: WorkloadOptions): Promise<Workload> {
    return this.#workload('Job', options);
  }

  /**
   * Creates any manifest, or all that a file or folder holds. A path counts from the script's own folder.
   * Only the namespace and the nodes change, and the toleration of the fence is added. On an existing cluster, what
   * would act beyond the namespace is also taken out, or refused.
   */
  async create(source: string | KubeObject, options: CreateOptions = {}): Promise<(TestPod | Workload)[]> {
    refuseUnknown('t.create()', options, ['on', 'scheduled', 'wait']);
    const { runtime } = this;
    const { on = this.#nodes, scheduled = false, wait } = options;
    const manifests =
      typeof source === 'string'
        ? readManifests(resolve(dirname(this.#parts.file ?? '.'), source))
        : [{ object: source, warnings: [] }];
    const created = [];
    for (const { object, warnings } of manifests) {
      for (const warning of warnings) runtime.note(warning);
      created.push(
        object.kind === 'Pod'
          ? await TestPod.create(runtime, object, { nodes: [on].flat(), bind: !scheduled }, wait ?? !scheduled)
          : await Workload.create(runtime, object, [on].flat(), wait ?? true),
      );
    }
    return created;
  }

  /** The tolerations that admission would add to a pod that has these. It creates nothing. */
  async addedByAdmission(tolerates: TolerationSpec[] = []): Promise<Toleration[]> {
    const { runtime } = this;
    const body = { metadata: { name: 'dry-run' }, spec: this.#podSpec({ tolerates }) };
    const send = () =>
      runtime.api.create<Pod>(podsPath(this.namespace), body, {
        ...runtime.writing,
        query: { dryRun: 'All' },
      });
    return (await onceNamespaceIsReady(send, runtime.signal)).spec?.tolerations?.slice(tolerates.length) ?? [];
  }

  /** What the user pointed the run at with `--taint`, `--manifests` and `--namespace`. */
  async given(): Promise<{ taints?: string[]; workloads?: StandIn[] }> {
    const [{ inputs }, { api, signal }] = [this.#parts, this.runtime];
    const { taints } = inputs;
    return { taints: taints.length > 0 ? taints : undefined, workloads: await usersWorkloads(inputs, api, signal) };
  }

  /** Runs an idle pod with the tolerations of one of the user's workloads, under its name, and none of its code. */
  standIn({ kind, name, tolerates }: StandIn): Promise<Workload> {
    // One that is a DaemonSet gets that controller's tolerations too. For any other, the kind makes no difference.
    const like = kind === 'DaemonSet' || kind === 'StatefulSet' ? kind : 'Deployment';
    const label = (like === kind ? name : `${kind}-${name}`)
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 45)
      .replace(/-$/, '');
    const unique = this.#standIns.has(label) ? `${label}-${this.runtime.nextId()}` : label;
    this.#standIns.add(unique);
    return this.#workload(like, { name: unique, tolerates });
  }

  /** Waits for `400ms`, `8s` or `2m`, times the time scale. */
  async wait(duration: string): Promise<void> {
    await this.runtime.sleepUntil(this.runtime.now() + this.runtime.ms(duration));
  }

  /** Waits out one lag budget, after which the controller must have seen all that went before. */
  waitBudget(): Promise<void> {
    return this.runtime.sleepUntil(this.runtime.now() + this.runtime.budgetMs * 1.1);
  }

  /** Waits until a pod's next deadline, or an offset from it such as `-20ms`. If it has none, goes straight on. */
  async waitForDeadline(pod: TestPod, offset = '0s'): Promise<void> {
    const { runtime } = this;
    const offsetMs = (offset.trim().startsWith('-') ? -1 : 1) * runtime.ms(offset.trim().replace(/^[+-]/, ''));
    const due = nextDueAt(pod.life, runtime.timeline);
    if (due !== Infinity) await runtime.sleepUntil(due + offsetMs);
  }

  /** Waits until every pod that is due has gone, or has plainly failed to. */
  settle(): Promise<void> {
    return untilSettled(this.runtime, this.runtime.signal);
  }

  versionAtLeast(version: string): boolean {
    return atLeast(this.version, version);
  }

  /** Adds a remark to the result. */
  note(text: string): void {
    this.runtime.note(text);
  }

  skip(reason: string): never {
    throw new Skip(reason);
  }

  #podSpec({ tolerates, gracePeriodSeconds }: Pick<PodOptions, 'tolerates' | 'gracePeriodSeconds'>) {
    return plainPodSpec(this.#parts.podDefaults, readTolerations(tolerates), gracePeriodSeconds);
  }

  async #workload(kind: WorkloadKind, options: WorkloadOptions = {}): Promise<Workload> {
    refuseUnknown(`A ${kind}`, options, ['on', 'name', 'tolerates', 'gracePeriodSeconds', 'replicas', 'spec', 'wait']);
    const {
      on = this.#nodes,
      name = `${kind.toLowerCase()}${this.runtime.nextId()}`,
      replicas = 1,
      spec,
      wait = true,
    } = options;
    return Workload.create(
      this.runtime,
      workloadManifest(kind, name, this.#podSpec(options), replicas, spec),
      [on].flat(),
      wait,
    );
  }
}
