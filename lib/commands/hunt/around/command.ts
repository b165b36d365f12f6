import { operatorNamed } from '../../../cluster/operators/operator.js';
import type { Result } from '../../../history/results.js';
import { causesIn } from '../../../report/causes.js';
import { counted } from '../../../report/wording.js';
import { operatorsFor, roundsOf } from '../../../run/cluster/groups.js';
import type { RunEnv } from '../../../run/cluster/open-cluster.js';
import { ClusterPool } from '../../../run/cluster/pool.js';
import { releasesOf } from '../../../run/cluster/releases.js';
import { inputsOf } from '../../../run/inputs/inputs.js';
import { recordInputs } from '../../../run/inputs/record-inputs.js';
import { HistoryNames } from '../../../run/output-folder.js';
import { Session } from '../../../run/session.js';
import { observing } from '../../../script/with-fault.js';
import type { Scenario } from '../../../script/scenario.js';
import { flagOf } from '../../../settings/option.js';
import type { Options } from '../../../settings/precedence.js';
import { replayOf } from '../../../settings/replay.js';
import { checkDistinct, selectScenarios } from '../../../settings/select.js';
import { type Settings, settingsOf } from '../../../settings/settings.js';
import { InputError, messageOf } from '../../../support/input-error.js';
import { accountAround } from '../wording.js';
import { HuntAround } from './hunt.js';
import { coverageLines, programOf, totalOf } from './wording.js';

/** Tries each scenario under every single fault of one program. */
export async function huntAround(names: string[], options: Options<'hunt'>): Promise<number> {
  const { operator, choices, forMs = Infinity, shrinkForMs, controlPlanes, shard } = options;
  // A variable or a key may be set for a whole CI job, so only a flag is refused.
  const misplaced = (['seed', 'history', 'devices'] as const).find((name) => choices[name]?.source === 'flag');
  if (misplaced)
    throw new InputError(`${flagOf(misplaced)} is for generated histories. Leave it out, or name no file.`);
  const settings = settingsOf(options);
  if (settings.cluster === 'existing')
    throw new InputError('The hunt around a file needs the fault relay. Use the embedded cluster, or --cluster kind.');
  const scenarios = (await selectScenarios(names, settings)).map((scenario) => observing(scenario, operator));
  checkDistinct(scenarios);
  if (operator !== undefined) checkOperator(operator, scenarios, settings);

  const inputs = inputsOf(scenarios, settings);
  const session = new Session('hunt', { ...settings, reads: inputs });
  const { folder, signal, say, status, afterReports, run } = session;
  const runEnv: RunEnv = { settings, folder, signal, say, status, afterReports, endless: true };
  const [historyNames, pathOf] = [new HistoryNames(folder), recordInputs(session, inputs, settings)];
  /** Each replay command as it works from the working folder, and not from the report's. */
  const fromHere = new Map<string, string>();
  run.findings = [];

  const huntOn = async (group: Scenario[], release: string) => {
    const pool = await ClusterPool.open(group, release, runEnv);
    const { kind, api } = pool.cluster;
    const around = group.length > 1 ? counted(group.length, 'scenario') : (group[0]?.id ?? '');
    say(`Hunting in ${programOf(operator)} around ${around}, on Kubernetes ${api.version} (${kind})`);
    const [spared] = operator === undefined ? operatorsFor(group, settings) : [];
    if (spared) say(`No fault is aimed at an operator. To hunt in one, add --operator ${spared.name}`);
    const inReport = (scenario: Scenario) => {
      const replay = replayOf(scenario, settings, api.version, pathOf);
      fromHere.set(replay, replayOf(scenario, settings, api.version));
      return replay;
    };
    const share = group.length / scenarios.length;
    const limits = { searchMs: forMs * share, repeatMs: shrinkForMs, controlPlanes, shard };
    const hunt = new HuntAround(pool, session, limits, { folder, names: historyNames, replayOf: inReport });
    await hunt.run(group).catch((error: unknown) => pool.fail(error));
    if (pool.signal.aborted) session.error(pool.signal.reason);
    await pool.close(pool.signal.aborted || run.results.some(({ verdict }) => !['pass', 'known'].includes(verdict)));
  };
  try {
    const [release] = await releasesOf(runEnv);
    for (const group of roundsOf(scenarios, settings).flat())
      if (!signal.aborted) await huntOn(group, release?.version ?? '');
  } catch (error) {
    session.error(error);
  }
  sumUp(session, (result) => ({ ...result, replay: fromHere.get(result.replay) ?? result.replay }));
  return session.finish();
}

function checkOperator(name: string, scenarios: readonly Scenario[], { operators }: Settings): void {
  try {
    operatorNamed(name, operators);
  } catch (error) {
    throw new InputError(`--operator: ${messageOf(error)}`);
  }
  const without = scenarios.find(({ needs }) => needs.operators && !needs.operators.includes(name));
  if (without)
    throw new InputError(
      `The operator ${name} is not at work in ${without.id}. Add it to that file's needs.operators.`,
    );
}

function sumUp(session: Session, asSeenHere: (result: Result) => Result): void {
  const { run, progress, signal } = session;
  const trials = run.results.filter(({ mode }) => mode === 'hunt');
  const causes = causesIn(trials, run.findings).flatMap((cause) => {
    const finding = run.findings?.find((one) => one.cause === cause.cause);
    const example = cause.results.find(({ history }) => history === finding?.history);
    return finding && example
      ? { cause, finding: Object.assign(finding, { count: cause.results.length }), example }
      : [];
  });
  const unexplained = causes.filter(({ cause }) => !cause.isKnown).map(({ example }) => example);
  const troubled = (['error', 'inconclusive'] as const).map((bad) => trials.find(({ verdict }) => verdict === bad));
  for (const result of new Set([...unexplained, ...troubled]))
    if (result) progress.print(`\n${session.explain(asSeenHere(result))}`);
  for (const { cause, example } of causes)
    progress.print(
      `\n${accountAround(cause, asSeenHere(example), progress.colours, signal.aborted || run.errors.length > 0)}`,
    );
  for (const covered of run.covered ?? []) {
    progress.say(`\n${coverageLines(covered).join('\n')}`);
    if (totalOf(covered, 'tried') === 0 && totalOf(covered, 'trials') > 0 && !signal.aborted)
      session.error(new InputError(`No fault was tried around ${covered.id}, so the hunt says nothing about it.`));
  }
}
