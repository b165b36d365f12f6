import { type ClusterWideObjects, POLICY_RELOAD_MS } from '../../cluster/cluster-wide.js';
import { chartOf } from '../../input/chart.js';
import { hookOf } from '../../input/hooks.js';
import { groupOf, isA, listOf, titleOf } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import { ownTimesOf, podTimesOf } from '../../input/own-times.js';
import { isCustomResource } from '../../input/custom-resource.js';
import { type PodSpec, podSpecOf } from '../../input/pod-spec.js';
import { ApiError } from '../../kube/client/api-error.js';
import { CORDON, sameTaint, type Taint } from '../../model/kubernetes/taint.js';
import { blockingTaints } from '../../model/kubernetes/toleration.js';
import { InputError } from '../../support/input-error.js';
import { nodesMatching } from '../../install/node-demands.js';
import type { TestNode } from './node.js';
import type { OperatorPods } from './operator-pods/operator-pods.js';
import { TestPod } from './pod.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { untilWorkloadsStart } from '../runtime/until-started.js';
import { Autoscalers } from './steady-state/autoscalers.js';
import { type Created, Installation } from './steady-state/installation.js';
import type { Webhooks } from './webhooks/webhooks.js';
import { Workload } from './workload.js';
import { caveatsOf } from '../../install/caveats.js';
import { checkFields, OR_SKIP_VALIDATION } from '../../install/check-fields.js';
import { affectsEveryScenario, clusterWideNamesOf } from '../../install/clashes.js';
import { createObject } from './create-object.js';
import { sortOut, type Wanted } from '../../install/sort-out.js';
import { createInStages } from '../../install/stages.js';
import { mayHavePlacedVolume, withVolumesFitted } from '../../install/volumes.js';

interface Rights {
  /** Absent on a cluster that other people use. */
  clusterWide?: ClusterWideObjects;
  /** No other scenario runs on the cluster meanwhile. */
  isAlone: boolean;
}

interface Placing {
  nodes: readonly TestNode[];
  scheduled: boolean;
  wait?: boolean;
  /** Refuse a field that the cluster does not know. */
  validate?: boolean;
  /** Bind a bare pod only where the scheduler could put it. If there is no such node, leave it to the scheduler. */
  heedsTaints?: boolean;
  /** The caller waits for the operators itself. */
  leavesOperators?: boolean;
  /** Is told of each object that the API server refuses, and the install goes on without it. */
  onRefused?: (object: KubeObject, error: Error) => void;
}

/** Creates a scenario's manifests, whatever their order, as an install of a chart would. */
export class Installer {
  readonly #definitions: KubeObject[] = [];
  #autoscalers?: Autoscalers;

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly operatorPods: OperatorPods,
    private readonly webhooks: Webhooks,
    private readonly rights: Rights,
  ) {}

  /** Answers with what it created, in the order given. */
  async install(written: readonly KubeObject[], placing: Placing): Promise<(TestPod | Workload)[]> {
    const { runtime, operatorPods, rights } = this;
    const chart = chartOf(written);
    this.#definitions.push(...chart.objects.filter((object) => isA(object, 'CustomResourceDefinition')));
    // Before the cluster is asked what it serves, so that the answer has no kind that another scenario defined.
    await rights.clusterWide?.claim(clusterWideNamesOf(chart.objects), runtime.signal);
    const { api, hasRealNodes } = runtime;
    if (placing.validate)
      await checkFields(api, chart.objects, { definitions: this.#definitions, wayOut: OR_SKIP_VALIDATION });
    const situation = {
      api,
      hasRealNodes,
      isShared: !rights.clusterWide,
      definitions: this.#definitions,
      servesWebhooks: true,
    };
    const nodes = placing.nodes.map(({ life }) => life);
    const fitted = await withVolumesFitted(chart.objects, { ...situation, nodes, note: (text) => runtime.note(text) });
    const { wanted, remarks } = await sortOut(fitted, situation);
    const operated = wanted.filter(
      ({ object, isOwnKind }) =>
        isCustomResource(object) && (runtime.hasOperatorPods || (operatorPods.mayBeThere && !isOwnKind)),
    );
    const caveats = caveatsOf(wanted, situation, !!runtime.timeline.start.operators?.length);
    for (const remark of [...chart.remarks, ...remarks, ...caveats]) runtime.note(remark);
    // Whatever is refused is refused before the first object is created.
    for (const { object } of wanted) runtime.confinement.check(object);
    await this.#claim(wanted.filter(({ isClusterWide }) => isClusterWide).map(({ object }) => object));
    const declared = chart.objects.filter((object) => isA(object, 'Namespace'));
    const inside = wanted.flatMap(({ object, isClusterWide }) => (isClusterWide ? [] : object));
    await runtime.write(() => runtime.further.openFor([...declared, ...inside], runtime.signal));
    if (operated.length > 0) await operatorPods.admit();
    if (wanted.some(({ object }) => groupOf(object) === 'resource.k8s.io')) await runtime.recorder.watchDevices();

    runtime.timeScale.keep?.(
      wanted.flatMap(({ object }) => ownTimesOf(object, hasRealNodes)),
      wanted.flatMap(({ object }) => (hasRealNodes ? [] : podTimesOf(object))),
    );
    const since = runtime.now();
    const inStages = (some: readonly Wanted[]) =>
      createInStages(
        some,
        ({ object }) =>
          this.#create(object, placing).catch((error: unknown) => {
            const isRefusal = error instanceof InputError || (error instanceof ApiError && !error.unclear);
            if (!placing.onRefused || !isRefusal) throw error;
            placing.onRefused(object, error);
            return undefined;
          }),
        () => runtime.sleepUntil(runtime.now() + POLICY_RELOAD_MS),
      );
    const created = await new Installation(runtime, wanted, {
      autoscalers: (this.#autoscalers ??= new Autoscalers(runtime)),
      create: (some) => this.webhooks.createWith(some, chart.objects, inStages),
      untilStarted: (some) => this.#untilStarted(some, placing, since),
      waits: placing.wait ?? true,
    }).run();
    if (operated.length > 0 && (placing.wait ?? true) && !placing.leavesOperators)
      await operatorPods.untilMade(listOf(operated.map(({ object }) => object)), since);
    return wanted.flatMap((one) => created.get(one) ?? []);
  }

  async #untilStarted(created: Created, { wait, scheduled }: Placing, since: number): Promise<void> {
    // Nothing here makes the pods of a kind that the scenario itself defined.
    const started = [...created].flatMap(([{ isOwnKind }, made]) => (isOwnKind ? [] : (made ?? [])));
    if (wait ?? true)
      await untilWorkloadsStart(
        this.runtime,
        started.filter((one) => one instanceof Workload),
        since,
      );
    if (wait ?? !scheduled)
      for (const one of started) if (one instanceof TestPod && (wait ?? one.node)) await one.untilRunning();
  }

  async #create(
    object: KubeObject,
    { nodes, scheduled, heedsTaints, wait }: Placing,
  ): Promise<TestPod | Workload | undefined> {
    const { runtime, rights } = this;
    if (!isA(object, 'Pod')) return createObject(runtime, object, nodes, rights.clusterWide);
    const open = heedsTaints ? this.#nodesOpenTo(podSpecOf(object) ?? {}, nodes) : nodes;
    const binds = open.length > 0 && !scheduled && !hookOf(object);
    if (binds && mayHavePlacedVolume(object, runtime.timeline.applied))
      return TestPod.create(runtime, object, { nodes: open, bind: false }, wait ?? true);
    const placement = { nodes: open.length > 0 ? open : nodes, bind: binds };
    return TestPod.create(runtime, object, placement, false);
  }

  /** A pod that names its node goes past the scheduler on any cluster. */
  #nodesOpenTo(spec: PodSpec, nodes: readonly TestNode[]): readonly TestNode[] {
    const tolerations = this.runtime.confinement.withNodeTolerations(spec.tolerations ?? []);
    const open = nodes.filter((node) => blockingTaints(tolerations, this.#taintsOf(node)).length === 0);
    if (spec.nodeName || open.length === nodes.length) return nodes;
    return open.filter(({ name, life }) => nodesMatching(spec, [{ name, labels: life.labels }]).length > 0);
  }

  /** The taint of a cordon comes and goes a moment after the cordon, which the scheduler reads itself. */
  #taintsOf({ name, life }: TestNode): Taint[] {
    const last = this.runtime.timeline.actionEntries.findLast(
      (action) => (action.verb === 'cordon' || action.verb === 'uncordon') && action.node === name,
    );
    const others = life.standing.map(({ taint }) => taint).filter((taint) => !sameTaint(taint, CORDON));
    return last?.verb === 'cordon' ? [...others, CORDON] : others;
  }

  async #claim(objects: KubeObject[]): Promise<void> {
    const { clusterWide, isAlone } = this.rights;
    const intrusive = isAlone ? undefined : objects.find((one) => affectsEveryScenario(one, this.runtime.hasRealNodes));
    if (intrusive)
      throw new InputError(
        `${titleOf(intrusive)} would affect the scenarios that run beside this one. Declare needs: { alone: true }.`,
      );
    await clusterWide?.claim(clusterWideNamesOf([], objects), this.runtime.signal);
  }
}
