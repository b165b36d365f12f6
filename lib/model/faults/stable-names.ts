import type { Timeline } from '../history/timeline.js';
import { type Point, withoutRandomParts } from './single-fault.js';

/** The name of an object as it is in every run. A node is `node-1`, also where it is part of another name. */
export function stableName(timeline: Timeline, name: string): string {
  const { nodes, namespaces } = timeline;
  const longestFirst = (names: Iterable<string>) => [...names].sort((a, b) => b.length - a.length);
  let stable = name;
  // A real node's name may be as plain as `a`, so only whole parts of a name count.
  const rename = (from: string, to: string) =>
    (stable = stable.replace(new RegExp(`(?<=^|[-.])${from.replaceAll('.', '\\.')}(?=$|[-.])`), to));
  for (const node of longestFirst(nodes.keys()))
    if (name.includes(node)) rename(node, `node-${numberOf(node, timeline)}`);
  for (const one of longestFirst(namespaces.names)) if (stable.includes(one)) rename(one, namespaces.written(one));
  return withoutRandomParts(stable);
}

/** The same for where an object is. A namespace that is left out is the scenario's own, or none. */
export function stablePlace(
  timeline: Timeline,
  { name, namespace }: { name: string; namespace?: string },
): Pick<Point, 'name' | 'namespace'> {
  const written = namespace && timeline.namespaces.written(namespace);
  return { name: stableName(timeline, name), ...(written && written !== 'default' && { namespace: written }) };
}

/** A script has no numbers, so its nodes count in the order in which it first changes them. The others are all alike. */
function numberOf(node: string, { nodes, nodeNumbers, actionEntries }: Timeline): number | '*' {
  const changed = actionEntries.flatMap((action) => ('node' in action ? action.node : []));
  const place = [...new Set([...nodeNumbers.keys(), ...changed])].indexOf(node);
  return nodeNumbers.get(node) ?? (place >= 0 ? place + 1 : nodes.size === 1 ? 1 : '*');
}
