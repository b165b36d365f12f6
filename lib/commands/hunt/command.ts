import { randomInt } from 'node:crypto';
import { limitsTheRate } from '../../cluster/flags/consequences.js';
import { now } from '../../support/clock.js';
import { formatDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { histories } from '../../report/causes.js';
import { Session } from '../../run/session.js';
import type { Options } from '../../settings/precedence.js';
import { type Settings, settingsOf } from '../../settings/settings.js';
import { releasesOf } from '../../run/cluster/releases.js';
import { TestCluster } from '../../run/cluster/test-cluster.js';
import { defineScenario } from '../../script/scenario.js';
import { huntAround } from './around/command.js';
import { CONTROLLER } from './controller/target.js';
import { DEVICES } from './devices/target.js';
import { Findings } from './findings.js';
import { Hunt, type HuntPlan } from './hunt.js';
import { operatorTarget } from './operator/target.js';
import { showing } from './pace.js';
import { ResultSpool } from './result-spool.js';
import { accountOf, headed, tallyOf } from './wording.js';

/** Its controller has no rate limit, and the hunt paces itself by how fast it answers. */
const ON_EMBEDDED = { places: 250, evictionsPerSecond: 1000 };

const SEARCH_MS = 60_000;

/** Hunts around the scenarios that are named. With none, it generates them, and shrinks each finding to a step file. */
export async function huntCommand(options: Options<'hunt'>, names: string[]): Promise<number> {
  const { operator, devices, seed, history, shard, choices, versions } = options;
  if (versions.length > 1)
    throw new InputError('A hunt runs on one version. Give --kubernetes one, and hunt again for the next.');
  if (names.length > 0) return huntAround(names, options);
  if (choices.controlPlanes?.source === 'flag')
    throw new InputError('--control-planes is for the hunt around a file. Name a file, or leave it out.');
  if (devices && operator !== undefined)
    throw new InputError('--devices and --operator each choose what to hunt in. Give only one of them.');
  const canShard = seed !== undefined && history === undefined;
  // A variable or a key may be set for a whole CI job, so only the flag is refused where it does not apply.
  if (!canShard && choices.shard?.source === 'flag')
    throw new InputError('--shard needs the --seed that all the shards share, and does not go with --history.');
  if (history !== undefined && seed === undefined)
    throw new InputError('--history needs the --seed that it came from.');

  const settings = settingsOf({ ...options, shard: canShard ? shard : undefined });
  const plan = {
    target: operator !== undefined ? operatorTarget(operator, settings) : devices ? DEVICES : CONTROLLER,
    seed: seed ?? randomInt(1, 1_000_000),
    searchMs: options.forMs ?? SEARCH_MS,
    shrinkMs: options.shrinkForMs,
    only: history,
  };
  return runHunt(plan, settings);
}

async function runHunt(plan: HuntPlan, settings: Settings): Promise<number> {
  const { timeScale } = settings;
  if (timeScale === 'auto' || timeScale < 1)
    throw new InputError("A hunt's histories are as short as is safe already. Leave out --time-scale, or make it 1.");
  const neededMs = plan.target.longestMs * timeScale + 6 * settings.lagBudgetMs;
  if (settings.timeoutMs < neededMs)
    throw new InputError(
      `--timeout is too short for generated histories. Make it ${formatDuration(neededMs)} or more.`,
    );

  const session = new Session('hunt', settings);
  const { folder, signal, say, status, afterReports } = session;
  plan.target.notices.forEach(say);
  const limits = settings.cluster === 'embedded' && !limitsTheRate(settings.clusterOptions) ? ON_EMBEDDED : {};
  const runEnv = { settings, folder, signal, say, status, afterReports, endless: true };
  const scenarios = plan.target.clusterNeeds.map((needs) => defineScenario('hunt', { needs }, () => undefined));
  const testCluster = await releasesOf(runEnv)
    .then(([release]) => TestCluster.open(scenarios, release?.version ?? '', runEnv, limits))
    .catch((error: unknown) => session.error(error));
  if (!testCluster) return session.finish();

  await huntOn(testCluster, plan, session).catch((error: unknown) => testCluster.fail(error));
  if (testCluster.signal.aborted) session.error(testCluster.signal.reason);
  const wentWrong =
    testCluster.signal.aborted || session.run.results.some(({ verdict }) => verdict !== 'pass' && verdict !== 'known');
  await testCluster.close(wentWrong).catch((error: unknown) => session.error(error));
  return session.finish();
}

async function huntOn(testCluster: TestCluster, plan: HuntPlan, session: Session): Promise<void> {
  const { folder, progress, say, status } = session;
  const [findings, spool] = [new Findings(folder, plan.target), new ResultSpool(folder)];
  const hunt = new Hunt(plan, testCluster, session, findings, spool);
  const { kind, api } = testCluster.cluster;
  const [name, faults] = [plan.target.name, hunt.source.offer.faults ? '' : ', without faults'];
  say(`Hunting ${name ? `in ${name} ` : ''}with seed ${plan.seed} on Kubernetes ${api.version} (${kind})${faults}`);

  await hunt.checkDescription().catch((error: unknown) => {
    spool.close();
    throw error;
  });
  const began = now();
  const seconds = () => Math.round((now() - began) / 1000);
  const pace = () =>
    `${histories(spool.total)} in ${seconds()} s, ${Math.round((60_000 * spool.total) / (now() - began))} a minute`;
  await showing(() => status(`${pace()}; ${tallyOf(findings.all.map(headed))}`), hunt.search());
  progress.clear();
  say(`Judged ${pace()}; ${tallyOf(findings.all.map(headed))}`);

  const left = () => findings.all.filter(({ rate }) => !rate).length;
  if (plan.shrinkMs > 0)
    await showing(() => status(`Shrinking: ${left()} to go, after ${hunt.shrinkRuns} runs`), hunt.shrinkAll());
  progress.clear();

  const results = (session.run.results = spool.close());
  session.run.findings = findings.all.map(({ cause, file, count, rate }) => {
    return { cause, kubernetes: api.version, steps: file, replay: hunt.replayInReport(file), count, reproduced: rate };
  });
  const unexplained = findings.all.filter(({ known }) => !known).map(({ first }) => first.id);
  const troubled = (['error', 'inconclusive'] as const).map((bad) => results.find(({ verdict }) => verdict === bad));
  for (const result of [...results.filter(({ id }) => unexplained.includes(id)), ...troubled])
    if (result) progress.print(`\n${session.explain(hunt.asSeenHere(result))}`);
  for (const finding of findings.all)
    progress.print(`\n${accountOf(finding, hunt.replayOf(finding), progress.colours)}`);
}
