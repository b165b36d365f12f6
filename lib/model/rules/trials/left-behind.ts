import { inSeconds } from '../../../support/duration.js';
import { labelOf } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { CORDON, formatTaint, isSetByNodeController } from '../../kubernetes/taint.js';
import type { Breach } from './breach.js';
import { describeUndoing, kindOfUndoing, type Undoing, undoingAt } from './cancelled.js';
import { COUNT } from './end.js';
import { hasSucceeded, programName, stableNameOf, writesOf, takeOverOf } from './program.js';

// Nothing left behind: what the program put on the cluster for a trigger goes when that trigger is undone.

const KUBERNETES_FINALIZER = /^(foregroundDeletion|orphan|kubernetes)$|(^|\.)(kubernetes|k8s)\.io\//;

interface Leftover {
  about: string;
  what: string;
}

/** As things stand. Where the file itself undoes its trigger, the clean runs say what may stay. */
export function leftBehindBreaches(timeline: Timeline): Breach[] {
  const undoing = takeOverOf(timeline)?.change === 'undo' ? undoingAt(timeline.now, timeline) : undefined;
  if (!undoing) return [];
  const at = timeline.endState?.at ?? timeline.now;
  return [...onNodes(undoing, timeline), ...onObjects(undoing, timeline), ...onPods(timeline)].map(
    ({ about, what }) => ({
      kind: 'left-behind',
      about,
      at,
      expected: `${programName(timeline)} to leave nothing behind after ${describeUndoing(undoing)}`,
      observed: `at ${inSeconds(at)}, ${what}`,
    }),
  );
}

function onNodes({ covers, triggeredAt }: Undoing, timeline: Timeline): Leftover[] {
  const writes = writesOf(timeline).filter(
    (call) => call.resource === 'nodes' && !call.subresource && hasSucceeded(call),
  );
  return [...timeline.nodes.values()].flatMap(({ name, standing, gone }) => {
    if (gone || !covers(name) || !writes.some((call) => call.name === name && call.at >= triggeredAt)) return [];
    return standing.flatMap(({ taint, ours, arrived }) => {
      if (ours || arrived.to < triggeredAt) return [];
      if (taint.key === CORDON.key) return { about: 'cordon', what: `${name} is still cordoned` };
      if (isSetByNodeController(taint)) return [];
      return {
        about: 'taint',
        what: `${name} still has the taint ${formatTaint(taint)}, which came at ${inSeconds(arrived.to)}`,
      };
    });
  });
}

function onObjects({ steps }: Undoing, timeline: Timeline): Leftover[] {
  const { end = {}, temporary = {} } = timeline.start.trial?.clean ?? {};
  const written = new Set(writesOf(timeline).map((call) => stableNameOf(call, timeline)));
  return Object.entries(timeline.endState?.objects ?? {}).flatMap(([object, facts]) => {
    if (!written.has(object) || facts[COUNT] === '0') return [];
    const [resource = ''] = object.split('/');
    if (steps.some((step) => kindOfUndoing(step) === temporary[object]))
      return { about: resource, what: `${object} still exists. In the clean runs, the program deletes it` };
    const clean = end[object];
    // On an object that stays, a finalizer is usual. It is left over only if the clean runs end without it.
    const isLeft = (fact: string) =>
      'deleting' in facts || (clean?.[COUNT] === facts[COUNT] && !(fact in (clean ?? {})));
    return Object.keys(facts)
      .filter((fact) => fact.startsWith('finalizer ') && !KUBERNETES_FINALIZER.test(fact.slice('finalizer '.length)))
      .filter(isLeft)
      .map((fact) => ({ about: `finalizer ${resource}`, what: `${object} still has the ${fact}` }));
  });
}

function onPods(timeline: Timeline): Leftover[] {
  const edited = new Set(
    writesOf(timeline).flatMap(({ method, repliedUid }) => (method === 'DELETE' ? [] : repliedUid)),
  );
  return [...timeline.pods.values()].flatMap((pod) => {
    const names = pod.goneAt === undefined && edited.has(pod.uid) ? (pod.finalizers?.at(-1)?.names ?? []) : [];
    return names
      .filter((name) => !KUBERNETES_FINALIZER.test(name))
      .map((name) => ({ about: 'finalizer pods', what: `pod ${labelOf(pod)} still has the finalizer ${name}` }));
  });
}
