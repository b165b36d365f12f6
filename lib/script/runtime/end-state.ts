import type { V1APIGroup } from '@kubernetes/client-node';
import { ignoring } from '../../kube/client/api-error.js';
import { factsOf, type ReadObject } from '../../kube/recorder/facts.js';
import { stableName } from '../../model/faults/stable-names.js';
import type { Facts } from '../../model/history/trial-entries.js';
import { COUNT, mergedByName } from '../../model/rules/trials/end.js';
import { stableNameOf, writesOf } from '../../model/rules/trials/program.js';
import { restsAt } from '../../model/rules/trials/rest.js';
import { watchedUntil } from '../../model/rules/trials/rule.js';
import { sleep } from '../../support/clock.js';
import { groupBy } from '../../support/group-by.js';
import type { ScenarioRuntime } from './runtime.js';

const READ_EVERY_MS = 500;

interface Kind {
  group: string;
  resource: string;
}

/** Watches a clean run or a trial until its program is at rest, and records how its objects are by then. */
export async function untilAtRest(runtime: ScenarioRuntime, signal: AbortSignal): Promise<void> {
  const { timeline, recording } = runtime;
  for (;;) {
    const objects = timeline.start.trial?.operator === undefined ? {} : await readObjects(runtime, signal);
    const isSame = JSON.stringify(objects) === JSON.stringify(timeline.endState?.objects);
    const at = recording.record({ type: 'end-state', ...(!isSame && { objects }) });
    const until = watchedUntil(timeline);
    if (until <= at) return;
    await sleep(Math.min(until - at, Math.max(READ_EVERY_MS, restsAt(timeline) - at)), signal);
  }
}

/** The scenario's nodes, and what the program has written here or in the clean runs. The watch shows the pods. */
async function readObjects(runtime: ScenarioRuntime, signal: AbortSignal): Promise<Record<string, Facts>> {
  const { timeline } = runtime;
  const { end = {}, resources = [] } = timeline.start.trial?.clean ?? {};
  const writes = writesOf(timeline).filter(({ group, resource }) => !!group || resource !== 'pods');
  const written = writes.map((call) => stableNameOf(call, timeline));
  const wanted = new Set([...written, ...Object.keys(end)]);
  const kinds = [{ group: '', resource: 'nodes' }, ...resources, ...writes]
    .map(({ group = '', resource }) => ({ group, resource }))
    .filter(({ group, resource }) => !!group || resource !== 'pods');
  const lists = [...groupBy(kinds, ({ group, resource }) => `${group}/${resource}`).values()].map(async ([kind]) =>
    (await listAll(runtime, kind, signal)).flatMap((object) => {
      const { name = '', namespace } = object.metadata ?? {};
      const stable = stableNameOf({ resource: kind.resource, name, namespace }, timeline);
      const isWanted = kind.resource === 'nodes' && !kind.group ? timeline.nodes.has(name) : wanted.has(stable);
      return isWanted ? [[stable, factsOf(kind, object, (text) => stableName(timeline, text))] as const] : [];
    }),
  );
  const absent = Object.fromEntries(written.map((name) => [name, { [COUNT]: '0' }]));
  return { ...absent, ...mergedByName((await Promise.all(lists)).flat()) };
}

/** A call does not say in which version it was made, and a group need not serve each kind in each. */
async function listAll(
  { api }: ScenarioRuntime,
  { group, resource }: Kind,
  signal: AbortSignal,
): Promise<ReadObject[]> {
  const served = group ? await api.get<V1APIGroup>(`/apis/${group}`, { signal }).catch(ignoring(404)) : undefined;
  const bases = group ? (served?.versions ?? []).map(({ groupVersion }) => `/apis/${groupVersion}`) : ['/api/v1'];
  for (const base of bases) {
    const found = await api.list<ReadObject>(`${base}/${resource}`, {}, { signal }).catch(ignoring(404, 405));
    if (found) return found.items;
  }
  return [];
}
