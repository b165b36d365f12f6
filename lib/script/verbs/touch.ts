import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';

/** Changes an annotation of an object, and nothing else. `object` is its `Kind/name`. */
export async function touch(runtime: ScenarioRuntime, object: string, path: string): Promise<Moment> {
  const patch = { metadata: { annotations: { 'evictest/touched': `${runtime.namespace}-${runtime.nextId()}` } } };
  return (await runtime.act({ verb: 'touch', object }, () => runtime.api.patch(path, patch, runtime.writing))).moment;
}
