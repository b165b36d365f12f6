import type { CoreV1Api } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import type { ClientClass, typedClients } from '../kube/client/typed-client.js';
import { withNodeNames } from '../input/node-placeholders.js';
import { type KubeObject, readManifests } from '../input/objects.js';
import { withDefaultNamespace } from '../input/release-namespace.js';
import { InputError } from '../support/input-error.js';
import { nextDueAt } from '../model/waits.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { atLeast } from '../model/kubernetes/version.js';
import type { TestClaim } from './verbs/devices/claim.js';
import type { TestDevice } from './verbs/devices/device.js';
import type { ClaimOptions, DeviceOptions, Devices } from './verbs/devices/devices.js';
import { drainNodes } from './verbs/drain/drain-nodes.js';
import type { DrainOptions } from './verbs/drain/evict-pods.js';
import type { Faults } from './faults/faults.js';
import type { IdlePods } from './verbs/idle-pods.js';
import { objectsOf } from '../install/check-fields.js';
import type { Installer } from './verbs/installer.js';
import { CREATE_AT_ONCE } from '../install/stages.js';
import type { TestNode } from './verbs/node.js';
import { checkNode, type NodeOptions, type NodePool, nodesOf, traitsOf } from './node-pools.js';
import type { NodeTraits } from '../cluster/node-supply.js';
import { TestObject } from './verbs/objects/object.js';
import type { OperatorPods } from './verbs/operator-pods/operator-pods.js';
import { EVERY_POD, parseReference, takeHoldOf } from './verbs/operator-pods/reference.js';
import type { CreateOptions, NamespaceOption, PodOptions, WorkloadOptions } from './verbs/options.js';
import { pause, type Tester } from './verbs/pause.js';
import type { TolerationSpec } from '../install/idle-pod.js';
import type { TestPod } from './verbs/pod.js';
import { refuseUnknown } from '../input/unknown-options.js';
import { untilSettled } from './runtime/settle.js';
import { trackMethods, withTrackedMethods } from './runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from './runtime/runtime.js';
import { pathInScript } from './script-inputs.js';
import { recreatePodsOn } from './verbs/recreate-pods.js';
import { Selection } from './verbs/selection.js';
import { type Inputs, type StandIn, usersWorkloads } from './verbs/stand-ins.js';
import { nodeNumbersOf } from './node-choice.js';
import { Skip } from './runtime/stopping.js';
import { Workload } from './verbs/workload.js';

interface ContextParts {
  nodes: TestNode[];
  addNode: (traits: NodeTraits) => Promise<TestNode>;
  pools?: NodePool[];
  faults: Faults;
  clients: Awaited<ReturnType<typeof typedClients>>;
  installer: Installer;
  operatorPods: OperatorPods;
  idlePods: IdlePods;
  devices: Devices;
  inputs: Inputs;
  tester: Tester;
  /** The user's file that the script came from. */
  file?: string;
}

/** What a script is given. Every change goes through these verbs, so that it is recorded and undone. */
export class Context {
  static {
    trackMethods('t', this);
  }

  /** Sets up faults. The scenario needs `faults`. */
  readonly faults: Faults;
  /** The scenario's own namespace. */
  readonly namespace: string;
  /** The cluster's version, such as `1.34.3`. */
  readonly version: string;
  /** client-node's typed core client, for reading. */
  readonly api: CoreV1Api;
  readonly #nodes: TestNode[];
  readonly #parts: ContextParts;
  /** A node that was added is a pool of its own. */
  readonly #pools: NodePool[];
  #nodesTaken = 0;

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    parts: ContextParts,
  ) {
    [this.namespace, this.version] = [runtime.namespace, runtime.api.version];
    [this.faults, this.#nodes, this.#parts] = [parts.faults, parts.nodes, parts];
    const pooled = parts.pools ?? [];
    this.#pools = [...pooled, { count: parts.nodes.length - nodesOf(pooled).length }];
    this.api = withTrackedMethods('t.api', parts.clients.core, runtime.verbs);
  }

  /** Any other of client-node's typed clients, for reading: `t.client(AppsV1Api)`. */
  client<Client>(Class: ClientClass<Client>): Client {
    return withTrackedMethods('t.client()', this.#parts.clients.make(Class), this.runtime.verbs);
  }

  /** The next of the scenario's nodes. */
  node(): Promise<TestNode> {
    const node = this.#nodes[this.#nodesTaken++];
    return node
      ? Promise.resolve(node)
      : Promise.reject(new InputError(`To use another node, declare needs: { nodes: ${this.#nodesTaken} }.`));
  }

  /** All of the scenario's nodes, or those whose pool has a label such as `pool=db`. */
  nodes(label?: string): Promise<TestNode[]> {
    const numbers = label === undefined ? undefined : nodeNumbersOf(label, this.#pools, this.#nodes.length);
    return Promise.resolve(this.#nodes.filter((_, index) => numbers?.includes(index + 1) ?? true));
  }

  /**
   * Adds a node that is born with these labels, taints and size. Resolves once it is ready. The scenario is skipped on
   * real nodes.
   */
  async addNode(options: NodeOptions = {}): Promise<TestNode> {
    checkNode('A new node', options);
    const node = await this.#parts.addNode(traitsOf(options));
    this.#pools.push(options);
    return node;
  }

  /** Drains these nodes in turn, as a rolling upgrade does. One node alone stays cordoned. */
  drain(nodes: TestNode | TestNode[], options: DrainOptions = {}): Promise<Moment> {
    return drainNodes(this.runtime, [nodes].flat(), options);
  }

  /**
   * Deletes each pod of these nodes that has an owner, so that the scheduler must place a new one. Resolves when every
   * workload is whole again, or can get no further.
   */
  recreatePods(nodes: TestNode | TestNode[] = this.#nodes): Promise<void> {
    return recreatePodsOn(this.runtime, [nodes].flat());
  }

  /**
   * The simulated device of this name on a node, which gets it if it has none. It is `gpu-0` on the first node by
   * default. The scenario needs `devices`.
   */
  async device(name = 'gpu-0', options: DeviceOptions = {}): Promise<TestDevice> {
    return (await this.devices([name], options))[0];
  }

  /** Several devices of one node, in one write. */
  devices<const Names extends string[]>(names: Names, options: DeviceOptions = {}) {
    return this.#parts.devices.named(names, options) as Promise<{ [Index in keyof Names]: TestDevice }>;
  }

  /** @internal */
  refuseUnusedDevices(): void {
    this.#parts.devices.refuseUnused();
  }

  /** Creates a ResourceClaim that several pods can share. It is allocated when its first pod gets a node. */
  claim(options: ClaimOptions): Promise<TestClaim> {
    return this.#parts.devices.claim(options);
  }

  /** Creates a pod with no owner, binds it to its node, and waits until it runs. */
  pod(options: PodOptions = {}): Promise<TestPod> {
    return this.#parts.idlePods.pod(options);
  }

  /** Creates many pods, a few at a time. `options` is asked for each. */
  pods(count: number, options: (index: number) => PodOptions): Promise<TestPod[]> {
    const inTurn = pLimit(CREATE_AT_ONCE);
    return Promise.all(Array.from({ length: count }, (_, index) => inTurn(() => this.pod(options(index)))));
  }

  /** Creates a Deployment of idle pods on the scenario's nodes. */
  deployment(options?: WorkloadOptions): Promise<Workload> {
    return this.#parts.idlePods.workload('Deployment', options);
  }

  /** The same for a DaemonSet. */
  daemonSet(options?: WorkloadOptions): Promise<Workload> {
    return this.#parts.idlePods.workload('DaemonSet', options);
  }

  /** The same for a StatefulSet. */
  statefulSet(options?: WorkloadOptions): Promise<Workload> {
    return this.#parts.idlePods.workload('StatefulSet', options);
  }

  /** The same for a Job. */
  job(options?: WorkloadOptions): Promise<Workload> {
    return this.#parts.idlePods.workload('Job', options);
  }

  /**
   * Creates a manifest, a list of them, or all that a file or folder holds, such as the output of `helm template`. A
   * path counts from the script's own folder. Each object keeps its namespace, and its pods use only the scenario's nodes. `${node.1}`
   * becomes the name of the first node. A remark names whatever is left out. Resolves with what was created, in the order given, once its pods run.
   */
  async create(
    source: string | KubeObject | KubeObject[],
    options: CreateOptions = {},
  ): Promise<(TestPod | Workload)[]> {
    const { heedsTaints, leavesOperators, onRefused, ...given } = options;
    refuseUnknown('t.create()', given, ['on', 'namespace', 'scheduled', 'wait', 'validate']);
    const { on = this.#nodes, scheduled = false, wait, validate = true } = given;
    const manifests = typeof source === 'string' ? readManifests(pathInScript(this.#parts.file, source)) : [];
    for (const warning of manifests.flatMap(({ warnings }) => warnings)) this.note(warning);
    const written = typeof source === 'string' ? objectsOf(manifests) : [source].flat();
    const objects = written.map((object) => this.#withNodeNames(withDefaultNamespace(object, given.namespace)));
    const placing = { nodes: [on].flat(), scheduled, wait, validate, heedsTaints, leavesOperators, onRefused };
    return this.#parts.installer.install(objects, placing);
  }

  /** Takes hold of any object by its kind and name, as kubectl spells them: `configmap/settings`. It need not exist yet. */
  async object(kindAndName: string, options: NamespaceOption = {}): Promise<TestObject> {
    refuseUnknown('t.object()', options, ['namespace']);
    if (this.runtime.hasOperatorPods) await this.admitOperatorPods(options.namespace);
    const object = await TestObject.named(this.runtime, this.#withNodeNames(kindAndName), options.namespace);
    await object.follow();
    return object;
  }

  #withNodeNames<T>(value: T): T {
    return withNodeNames(value, (number) => {
      const node = this.#nodes[number - 1];
      if (node) return node.name;
      throw new InputError(
        `There is no \${node.${number}}: the scenario's nodes count from 1 to ${this.#nodes.length}.`,
      );
    });
  }

  /** Takes hold of a workload that an operator makes, such as `statefulset/db`. It need not exist yet. */
  async workload(kindAndName: string, options: NamespaceOption = {}): Promise<Workload> {
    refuseUnknown('t.workload()', options, ['namespace']);
    const held = takeHoldOf(this.runtime, parseReference(kindAndName), options.namespace);
    if (!(held instanceof Workload))
      throw new InputError('t.workload() takes a kind and a name, such as statefulset/db. For pods, use t.select().');
    await this.admitOperatorPods(options.namespace);
    return held;
  }

  /** Takes hold of the pods that have a label, such as `app=store`, or a name, such as `pod/db-0`: now and later. */
  async select(labelOrName: string, options: NamespaceOption = {}): Promise<Selection> {
    refuseUnknown('t.select()', options, ['namespace']);
    const held = takeHoldOf(this.runtime, parseReference(labelOrName), options.namespace);
    if (!(held instanceof Selection))
      throw new InputError(
        't.select() takes a label, such as app=store, or pod/NAME. For a workload, use t.workload().',
      );
    await this.admitOperatorPods(options.namespace);
    return held;
  }

  /** Takes hold of all the pods of one namespace, by the name that the manifests give it: now and later. */
  async inNamespace(namespace: string): Promise<Selection> {
    if (this.runtime.hasOperatorPods) await this.admitOperatorPods(namespace);
    return takeHoldOf(this.runtime, EVERY_POD, namespace) as Selection;
  }

  /** @internal */
  async admitOperatorPods(namespace?: string): Promise<void> {
    await this.#parts.operatorPods.admit();
    if (namespace !== undefined) await this.runtime.further.follow(namespace);
  }

  /** The tolerations that admission would add to a pod that has these. It is a dry run, and creates nothing. */
  addedByAdmission(tolerates: TolerationSpec[] = []): Promise<Toleration[]> {
    return this.#parts.idlePods.addedByAdmission(tolerates);
  }

  /** What the user pointed the run at with `--taint`, `--manifests` and `--namespace`. */
  async given(): Promise<{ taints?: string[]; workloads?: StandIn[] }> {
    const [{ inputs }, { api, signal }] = [this.#parts, this.runtime];
    const { taints } = inputs;
    return { taints: taints.length > 0 ? taints : undefined, workloads: await usersWorkloads(inputs, api, signal) };
  }

  /** Runs an idle pod with the tolerations of one of the user's workloads, under its name, and none of its code. */
  standIn(workload: StandIn): Promise<Workload> {
    return this.#parts.idlePods.standIn(workload);
  }

  /** Waits for `400ms`, `8s` or `2m`, times the time scale. */
  async wait(duration: string): Promise<void> {
    const from = this.runtime.now();
    await this.runtime.sleepUntil(from + this.runtime.ms(duration));
    this.runtime.ranOut(duration, from);
  }

  /** On a terminal, waits for Enter, so that you can look at the cluster. Anywhere else it goes on. */
  pause(message?: string): Promise<void> {
    return pause(this.runtime, this.#parts.tester, message);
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

  /** Waits until each pod that is due has been evicted, or has missed its deadline. */
  settle(): Promise<void> {
    this.runtime.ending.waited();
    return untilSettled(this.runtime, this.runtime.signal);
  }

  /** Whether the cluster's version is this one or a later one. */
  versionAtLeast(version: string): boolean {
    return atLeast(this.version, version);
  }

  /** Adds a remark to the result. */
  note(text: string): void {
    this.runtime.note(text);
  }

  /** Ends the scenario as `skipped`. */
  skip(reason: string): never {
    throw new Skip(reason);
  }
}
