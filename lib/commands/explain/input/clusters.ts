import { groupBy } from '../../../support/group-by.js';
import { isNamedBy } from './envelope.js';
import type { AuditedRequest, Evidence, Source } from './records.js';

/** What a source shows, by which another source can be seen to be of the same cluster. */
interface Marks {
  uids: Set<string | undefined>;
  /** Of nodes and pods. Two clusters may use the same ones. */
  names: Set<string | undefined>;
}

type Records = Pick<Evidence, 'nodes' | 'pods' | 'controllerLines'> & { requests: AuditedRequest[] };

/**
 * The sources of each cluster. A dump or a plain log names none, so it goes with the cluster whose objects it shows.
 * The sources that fit no cluster, or several, are under `undefined`.
 */
export function sourcesByCluster(sources: Source[], records: Records): Map<string | undefined, Source[]> {
  const named = [...new Set(sources.flatMap(({ cluster }) => cluster ?? []))];
  const clusters = named.filter((part) => !named.some((full) => full !== part && isNamedBy(full, part))).sort();
  if (clusters.length < 2) return new Map([[clusters[0], sources]]);

  const marksOf = marksIn(records);
  const shown = new Map(clusters.map((name) => [name, marksOf(sources.filter(({ cluster }) => cluster === name))]));
  const groups = groupBy(sources, (source) => {
    const candidates = clusters.filter((full) => !source.cluster || isNamedBy(full, source.cluster));
    if (candidates.length === 1) return candidates[0] ?? '';
    const own = marksOf([source]);
    const sharing = (kind: keyof Marks) =>
      candidates.filter((name) => [...own[kind]].some((mark) => mark && shown.get(name)?.[kind].has(mark)));
    return [sharing('uids'), sharing('names')].find(({ length }) => length === 1)?.[0] ?? '';
  });
  return new Map([...clusters, undefined].map((name) => [name, groups.get(name ?? '') ?? []]));
}

function marksIn({ requests, nodes, pods, controllerLines }: Records): (sources: Source[]) => Marks {
  const bySource = new Map<Source, Marks>();
  const saw = (source: Source, uid?: string, ...names: (string | undefined)[]) => {
    const marks = bySource.get(source) ?? { uids: new Set(), names: new Set() };
    bySource.set(source, marks);
    marks.uids.add(uid);
    for (const name of names) marks.names.add(name);
  };
  for (const { source, resource, namespace, name, node, pod, uid } of requests) {
    if (resource === 'nodes') saw(source, node?.uid, name);
    if (resource === 'pods' && name) saw(source, pod?.state.uid ?? uid, `${namespace ?? ''}/${name}`, pod?.state.node);
  }
  for (const { source, uid, state } of nodes) saw(source, uid, state.node);
  for (const { source, state } of pods) saw(source, state.uid, state.node);
  for (const { source, pod } of controllerLines) saw(source, undefined, pod);
  return (sources) => {
    const all = (kind: keyof Marks) => new Set(sources.flatMap((source) => [...(bySource.get(source)?.[kind] ?? [])]));
    return { uids: all('uids'), names: all('names') };
  };
}
