import { isObject, type JsonObject } from '../../input/json.js';
import { isA } from '../../input/kinds.js';
import { patchBetween, withPatch } from '../../input/merge-patch.js';
import type { KubeObject } from '../../input/objects.js';
import type { Step } from '../schema.js';
import { kindNamed } from './targets.js';

interface Known {
  namespace?: string;
  /** As `kind/name`. */
  name: string;
  /** What `apply` keeps in its annotation. A `create` keeps nothing. */
  applied: JsonObject;
  /** With the patches of the steps since. */
  live: JsonObject;
}

/** Follows what the steps create, so that a later `kubectl apply` of such an object becomes a patch. */
export class AppliedObjects {
  #known: Known[] = [];

  /** Of what a step creates, the objects that are new, and the steps that change the others. */
  create(objects: readonly KubeObject[], isApply: boolean): { fresh: KubeObject[]; patches: JsonObject[] } {
    const [fresh, patches]: [KubeObject[], JsonObject[]] = [[], []];
    const earlier = new Map(this.#known.map((one) => [`${one.namespace ?? 'default'} ${one.name}`, one]));
    for (const object of objects) {
      const { namespace, labels = {}, annotations = {} } = object.metadata ?? {};
      const name = `${object.kind.toLowerCase()}/${object.metadata?.name ?? ''}`;
      const wanted: JsonObject = { ...object, metadata: { labels, annotations }, status: undefined };
      const known = isApply ? earlier.get(`${namespace ?? 'default'} ${name}`) : undefined;
      if (!known) {
        fresh.push(object);
        // A pod may have been evicted by then, and is then made anew.
        if (!isA(object, 'Pod')) this.#known.push({ namespace, name, applied: isApply ? wanted : {}, live: wanted });
        continue;
      }
      const live = withPatch(withPatch(known.live, patchBetween(known.applied, wanted) ?? {}), wanted) as JsonObject;
      const patch = patchBetween(known.live, live);
      if (patch) patches.push({ patch: name, with: patch, ...(namespace && { namespace }) });
      Object.assign(known, { applied: wanted, live });
    }
    return { fresh, patches };
  }

  /** Takes note of a step that changes or deletes an object. */
  follow(step: Step & JsonObject): void {
    const isNamedBy = (reference: unknown) => (one: Known) => {
      const [name, word] = String(reference).split('/').reverse();
      const [kind, own] = one.name.split('/');
      const isHere = step.namespace === undefined || step.namespace === (one.namespace ?? 'default');
      return (
        typeof reference === 'string' && isHere && own === name && (!word || kindNamed(word.toLowerCase()) === kind)
      );
    };
    this.#known = this.#known.filter((one) => !isNamedBy(step.delete)(one));
    if (isObject(step.with))
      for (const one of this.#known.filter(isNamedBy(step.patch)))
        one.live = withPatch(one.live, step.with) as JsonObject;
  }
}
