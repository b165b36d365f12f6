import { dump } from 'js-yaml';
import { COPIED_KINDS } from '../../cluster/existing/copied-kinds.js';
import { isA } from '../../input/kinds.js';
import { checkFields } from '../../install/check-fields.js';
import { isOnlyAboutProblems } from '../../report/problems/wording.js';
import { counted } from '../../report/wording.js';
import type { RunEnv } from '../../run/cluster/open-cluster.js';
import { Session } from '../../run/session.js';
import type { Options } from '../../settings/precedence.js';
import { replayCommand } from '../../settings/replay.js';
import { settingsOf } from '../../settings/settings.js';
import { InputError } from '../../support/input-error.js';
import { provedFixes } from './answer/prove.js';
import { record } from './answer/record.js';
import { type Copy, serves } from './copy/copy.js';
import { copyOf } from './copy/make-copy.js';
import { type Question, questionOf } from './question.js';
import { Rehearsal } from './rehearsal.js';
import { isOwnFiles, readSource } from './source/read.js';
import type { Source } from './source/source.js';
import { releaseFor } from './source/version.js';
import { Bench } from './trials/bench.js';

/** The options that describe the user's cluster mean nothing to the throwaway one. */
const ON_THE_COPY = {
  cluster: 'embedded',
  kubeconfig: undefined,
  context: undefined,
  namespace: undefined,
  nodeSelector: undefined,
} as const;

/** Copies manifests, a dump or a cluster to a throwaway one, and says what each disruption does to its workloads. */
export async function rehearseCommand(options: Options<'rehearse'>, paths: string[]): Promise<number> {
  if (options.versions.length > 1) throw new InputError('A rehearsal is on one version. Give --kubernetes only one.');
  const settings = { ...settingsOf({ ...options, ...ON_THE_COPY }), operators: [] };
  const source = await readSource(paths, options);
  const { chosen, ...copy } = copyOf(source, options.file?.nodes);
  const question = questionOf(copy, options);

  const session = new Session('rehearse', { ...settings, reads: paths.filter((path) => path !== '-') });
  const { folder, signal, say, status, afterReports, run } = session;
  const runEnv: RunEnv = { settings, folder, signal, say, status, afterReports };
  if (chosen) {
    const pools = dump({ nodes: chosen }, { flowLevel: 2, lineWidth: -1, noRefs: true });
    say(`The input has no nodes, so these were chosen. To rehearse on others, put yours in evictest.yaml:\n\n${pools}`);
  }
  const rehearseOn = async (bench: Bench, version: string) => {
    await checkManifests(source, bench);
    const rehearsalOf = (asked: Question, what: string) =>
      new Rehearsal(bench, asked, ({ done, all }) => status(`${what}: ${done} of ${all} done`));
    const answer = await rehearsalOf(question, 'Trials').run(copy);
    record(session, answer, question, { files: isOwnFiles(paths, source) ? paths : [], version });
    if (options.skipFixes) return;
    const fixes = await provedFixes(answer, question, {
      folder,
      version,
      async again(asked, fixed, only) {
        const second = await rehearsalOf(asked, 'Trying the fixes').run(fixed, only);
        for (const { result } of second.tried) bench.discard(result);
        return second;
      },
    });
    run.problems = run.problems?.map((problem, index) => ({ ...problem, fix: fixes[index] }));
  };
  try {
    const version = await releaseFor(source, runEnv);
    say(`Rehearsing ${sizeOf(copy)}, on Kubernetes ${version}`);
    const bench = new Bench(
      copy,
      version,
      runEnv,
      replayCommand(options, { command: 'rehearse', args: paths, version }),
    );
    await rehearseOn(bench, version).finally(() => bench.close());
  } catch (error) {
    session.error(error);
  }
  for (const result of run.results.filter((one) => !isOnlyAboutProblems(one) && !signal.aborted))
    session.progress.print(`\n${session.explain(result)}`);
  return session.finish();
}

function sizeOf({ members, nodes }: Copy): string {
  const pods = members.flatMap(({ seats }) => seats).length;
  return `${counted(members.filter(serves).length, 'workload')}${pods > 0 ? ` with ${counted(pods, 'pod')}` : ''} on ${counted(nodes.length, 'node')}`;
}

/** The API server would drop a misspelt field, and the answer would be about another workload. */
async function checkManifests({ items }: Source, bench: Bench): Promise<void> {
  const kinds = ['CronJob', ...COPIED_KINDS.map(({ kind }) => kind)];
  const written = items.flatMap(({ object, isStored }) => (!isStored && isA(object, ...kinds) ? object : []));
  const wayOut = 'If the field is of a later version, name that version with --kubernetes.';
  if (written.length > 0) await checkFields((await bench.shared()).cluster.api, written, { wayOut });
}
