import { join } from 'node:path';
import { HistoryFile } from '../../history/history-file.js';
import { resultOf } from '../../history/results.js';
import type { Entry } from '../../model/history/entry.js';
import { judge } from '../../model/judge.js';
import { fold, keepAtHand } from '../../report/histories.js';
import { printable } from '../../report/printable.js';
import { explanation, resultLine } from '../../report/terminal.js';
import { counted } from '../../report/wording.js';
import { HistoryNames } from '../../run/output-folder.js';
import { Session } from '../../run/session.js';
import type { Options } from '../../settings/precedence.js';
import { replayCommand } from '../../settings/replay.js';
import { inWords } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { accountsOf } from './account.js';
import { otherBugsOf } from './other-bugs.js';
import { cancellationsOf, hintsOf } from './cancellations.js';
import type { Heading } from './history/draft.js';
import { nameOf } from './history/observations.js';
import { type Incident, incidentOf } from './incident.js';
import { isNamedBy } from './input/envelope.js';
import { readEvidence } from './input/read-evidence.js';
import type { Evidence, Found } from './input/records.js';
import { sourceLines, unusedLines } from './input/source-lines.js';
import { isConcerned } from './proof.js';
import { writeReplays } from './replay/write-replays.js';
import { statementOf } from './steps/statement.js';
import { versionAtViolations } from './version.js';

type ExplainSettings = Options<'explain'>;

const UNKNOWN = 'unknown';
const NO_NAME = 'with no name in its files';
const MOST_LINES = 40;
const WHOSE = { 'controller-manager': 'the controller manager', 'api-server': 'the API server', kubelet: 'a kubelet' };

/** Judges an incident from its logs and dumps, and writes the same reports as a run. */
export async function explainCommand(settings: ExplainSettings, paths: string[]): Promise<number> {
  const { pod: onlyPod, lagBudgetMs, clockSkewMs, claims } = settings;
  const [operators, replay] = [settings.file?.operators, replayCommand(settings, { command: 'explain', args: paths })];
  const steps = settings.steps === undefined ? undefined : statementOf(settings.steps, lagBudgetMs);
  const reads = [...paths, settings.steps ?? []].flat().filter((path) => path !== '-');
  const session = new Session('explain', { ...settings, reads });
  try {
    const found = await readEvidence(paths, session.signal);
    const incidents = found.clusters.map((evidence) => {
      const kubernetes = settings.kubernetes ?? evidence.versions[0]?.kubernetes ?? UNKNOWN;
      const heading = { ...namesOf(evidence, found, onlyPod), kubernetes, lagBudgetMs, replay, onlyPod, ...claims };
      const question = { ...heading, clockSkewMs, steps, operators };
      const incident = incidentOf(evidence, question);
      const atTheTime = settings.kubernetes ?? versionAtViolations(incident) ?? kubernetes;
      return atTheTime === kubernetes ? incident : incidentOf(evidence, { ...question, kubernetes: atTheTime });
    });
    const blocks = incidents.map((incident) => foundLines(incident, found, settings).join('\n'));
    const isOne = incidents.length === 1;
    session.progress.print([...blocks, unusedLines(found).join('\n')].filter(Boolean).join(isOne ? '\n' : '\n\n'));

    const output = { session, histories: new HistoryNames(), replays: new Set<string>() };
    for (const incident of askedAbout(incidents, settings)) {
      if (!isOne) session.progress.print(`\nCluster ${printable(incident.evidence.cluster ?? NO_NAME)}`);
      try {
        report(incident, found, output, settings);
      } catch (error) {
        session.error(error);
      }
    }
  } catch (error) {
    session.error(error);
  }
  return session.finish();
}

/** Each cluster has a result of its own. Its id has the cluster's name, with its place if another has that name too. */
function namesOf({ cluster }: Evidence, { clusters }: Found, onlyPod?: string): Pick<Heading, 'id' | 'title'> {
  const title = `what the evidence shows${onlyPod ? ` of pod ${onlyPod}` : ''}`;
  if (clusters.length === 1) return { id: 'incident', title };
  if (!cluster) return { id: 'incident', title: `${title} in the files that name no cluster` };
  const name = cluster.slice(cluster.lastIndexOf('/') + 1);
  const isShared = clusters.some((other) => other.cluster !== cluster && isNamedBy(other.cluster ?? '', name));
  return { id: `incident-${isShared ? cluster.replaceAll('/', '.') : name}`, title: `${title} in cluster ${cluster}` };
}

/** `--pod` and `--steps` ask about the clusters that have that pod or those steps. If none has, each result says so. */
function askedAbout(incidents: Incident[], { pod, steps }: ExplainSettings): Incident[] {
  const narrowed = (some: Incident[], test: (one: Incident) => boolean) => (some.some(test) ? some.filter(test) : some);
  const withPod = narrowed(incidents, ({ entries }) =>
    entries.some((one) => one.type === 'pod' && nameOf(one) === pod),
  );
  return steps ? narrowed(withPod, ({ isGivenSteps, hasBodies }) => isGivenSteps || hasBodies) : withPod;
}

function foundLines(
  { evidence, kubernetes, coverage, clocks, isGivenSteps }: Incident,
  { clusters }: Found,
  settings: ExplainSettings,
): string[] {
  const sign = evidence.versions.find((one) => one.kubernetes === kubernetes);
  const version = settings.kubernetes ?? (sign && `${sign.kubernetes}, the version of ${WHOSE[sign.of]}`);
  const ahead = clocks.ranges.map(({ from, to }) => `${inWords(from)} to ${inWords(to)}`).join(' and ');
  const rows = [
    ['Kubernetes', version ?? 'the evidence does not show its version. Give it with --kubernetes'],
    ...(ahead
      ? [['API servers', `${coverage.servers.length}; against the first one's clock, the rest are ahead by ${ahead}`]]
      : []),
    ...(settings.steps
      ? [['steps', `${settings.steps}, ${isGivenSteps ? 'paired with the writes in the audit log' : 'not used'}`]]
      : []),
  ];
  const lineOf = ([label = '', text = '']: string[]) => printable(label.padEnd(13) + text);
  const cluster = evidence.cluster ?? (clusters.length > 1 && NO_NAME);
  return [...(cluster ? [lineOf(['cluster', cluster])] : []), ...sourceLines(evidence), ...rows.map(lineOf)];
}

/** What a reader of the reports must know besides the verdict. */
function caveatsOf(
  { evidence, isGivenSteps, coverage, nodes, devices }: Incident,
  { steps }: ExplainSettings,
): string[] {
  const isAssumed = [...nodes.values()].some(({ undated }) => undated.some((taint) => taint.isAssumed));
  return [
    isGivenSteps &&
      `This verdict holds given these steps: ${steps ?? ''}. The audit log has no bodies, so the taints and tolerations are those of the steps. Only their pods are judged.`,
    !isGivenSteps &&
      coverage.whole &&
      evidence.pods.length === 0 &&
      'There is no dump of the pods, so a pod that the audit log never shows is not judged.',
    devices.entries.some(({ type }) => type === 'claim') &&
      'A DeviceTaintRule that is older than the audit log, and was not written in it, is not known. To see the rules: kubectl get devicetaintrules',
    isAssumed && 'The dump does not say when one of its taints was applied. It is taken to be at least a minute old.',
  ].flatMap((caveat) => caveat || []);
}

/** Where the results of all clusters go, and the names that their files have taken. */
interface Output {
  session: Session;
  histories: HistoryNames;
  replays: Set<string>;
}

function report(incident: Incident, { problems }: Found, output: Output, settings: ExplainSettings): void {
  const { folder, progress, run } = output.session;
  const { timeline, outcomes } = fold(incident.entries);
  if (
    timeline.start.kubernetes === UNKNOWN &&
    outcomes.some((outcome) => isConcerned(outcome, timeline) && !outcome.doubt)
  )
    throw new InputError(
      'The known bugs depend on the version of Kubernetes, and the evidence does not show it. Give it, as in --kubernetes 1.32.3.',
    );

  const { violations } = judge(timeline, outcomes);
  const cancellations = cancellationsOf(incident, timeline, outcomes, violations).map(
    ({ pod, at, harm, why }) => `"Cancelling deletion" for ${pod} at ${timeline.clock(at)}: ${harm}, as ${why}.`,
  );
  const listed = [...cancellations, ...hintsOf(incident, timeline, outcomes)];
  const notes = [...caveatsOf(incident, settings), ...problems, ...otherBugsOf(timeline, outcomes), ...listed].map(
    (text): Entry => ({
      type: 'note',
      at: timeline.now,
      text,
    }),
  );
  for (const note of notes) timeline.add(note);
  const { entries } = incident;
  entries.splice(-1, 0, ...notes);

  const history = output.histories.next(timeline.start.id);
  const file = new HistoryFile(join(folder, history));
  for (const entry of entries) file.append(entry);
  file.close();
  const result = resultOf(timeline.start, judge(timeline, outcomes), timeline.now, history);
  const replays = writeReplays(violations, timeline, folder, output.replays);
  result.steps = replays[0]?.file ?? null;
  // These have been printed, so the summary leaves them out.
  const printed = new Set([...listed, ...problems]);
  result.remarks = result.remarks.map((remark) => (printed.has(remark.text) ? { text: remark.text } : remark));
  run.results.push(result);
  keepAtHand(result, entries);

  const { colours } = progress;
  const brief = { ...result, steps: null, remarks: result.remarks.filter(({ text }) => !printed.has(text)) };
  const blocks = [
    `Times are in UTC, on ${timeline.start.startedAt.slice(0, 10)} unless they have a date.`,
    ...accountsOf({ incident, timeline, outcomes, result }, colours),
    firstLines(listed).map(printable).join('\n'),
    result.verdict === 'pass' ? resultLine(result, colours) : explanation(brief, entries, colours, run.strict),
    firstLines(replays.map(({ command }) => printable(`To replay it: ${command}`))).join('\n'),
  ];
  for (const block of blocks.filter(Boolean)) progress.print(`\n${block}`);
}

function firstLines(lines: string[]): string[] {
  const more = lines.length - MOST_LINES;
  return more > 0
    ? [...lines.slice(0, MOST_LINES), `And ${counted(more, 'more line')} like these in the reports.`]
    : lines;
}
