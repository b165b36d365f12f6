import { statSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { dump } from 'js-yaml';
import { COPIED_KINDS } from '../../cluster/existing/copied-kinds.js';
import { DISRUPTIONS, isOpen, keyOf, type Problem } from '../../history/rehearsal.js';
import { isA } from '../../input/kinds.js';
import { checkFields } from '../../install/check-fields.js';
import { parseSelector } from '../../model/kubernetes/parse-selector.js';
import { isSelectedBy } from '../../model/kubernetes/selector.js';
import { parseTaint } from '../../model/kubernetes/taint.js';
import { isOnlyAboutProblems, patchText } from '../../report/problems/wording.js';
import { counted } from '../../report/wording.js';
import type { RunEnv } from '../../run/cluster/open-cluster.js';
import { Session } from '../../run/session.js';
import { checkApplicable } from '../../script/verbs/node.js';
import type { Options } from '../../settings/precedence.js';
import { replayCommand } from '../../settings/replay.js';
import { settingsOf } from '../../settings/settings.js';
import { firstFew } from '../../support/first-few.js';
import { InputError } from '../../support/input-error.js';
import { fixesFor } from './answer/fixes.js';
import { save } from './answer/save.js';
import { writeStepFiles } from './answer/step-files.js';
import { type Copy, type Member, serves } from './copy/copy.js';
import { copyOf } from './copy/make-copy.js';
import { type Answer, doubtsOf, isConclusive, type Question, Rehearsal } from './rehearsal.js';
import { readCluster } from './source/from-cluster.js';
import { readFiles } from './source/from-files.js';
import type { Source } from './source/source.js';
import { releaseFor } from './source/version.js';
import { Bench } from './trials/bench.js';
import { hasZones } from './trials/plan.js';
import type { Finding } from './trials/trial.js';

/** Copies manifests, a dump or a cluster to a throwaway one, and says what each disruption does to its workloads. */
export async function rehearseCommand(options: Options<'rehearse'>, paths: string[]): Promise<number> {
  // As in `run`.
  setFlagsFromString('--heap-growing-percent=75');
  const { kubeconfig, context, namespace, nodeSelector, taints, ...forTheCopy } = options;
  if (options.versions.length > 1) throw new InputError('A rehearsal is on one version. Give --kubernetes only one.');
  const settings = { ...settingsOf({ ...forTheCopy, cluster: 'embedded' }), operators: [] };
  const source = await sourceOf(paths, options);
  const { chosen, ...copy } = copyOf(source, options.file?.nodes);
  const question = questionOf(copy, options);

  const session = new Session('rehearse', { ...settings, reads: paths.filter((path) => path !== '-') });
  const { folder, signal, say, status, afterReports } = session;
  const runEnv: RunEnv = { settings, folder, signal, say, status, afterReports };
  if (chosen) {
    const pools = dump({ nodes: chosen }, { flowLevel: 2, lineWidth: -1, noRefs: true });
    say(`The input has no nodes, so these were chosen. To rehearse on others, put yours in evictest.yaml:\n\n${pools}`);
  }
  let bench: Bench | undefined;
  try {
    const version = await releaseFor(source, runEnv);
    const pods = copy.hasOwnPods ? ` with ${counted(copy.members.flatMap(({ seats }) => seats).length, 'pod')}` : '';
    const workloads = counted(copy.members.filter(serves).length, 'workload');
    say(`Rehearsing ${workloads}${pods} on ${counted(copy.nodes.length, 'node')}, on Kubernetes ${version}`);
    bench = new Bench(copy, version, runEnv, replayCommand(options, { command: 'rehearse', args: paths, version }));
    await checkManifests(source, bench);
    const rehearsalFor = (what: string, asked: Question) =>
      new Rehearsal(bench as Bench, asked, ({ done, all }) => status(`${what}: ${done} of ${all} done`));
    const answer = await rehearsalFor('Trials', question).run(copy);
    record(session, answer, question, isOwnFiles(paths, source) ? paths : []);

    const open = answer.findings.filter(({ member }) => isOpen({ accepted: question.acceptanceOf(keyOf(member)) }));
    const { copy: fixed, patches } = fixesFor(answer.copy, options.skipFixes ? [] : open, version);
    const patched = open.filter(({ member }) => patches.has(keyOf(member)));
    if (patched.length > 0) {
      const asked = { ...question, isAbout: (member: Member) => patches.has(keyOf(member)) };
      const again = await rehearsalFor('Trying the fixes', asked).run(
        fixed,
        patched.map(({ disruption }) => disruption),
      );
      for (const { result } of again.tried) bench.discard(result);
      const files = new Map(
        [...patches].map(([key, fix]) => [key, save(folder, 'fixes', key, `${fix.advice}.`, patchText(fix))]),
      );
      for (const [index, finding] of answer.findings.entries()) {
        const [problem, key] = [session.run.problems?.[index], keyOf(finding.member)];
        const fix = patches.get(key);
        if (problem && fix) problem.fix = { ...fix, file: files.get(key), proved: isGone(finding, again) };
      }
    }
  } catch (error) {
    session.error(error);
  }
  await bench?.close().catch((error: unknown) => session.error(error));
  for (const result of session.run.results.filter((one) => !isOnlyAboutProblems(one) && !signal.aborted))
    session.progress.print(`\n${session.explain(result)}`);
  return session.finish();
}

/** A kubeconfig that is set for other commands does not make this one read a cluster beside its files. */
async function sourceOf(
  paths: readonly string[],
  { kubeconfig, context, namespace, choices }: Options<'rehearse'>,
): Promise<Source> {
  const readsCluster = kubeconfig !== undefined && (paths.length === 0 || choices.kubeconfig?.source === 'flag');
  if (paths.length === 0 && !readsCluster)
    throw new InputError(
      'There is nothing to rehearse. Name files or folders, "-" for standard input, or --kubeconfig FILE.',
    );
  const files = await readFiles(paths);
  if (!readsCluster) return files;
  const cluster = await readCluster({ kubeconfig, context, namespace });
  return { ...cluster, items: [...cluster.items, ...files.items], remarks: [...cluster.remarks, ...files.remarks] };
}

function questionOf(copy: Copy, { nodeSelector, namespace, taints: typed, claims }: Options<'rehearse'>): Question {
  const taints = typed.map(parseTaint);
  taints.forEach(checkApplicable);
  const selector = nodeSelector === undefined ? {} : parseSelector(nodeSelector);
  const nodes = copy.nodes.filter(({ options }) => isSelectedBy(selector, options.labels));
  if (nodes.length === 0)
    throw new InputError(
      `--node-selector ${nodeSelector ?? ''} selects none of the ${counted(copy.nodes.length, 'node')}. Check their labels, or give pools under "nodes" in evictest.yaml.`,
    );
  const isAbout = (member: Member) => (namespace ?? member.namespace) === member.namespace;
  if (!copy.members.some(isAbout))
    throw new InputError(
      `There is no workload in the namespace ${namespace ?? ''}. There are some in ${firstFew([...new Set(copy.members.map((one) => one.namespace))])}.`,
    );
  const accepted = new Map(claims.accept?.map((acceptance) => [acceptance.workload, acceptance]));
  return { nodes, taints, isAbout, acceptanceOf: (key) => accepted.get(key) };
}

/** The API server would drop a misspelt field, and the answer would be about another workload. */
async function checkManifests({ items }: Source, bench: Bench): Promise<void> {
  const kinds = ['CronJob', ...COPIED_KINDS.map(({ kind }) => kind)];
  const written = items.flatMap(({ object, isStored }) => (!isStored && isA(object, ...kinds) ? object : []));
  const wayOut = 'If the field is of a later version, name that version with --kubernetes.';
  if (written.length > 0) await checkFields((await bench.shared()).cluster.api, written, { wayOut });
}

/** Whether a step file can create the input as it is. */
function isOwnFiles(paths: readonly string[], { items }: Source): boolean {
  const canBeReadAgain = (path: string) => path !== '-' && !statSync(path).isFIFO() && !/\.(t?gz|tar)$/.test(path);
  return paths.every(canBeReadAgain) && items.every(({ object, isStored }) => !isStored && !isA(object, 'Node'));
}

function isGone({ member, disruption }: Finding, { tried, findings, unknown }: Answer): boolean {
  const own = tried.filter(({ trial }) => trial.disruptions.includes(disruption));
  const remains = findings.some((one) => keyOf(one.member) === keyOf(member) && one.disruption === disruption);
  return own.length > 0 && own.every(isConclusive) && !remains && !doubtsOf(unknown)({ member, disruption });
}

function record({ run, folder }: Session, answer: Answer, question: Question, files: readonly string[]): void {
  const { copy, tried, findings } = answer;
  const { isAbout, acceptanceOf, taints } = question;
  const steps = writeStepFiles(folder, copy, findings, files);
  const elsewhere = new Set(copy.members.filter((member) => !isAbout(member)).map(keyOf));
  run.results.push(...tried.map(({ result }) => result));
  run.problems = findings.map((finding): Problem => {
    const { member, disruption, outcome, reason, downSeconds, stillDown, trial } = finding;
    const { namespace, kind, name, place } = member;
    const rest = { stillDown, trial: trial.id, steps: steps.get(finding), accepted: acceptanceOf(keyOf(member)) };
    return { namespace, kind, name, ...place, disruption, outcome, cause: reason.words, downSeconds, ...rest };
  });
  const disruptions = DISRUPTIONS.map((disruption) => ({
    disruption,
    trials: tried.flatMap(({ trial }) => (trial.disruptions.includes(disruption) ? trial.id : [])),
  })).filter(({ trials }) => trials.length > 0);
  run.unknown = answer.unknown
    .filter(
      (one) =>
        !elsewhere.has(keyOf(one)) &&
        disruptions.some(({ disruption }) => (one.disruption ?? disruption) === disruption),
    )
    .map((one) => ({ ...one, accepted: acceptanceOf(keyOf(one)) }));

  const named = (members: readonly Member[]) =>
    firstFew([...new Set(members.filter(isAbout).map((one) => `${one.namespace}/${one.name}`))]);
  const awaiting = named(tried.flatMap(({ outcome }) => outcome?.awaiting ?? []));
  const unready = named(copy.members.filter(({ seats }) => seats.some(({ isUnready }) => isUnready)));
  const remarks = [
    ...copy.remarks,
    ...(tried[0]?.result.remarks ?? []).flatMap(({ text, ofWorkload }) => (ofWorkload ? text : [])),
    taints.length === 0 &&
      !hasZones(copy) &&
      'The loss of a zone was not tried, as the nodes are not in two zones or more.',
    unready && `Some pods were not ready to begin with: ${unready}.`,
    awaiting && `These StatefulSets serve on with fewer pods until a lost node is back or is deleted: ${awaiting}.`,
  ];
  const workloads = copy.members
    .filter((one) => isAbout(one) && serves(one))
    .map(({ namespace, kind, name }) => ({ namespace, kind, name }));
  run.rehearsed = { workloads, disruptions, remarks: remarks.flatMap((text) => text || []) };
}
