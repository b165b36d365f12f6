import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import type { Result } from '../../history/results.js';
import type { Recording } from '../../kube/recorder/recording.js';
import { sleep } from '../../support/clock.js';

const MOST_LINES = 60;
/** A scenario can end as soon as a pod is deleted. The operator logs that only when it has the reply. */
const LAST_LINES_MS = 1000;
/** Kubernetes' names are made of these. A dot ends a sentence more often than it is part of a name. */
const WORD = /[\w-]+/g;
const OF_A_SCENARIO = /^evictest-[0-9a-f]{8}-\d+/;

/** What each operator logged during a scenario about its namespaces, its nodes or its pods. */
export async function operatorLogsOf(
  operators: readonly RunningOperator[],
  recording: Recording,
  signal: AbortSignal,
): Promise<Pick<Result, 'operatorLogs'>> {
  if (operators.length === 0) return {};
  await sleep(LAST_LINES_MS, signal).catch(() => undefined);
  const { namespaces, nodes, pods } = recording.timeline;
  const certain = new Set([...namespaces.names, ...nodes.keys(), ...pods.keys()]);
  const podNames = new Set([...pods.values()].map(({ name }) => name));
  const isAbout = (line: string) => {
    const words: string[] = line.match(WORD) ?? [];
    if (words.some((word) => certain.has(word))) return true;
    // Another scenario may have a pod of the same name.
    return words.some((word) => podNames.has(word)) && !words.some((word) => OF_A_SCENARIO.test(word));
  };
  return {
    operatorLogs: operators.map(({ name, log }) => ({
      name,
      file: log.file,
      lines: log.linesSince(recording.clockAt(0)).filter(isAbout).slice(-MOST_LINES),
    })),
  };
}
