import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isFolder } from '../../input/files.js';
import { inputsOf } from '../../run/inputs/inputs.js';
import { Presenter } from '../../run/presenter.js';
import { Runner } from '../../run/scheduling/runner.js';
import { Session } from '../../run/session.js';
import { STEPS } from '../../settings/scenario-files.js';
import { checkDistinct, selectScenarios } from '../../settings/select.js';
import type { Options } from '../../settings/precedence.js';
import { type Settings, settingsOf } from '../../settings/settings.js';
import type { Scenario } from '../../script/scenario.js';
import { SCRIPT } from '../../script/script-inputs.js';
import { Interrupted } from '../../script/runtime/stopping.js';
import { InputError } from '../../support/input-error.js';
import { following } from '../../support/signals.js';
import { KeptClusters } from './kept-clusters.js';
import { Saves } from './saves.js';

/** Runs the files, and again whenever one is saved, until a signal comes. */
export async function devCommand(options: Options<'dev'>, paths: string[]): Promise<number> {
  const settings = settingsOf(options);
  if (settings.versions.length > 1) throw new InputError('dev keeps one version up. Give --kubernetes one.');
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new InputError(`There is no file ${missing}. dev takes step files, scripts, or folders of them.`);

  const session = new Session('run', settings);
  const [clusters, saves] = [new KeptClusters(session, settings), new Saves(new Interrupted('interrupted'))];
  const settingsSaves = new Saves(new Interrupted('interrupted'));
  const settingsFile = settings.file && resolve(settings.file.path);
  settingsSaves.watch(settingsFile ? [settingsFile] : []);
  settingsSaves.expectNext().onabort = () => session.say('The settings file has changed. To use it, start dev again.');
  const watch = (files: string[]) => saves.watch(files.filter((file) => resolve(file) !== settingsFile));
  watch([...paths]);

  while (!session.signal.aborted) {
    const saved = saves.expectNext();
    session.startAgain();
    try {
      const scenarios = await selectScenarios(paths, settings);
      checkDistinct(scenarios);
      watch(inputsOf(scenarios, settings));
      await clusters.prepareFor(scenarios, saved);
      await runOnce(scenarios, settings, session, clusters, saved);
    } catch (error) {
      session.error(error);
      // The mistake may be in a manifest that no good file has named yet.
      watch(paths.flatMap(neighboursOf));
    }
    const over = following(saved, session.signal).signal;
    if (!over.aborted) {
      session.say('\nSave a file to run again. Press Ctrl-C to stop and clean up.');
      await once(over, 'abort');
    }
    if (saved.aborted) session.say('\nA file was saved.');
  }
  for (const each of [saves, settingsSaves]) each.stop();
  session.error(session.signal.reason);
  await clusters.closeAll();
  return session.end();
}

async function runOnce(
  scenarios: Scenario[],
  settings: Settings,
  session: Session,
  clusters: KeptClusters,
  saved: AbortSignal,
): Promise<void> {
  const runner = new Runner(scenarios, settings, session, {
    suiteOf: () => 'custom',
    onResult: (_, result) => saved.aborted || presenter.show(result),
    open: clusters.open,
  });
  const presenter: Presenter = new Presenter(session, runner);
  await runner.run();
  presenter.stop();
  if (saved.aborted) return;
  presenter.explainAll();
  await session.report();
  for (const { id, lookCommand } of session.signal.aborted
    ? []
    : clusters.all.flatMap(({ left }) => [...left.values()]))
    session.say(`The objects of ${id} are still there:\n  ${lookCommand}`);
}

function neighboursOf(path: string): string[] {
  if (!existsSync(path)) return [];
  const folder = isFolder(path) ? path : dirname(path);
  const files = readdirSync(folder).filter((name) => STEPS.test(name) || SCRIPT.test(name));
  return [folder, ...files.map((name) => join(folder, name))];
}
