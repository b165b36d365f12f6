import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { operatorNamed } from '../cluster/operators/operator.js';
import { firstFew } from '../support/first-few.js';
import { InputError, messageOf } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';
import { withCheckedFault } from '../script/with-fault.js';
import { catalogue, SUITES, suiteNamed } from '../script/loading/catalogue.js';
import { readInstall } from '../install/operator/manifests.js';
import { readSetup } from '../install/setup.js';
import type { Scenario } from '../script/scenario.js';
import { SCRIPT } from '../script/script-inputs.js';
import { scenarioFilesIn, STEPS } from './scenario-files.js';
import type { Settings } from './settings.js';

/** Everything is loaded and checked here, before any cluster starts. */
export async function selectScenarios(names: readonly string[], settings: Settings): Promise<Scenario[]> {
  readSetup(settings.clusterOptions.setup);
  const { fault } = settings;
  if (fault && names.length === 0)
    throw new InputError('--fault needs a scenario, and takes no suite. Name the file that it was found in.');
  settings.operators.forEach(readInstall);
  if (names.length === 0) return suiteNamed(settings.suite);
  // "evictest run *.yaml" names the settings file too.
  const given = names.filter((name) => !settings.file || resolve(name) !== resolve(settings.file.path));
  if (given.length === 0)
    throw new InputError(`${names[0] ?? ''} is the settings file, not a scenario. Leave it out: it is read already.`);
  const wanted = new Map(given.flatMap((name) => filesNamed(name, settings)).map((name) => [resolve(name), name]));
  const scenarios: Scenario[] = [];
  for (const name of wanted.values()) scenarios.push(...(await scenariosNamed(name, settings)));
  checkOperators(scenarios, settings);
  for (const { id, timeoutMs, seconds = 0 } of scenarios)
    if (timeoutMs && settings.timeScale !== 'auto')
      console.error(
        `The steps of ${id} take about ${Math.ceil(seconds / 60)} minutes. --time-scale auto shortens them.`,
      );
  readSetup([...new Set(scenarios.flatMap(({ needs }) => needs.setup ?? []))]);
  if (!fault) return scenarios;
  try {
    return scenarios.map((scenario) => withCheckedFault(scenario, fault, settings.operators));
  } catch (error) {
    throw new InputError(`--fault: ${messageOf(error)}`);
  }
}

/** A folder stands for its step files and scripts. */
function filesNamed(name: string, settings: Settings): string[] {
  const isId = catalogue().some(({ id }) => id === name);
  if (isId || !statSync(name, { throwIfNoEntry: false })?.isDirectory()) return [name];
  const { scenarios, others, reports } = scenarioFilesIn(name, settings.file?.path);
  if (scenarios.length === 0)
    throw new InputError(`${name} holds no step file and no script. A step file has the key "steps".`);
  if (others.length > 0) console.error(`Passed over, because they have no "steps": ${firstFew(others, 10)}.`);
  if (reports.length > 0) console.error(`Passed over, because they hold reports: ${firstFew(reports, 3)}.`);
  return scenarios;
}

async function scenariosNamed(name: string, settings: Settings): Promise<Scenario[]> {
  const listed = catalogue().find(({ id }) => id === name);
  if (listed) return [listed];
  const found = statSync(name, { throwIfNoEntry: false });
  if (found?.isFile() && SCRIPT.test(name))
    return (await import('../script/loading/load-script.js')).loadScript(name, settings.timeoutMs);
  if (found?.isFile() && STEPS.test(name)) return [(await import('../steps/load-steps.js')).loadSteps(name, settings)];
  if (found)
    throw new InputError(
      `${name} is neither a script (.ts, .js) nor a step file (.yaml, .json). Name one of those, or a folder.`,
    );
  if (/[./]/.test(name)) throw new InputError(`There is no file ${name}.`);
  const hint = SUITES.includes(name)
    ? ` For the suite, use --suite ${name}.`
    : didYouMean(
        name,
        catalogue().map(({ id }) => id),
      );
  throw new InputError(`There is no scenario "${name}".${hint} "evictest list" shows them all.`);
}

/** A step file's are checked as it is read. A script is loaded without the settings. */
export function checkOperators(scenarios: readonly Scenario[], { operators }: Settings): void {
  for (const { id, file, needs } of scenarios) {
    for (const name of needs.operators ?? []) {
      try {
        operatorNamed(name, operators);
      } catch (error) {
        throw new InputError(`Scenario ${id}${file ? ` in ${file}` : ''}: ${messageOf(error)}`);
      }
    }
  }
}

export function checkDistinct(scenarios: readonly Scenario[]): void {
  const seen = new Map<string, Scenario>();
  for (const scenario of scenarios) {
    const twin = seen.get(scenario.id);
    if (twin)
      throw new InputError(
        `Two scenarios have the id "${scenario.id}": from ${twin.file ?? 'the catalogue'} and from ${scenario.file ?? 'the catalogue'}. Rename one.`,
      );
    seen.set(scenario.id, scenario);
  }
}
