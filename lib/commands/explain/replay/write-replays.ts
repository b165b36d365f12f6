import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import type { PodLife } from '../../../model/history/lives.js';
import type { Timeline } from '../../../model/history/timeline.js';
import { findIssue } from '../../../model/known-issues.js';
import { exposuresOf } from '../../../model/rules/deadlines/device-taints/exposures.js';
import type { Violation } from '../../../model/verdict.js';
import { printable } from '../../../report/printable.js';
import { commandLine } from '../../../support/command-line.js';
import { replayedOf, usesStandIn } from './replayed.js';
import { stepsOf } from './steps.js';

const OF_DEADLINES: Violation['kind'][] = ['early', 'late', 'never', 'spurious'];
const DEFAULT_TIMEOUT_MINUTES = 5;
const RUNS_OF_A_RACE = '20';

/**
 * Writes a step file into `replays/` for each pod that the taint controller wronged, under a name that is not `taken`.
 * Answers with the path of each in the folder, and the command that runs it.
 */
export function writeReplays(
  violations: readonly Violation[],
  timeline: Timeline,
  folder: string,
  taken = new Set<string>(),
): { file: string; command: string }[] {
  return violations.flatMap((violation) => {
    const pod = timeline.pods.get(violation.uid ?? '');
    if (!pod?.node || violation.operator || !OF_DEADLINES.includes(violation.kind)) return [];
    // A replay has no devices.
    if ([pod, pod.previous].some((one) => one && exposuresOf(one, timeline).length > 0)) return [];
    const stem = `${pod.namespace}-${pod.name}`.replace(/[^a-z\d-]/gi, '-').slice(0, 150);
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
    taken.add(name);
    const { text, flags } = replayOf(pod, timeline, violation, `${name}.yaml`);
    const path = join(folder, 'replays', `${name}.yaml`);
    mkdirSync(join(folder, 'replays'), { recursive: true });
    writeFileSync(path, text);
    return { file: `replays/${name}.yaml`, command: commandLine('evictest', 'run', path, ...flags) };
  });
}

function replayOf(pod: PodLife, timeline: Timeline, violation: Violation, file: string) {
  const replayed = replayedOf(pod, violation.atMs + 1);
  const { steps, lengthMs, isByChance } = stepsOf(replayed, timeline, violation);
  const minutes = Math.ceil(lengthMs / 60_000) + 1;
  const flags = [
    ...['--kubernetes', timeline.start.kubernetes],
    ...(minutes > DEFAULT_TIMEOUT_MINUTES ? ['--timeout', `${minutes}m`] : []),
    ...(isByChance ? ['--repeat', RUNS_OF_A_RACE] : []),
  ];
  const issue = findIssue(violation.knownIssue ?? '');
  const comments = [
    `What was done to the pod ${pod.namespace}/${pod.name} and to ${replayed.nodes.map(({ name }) => name).join(' and ')}.`,
    `  ${commandLine('evictest', 'run', file, ...flags)}`,
    issue
      ? 'Its faults, if it has any, are there to bring the known bug about. They are not taken from the logs.'
      : 'No known bug explains the incident. If its cause was a race or a slow controller, these steps alone may pass.',
    ...(usesStandIn(replayed) ? ['A key stand-in/NAME takes the place of node.kubernetes.io/NAME.'] : []),
  ];
  const title = issue?.title ?? `${pod.name} is evicted when it is due, and not before`;
  const unwrapped = steps.map((step) => Object.fromEntries(Object.entries(step).map(withoutListOfOne)));
  const yaml = dump({ title, provokes: issue?.id, steps: unwrapped }, { flowLevel: 3, lineWidth: -1, noRefs: true });
  return { text: `${comments.map((line) => `# ${printable(line)}\n`).join('')}\n${yaml}`, flags };
}

function withoutListOfOne([key, value]: [string, unknown]): [string, unknown] {
  return [key, Array.isArray(value) && value.length === 1 ? value[0] : value];
}
