import { isCustomResource } from '../input/custom-resource.js';
import { isA, titleOf } from '../input/kinds.js';
import { nodeNumbersIn } from '../input/node-placeholders.js';
import { findKind } from '../kube/client/discovery.js';
import { outsideScenario } from '../script/runtime/named-objects.js';
import type { ScenarioRuntime } from '../script/runtime/runtime.js';
import { parseObjectName, TestObject } from '../script/verbs/objects/object.js';
import { TestPod } from '../script/verbs/pod.js';
import type { Workload } from '../script/verbs/workload.js';
import { InputError } from '../support/input-error.js';
import type { KindAndName, ObjectRegistry } from './object-registry.js';
import type { Placing } from './placing/placing.js';
import type { Manifests } from './plan.js';
import type { StepFacts } from './traits.js';

interface Steps {
  objects: ObjectRegistry<KindAndName & { object: TestPod | Workload; hasPods: boolean }>;
  manifests: Manifests;
  placing: Pick<Placing, 'isBound' | 'nodes'>;
  filled: <T>(value: T) => T;
}

/** The objects of any kind that the steps name, whoever makes them. */
export class StepObjects {
  readonly #followed = new Set<StepFacts>();

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly steps: Steps,
    private readonly all: readonly (StepFacts & { written?: object })[],
  ) {}

  /** In the namespace of the step at hand. `waits` gives an operator the time to define its kind. */
  async object(name: string, waits = true): Promise<TestObject> {
    const { runtime, steps } = this;
    const { objects } = steps;
    if (name.includes('/') && objects.named(name).length === 0)
      return TestObject.named(runtime, steps.filled(name), objects.namespace, waits);
    const { object } = objects.find(name);
    const typed = object instanceof TestPod ? { apiVersion: 'v1', kind: 'Pod' } : object.created;
    const type = await findKind(runtime.api, typed);
    if (!type) throw new InputError(`the cluster no longer has the kind ${typed.kind}.`);
    return new TestObject(runtime, type, object.name, type.namespaced ? [object.namespace] : undefined);
  }

  /** Before a step that acts: has the history follow what later steps expect, so that it shows when that came true. */
  async followAfter(index: number): Promise<void> {
    const { objects, placing, manifests } = this.steps;
    const [later, { disturbs } = {}] = [this.all.slice(index + 1), this.all[index]?.aim(manifests)];
    if (disturbs && later.some(({ expectsObject }) => expectsObject)) placing.nodes(disturbs.nodes);
    for (const step of later) {
      const { object: name = '', namespace, expectsObject } = step;
      if (!expectsObject || this.#followed.has(step)) continue;
      // A step cannot have acted on a node that has no number yet.
      if (!nodeNumbersIn([name, expectsObject]).every((number) => placing.isBound(number))) continue;
      try {
        const object = await objects.within(namespace, () => this.object(name, false));
        await object.follow(this.steps.filled(expectsObject.matching));
        this.#followed.add(step);
      } catch (error) {
        // Its kind or its namespace may be yet to come. If not, its own step says so.
        if (!(error instanceof InputError)) throw error;
      }
    }
  }

  /** On an existing cluster, refuses before the first step whatever a later one would change beyond the scenario. */
  async refuseOutside(placeOf: (index: number) => string): Promise<void> {
    const { api, objects, hasRealNodes } = this.runtime;
    for (const [index, { changesObject, object = '', written = {} }] of objects.isShared ? this.all.entries() : []) {
      const refuse = (title: string, isOwnNode = false) =>
        new InputError(`${placeOf(index)}: ${outsideScenario(title, isOwnNode).message}`);
      if (changesObject && object.includes('/')) {
        const { word, name } = parseObjectName(object);
        const kind = await objects.kindNamed(word, name);
        const isOwnNode = kind && isA(kind, 'Node') && nodeNumbersIn(name).length > 0;
        if (kind && !kind.namespaced && (!isOwnNode || hasRealNodes)) throw refuse(`${kind.kind} ${name}`, isOwnNode);
      }
      // A chart goes on without its cluster-wide objects. Steps cannot, if such an object is what they are about.
      const created = this.steps.manifests.get(written) ?? [];
      for (const one of created.filter(isCustomResource)) {
        const isNamed = this.all.some((step) => step.object?.split('/').at(-1) === one.metadata?.name);
        const isEssential = isNamed || created.length === 1 || nodeNumbersIn(one).length > 0;
        if (isEssential && (await findKind(api, one))?.namespaced === false) throw refuse(titleOf(one));
      }
    }
  }
}
