import { incidentOf, isShown } from '#lib/commands/explain/incident.js';
import { readEvidence } from '#lib/commands/explain/input/read-evidence.js';
import { readHistory } from '#lib/history/read-history.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { fold } from '#lib/report/histories.js';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';

/** The entries of each audit log that `recordAudited` left in a folder. A control plane is killed, so the last line may be cut. */
export function logsIn(folder) {
  return readdirSync(folder)
    .filter((name) => name.startsWith('audit-'))
    .map((name) =>
      readFileSync(join(folder, name), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    );
}

export function folderOfLogs(files) {
  const text = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');
  return folderWith(Object.fromEntries(Object.entries(files).map(([name, entries]) => [name, text(entries)])));
}

/** The recorder's results that decide something, each with its namespace. */
export function recordedIn(folder) {
  const { results } = JSON.parse(readFileSync(join(folder, 'run/results.json'), 'utf8'));
  return results
    .filter(({ verdict }) => ['pass', 'known', 'fail'].includes(verdict))
    .map((result) => {
      const pods = [...Timeline.of(readHistory(join(folder, 'run', result.history))).pods.values()];
      const notEvicted = pods
        .filter(({ deletedAt, deletedByUsAt }) => deletedByUsAt !== undefined || deletedAt === undefined)
        .map(({ uid }) => uid);
      return { ...result, namespace: pods[0]?.namespace, notEvicted };
    });
}

/**
 * Explains these files of one control plane's log, and judges each scenario's namespace by itself. Each of `recorded`
 * that ran there is `same`, `inconclusive`, `flipped`, or `known` as `another bug`.
 */
export async function compare(recorded, entries, files = { 'audit.log': entries }) {
  const namespaces = new Set(entries.map(({ objectRef }) => objectRef?.namespace));
  const results = recorded.filter(({ namespace }) => namespace && namespaces.has(namespace));
  if (results.length === 0) return [];
  const question = {
    id: 'incident',
    title: '',
    replay: '',
    kubernetes: results[0].kubernetes,
    lagBudgetMs: 2000,
    clockSkewMs: 3000,
  };
  const incident = incidentOf((await readEvidence([folderOfLogs(files)])).clusters[0], question);
  const { timeline, outcomes } = fold(incident.entries);
  const isWhole = files['audit.log'] === entries;

  return results.map((result) => {
    const own = outcomes.filter(({ pod }) => pod.namespace === result.namespace);
    const shown = own.filter((outcome) => isShown(outcome, incident)).map(({ pod }) => pod.uid);
    // The log may show an eviction that came just before the scenario's own DELETE, or after the recording had ended.
    const isUnrecorded = ({ pod, kind }) => result.notEvicted.includes(pod.uid) && ['early', 'spurious'].includes(kind);
    const explained = judge(
      timeline,
      own.filter((outcome) => !isUnrecorded(outcome)),
    );
    if (explained.verdict === 'inconclusive' || shown.length === 0)
      return { result, explained, outcome: 'inconclusive' };

    // A log that lacks a pod makes no claim about it.
    const truths = result.violations.filter(({ uid }) => isWhole || shown.includes(uid));
    const areAll = (agree) =>
      explained.violations.every((one) => truths.some((truth) => truth.uid === one.uid && agree(truth, one)));
    const isRight =
      explained.verdict === 'pass' ? truths.length === 0 : areAll((a, b) => !a.knownIssue === !b.knownIssue);
    const outcome = !isRight ? 'flipped' : areAll((a, b) => a.knownIssue === b.knownIssue) ? 'same' : 'another bug';
    return { result, explained, outcome };
  });
}

export function describeComparison({ result, explained }) {
  const words = ({ verdict, reason, violations }) =>
    [
      verdict,
      reason,
      ...violations.map(({ kind, uid, knownIssue }) => `${kind} ${uid?.slice(0, 4)} ${knownIssue ?? 'unexplained'}`),
    ]
      .filter(Boolean)
      .join(', ');
  return `${result.id}: recorded ${words(result)}; explained ${words(explained)}`;
}
