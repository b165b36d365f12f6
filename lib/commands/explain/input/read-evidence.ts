import { dirname } from 'node:path';
import type { Span } from '../../../model/history/span.js';
import { compareVersions } from '../../../model/kubernetes/version.js';
import { printable } from '../../../report/printable.js';
import { counted } from '../../../report/wording.js';
import { InputError } from '../../../support/input-error.js';
import { sourcesByCluster } from './clusters.js';
import { Collector } from './collector.js';
import { giveYears } from './controller-log.js';
import { type FileVisitor, visitFiles } from './files.js';
import { readFile } from './read-file.js';
import type { ControllerLine, Evidence, Found, Source, VersionSign } from './records.js';

const MOST_TRUSTED_FIRST: VersionSign['of'][] = ['controller-manager', 'api-server', 'kubelet'];
const MOST_PROBLEMS = 20;

/**
 * Reads these files and folders, and `-` for standard input. What is damaged is left out and named in `problems`.
 * Throws an `InputError` if a path is wrong, a limit is passed or nothing is of use.
 */
export async function readEvidence(paths: readonly string[], signal?: AbortSignal): Promise<Found> {
  const collector = new Collector();
  const { sources, problems } = collector;
  let otherFiles = 0;
  const visitor: FileVisitor = {
    async read(file, head, bytes) {
      if (!(await readFile(file, head, bytes, collector))) otherFiles++;
    },
    unreadable(file, problem) {
      problems.push(problem);
      for (const source of sources) if (source.file.startsWith(`${file}/`)) source.incomplete = true;
    },
  };
  await visitFiles(paths, visitor, signal);
  const more = problems.splice(MOST_PROBLEMS).length;
  if (more > 0) problems.push(`There ${more > 1 ? 'are' : 'is'} ${counted(more, 'more problem')} with these files.`);
  if (sources.length === 0) throw nothingUsable(paths, problems);

  for (const source of sources) if (source.kind === 'dump') source.collected = collectionOf(source.file, collector);
  const logs = sources.filter((source) => source.kind === 'controller-log');
  const dated = sources.filter((source) => source.covers && !(source.kind === 'controller-log' && source.zoneUnknown));
  giveYears(logs, collector.controllerLines, dated[0]?.covers?.to);
  const { nodes, pods, controllerLines } = collector;
  const requests = collector.requests.all();
  const all = [...sourcesByCluster(sources, { requests, nodes, pods, controllerLines })].map(
    ([cluster, own]): Evidence => {
      const set = new Set(own);
      const isOwn = ({ source }: { source: Source }) => set.has(source);
      return {
        cluster,
        sources: own,
        requests: requests.filter(isOwn),
        nodes: nodes.filter(isOwn),
        pods: pods.filter(isOwn),
        events: collector.events.of(set),
        controllerLines: withoutCopies(controllerLines.filter(isOwn)),
        versions: versionsOf(own, collector),
      };
    },
  );
  const isUnused = ({ cluster, requests, pods }: Evidence) =>
    all.length > 1 && !cluster && requests.length + pods.length === 0;
  const unused = all.filter(isUnused).flatMap((evidence) => evidence.sources);
  return { clusters: all.filter((evidence) => !isUnused(evidence)), unused, problems, otherFiles };
}

/** A file that has nothing but a version may be of any cluster, so it counts only if no other cluster was read. */
function versionsOf(own: Source[], { versions, sources }: Collector): VersionSign[] {
  const isOwn = (sign: VersionSign) =>
    own.length === sources.length || own.some(({ file, cluster }) => file === sign.file && cluster === sign.cluster);
  const rank = ({ of }: VersionSign) => MOST_TRUSTED_FIRST.indexOf(of);
  return [...versions.values()]
    .filter(isOwn)
    .sort((a, b) => rank(a) - rank(b) || compareVersions(b.kubernetes, a.kubernetes));
}

function nothingUsable(paths: readonly string[], problems: string[]): InputError {
  const cause = `Nothing in ${paths.length > 3 ? `these ${paths.length} paths` : paths.join(', ')} can be used.`;
  const wayOut =
    "Give the API server's audit log, a dump of nodes, pods and Events as JSON or YAML, or the controller manager's log.";
  return new InputError([...problems, `${cause} ${wayOut}`].map(printable).join('\n'));
}

/** From the nearest folder around the file that has a `timestamp`. */
function collectionOf(file: string, { collections }: Collector): Span | undefined {
  for (let [path, folder] = [file, dirname(file)]; folder !== path; [path, folder] = [folder, dirname(folder)])
    if (collections.has(folder)) return collections.get(folder);
  return undefined;
}

/** A bundle may hold one log twice. */
function withoutCopies(lines: ControllerLine[]): ControllerLine[] {
  const byContent = new Map(lines.map((line) => [`${line.at} ${line.what} ${line.pod ?? ''}`, line]));
  return [...byContent.values()].sort((a, b) => a.at - b.at);
}
