import type { Forbidden } from '../../cluster/operators/forbidden.js';
import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import { isPanic, troublesIn } from '../../cluster/operators/troubles.js';
import type { Result } from '../../history/results.js';
import type { Recording } from '../../kube/recorder/recording.js';
import { sleep } from '../../support/clock.js';

const MOST_LINES = 60;
const LONGEST_PANIC = 600;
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
  const isOfAnother = (line: string) => !isAbout(line) && !!line.match(WORD)?.some((word) => OF_A_SCENARIO.test(word));
  return {
    operatorLogs: operators.map(({ name, log, firstAtWorkAt }) => {
      const lines = log.linesSince(recording.clockAt(0));
      // What went wrong at its start may be why it does nothing.
      const troubles = troublesIn([...log.linesSince(0, firstAtWorkAt), ...lines].filter((line) => !isOfAnother(line)));
      return {
        name,
        file: log.file,
        lines: lines.filter(isAbout).slice(-MOST_LINES),
        ...(troubles.length > 0 && { troubles }),
      };
    }),
  };
}

/** Notes each operator's forbidden calls and its first panic in the history, until what it returns is called. */
export function noteTroubles(operators: readonly RunningOperator[], recording: Recording): () => void {
  const { timeline } = recording;
  const note = (text: string) => {
    if (!timeline.end && !timeline.notes.includes(text)) recording.record({ type: 'note', text });
  };
  const stops = operators.map(({ name, log, forbidden, firstAtWorkAt }) => {
    const onCall = (call: Forbidden) => {
      const { namespace = '' } = call;
      if (OF_A_SCENARIO.test(namespace) && !timeline.namespaces.names.includes(namespace)) return;
      note(`The operator ${name} ${forbidden.describe(call)}.`);
    };
    const onLine = (line: string) => {
      if (!isPanic(line)) return;
      note(`The operator ${name} had a panic: ${line.slice(0, LONGEST_PANIC)}`);
      log.listeners.delete(onLine);
    };
    forbidden
      .since(0)
      .filter(({ firstAt }) => firstAt <= firstAtWorkAt)
      .forEach(onCall);
    forbidden.listeners.add(onCall);
    log.listeners.add(onLine);
    return () => [forbidden.listeners.delete(onCall), log.listeners.delete(onLine)];
  });
  return () => stops.forEach((stop) => stop());
}
