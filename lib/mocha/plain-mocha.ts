import type Mocha from 'mocha';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { relative } from 'node:path';
import { InputError } from '../support/input-error.js';
import { OPTIONS, optionsOf } from '../settings/options.js';
import { choose, readOptions, settingsFileOf } from '../settings/precedence.js';
import type { Settings } from '../settings/settings.js';
import { suiteNamed } from '../script/loading/catalogue.js';
import { withPathsFrom } from '../cluster/flags/check-options.js';
import { isCollecting } from '../script/loading/collection.js';
import type { Scenario } from '../script/scenario.js';
import { Bridge } from './bridge.js';

const described = new Set<Scenario>();
let bridge: Bridge | undefined;

// Mocha wants its tests before a spec file has finished loading, and nothing else should pay for what they need.
const load = createRequire(import.meta.url);

function currentSettings(): Settings {
  const { settingsOf } = load('../settings/settings.js') as typeof import('../settings/settings.js');
  const options = readOptions('mocha', {}, settingsFileOf('mocha'));
  if (options.dryRun)
    throw new InputError(
      'Plain Mocha has no dry run, so nothing was started. Use "evictest run --dry-run". To run the scenarios, set EVICTEST_DRY_RUN=0.',
    );
  const settings = settingsOf(options);
  if (settings.file) settings.notices.unshift(`Using the settings in ${settings.file.path}`);
  const unread = optionsOf('run')
    .map(([name]) => name)
    .filter((name) => settings.file?.flags[name] && !('mocha' in OPTIONS[name].commands));
  if (unread.length > 0)
    settings.notices.push(`Plain Mocha does not take ${unread.join(', ')} from the settings file. Use its own flags.`);
  return settings;
}

/** Spec files load before the runner exists, and no hook is ever shown it. So we meet it as it is about to run. */
function joinMocha(): Bridge {
  const joined = new Bridge(async (members) => {
    const { Batch } = await import('./batch.js');
    return new Batch(members, currentSettings(), false);
  });
  // The Mocha that is running, which need not be the copy that evictest depends on.
  const running = createRequire(realpathSync(process.argv[1] ?? '.'))('mocha') as typeof Mocha & {
    default?: typeof Mocha;
  };
  const prototype = (running.default ?? running).Runner.prototype;
  const run = Reflect.get(prototype, 'run');
  prototype.run = function (done, ...rest) {
    prototype.run = run;
    bridge = undefined;
    described.clear();
    joined.addHooks(this.suite);
    joined.follow(this);
    const end = (failures: number) => {
      done?.(failures);
      // Mocha counts no failure when every test was skipped or interrupted. It sets its status on exit, so we do it after.
      const { exitStatus = 0 } = joined;
      const setStatus = () => process.on('exit', () => (process.exitCode = exitStatus));
      if (exitStatus === 0 || (exitStatus < 128 && failures > 0)) return;
      // Now for --exit, which does not wait, and again once Mocha has added its own listener.
      setStatus();
      setImmediate(setStatus);
    };
    return run.call(this, end, ...rest);
  };
  return joined;
}

/** Makes a scenario an `it` of the Mocha run that is loading its file. */
export function describeScenario(scenario: Scenario, suite = 'custom'): void {
  if (typeof it !== 'function') throw new InputError('Run this file with "evictest run FILE", or with Mocha.');
  // "evictest run" is loading a Mocha file for its scripts, and only counts the rest.
  if (isCollecting()) return void it(scenario.id);
  if (described.has(scenario)) return;
  described.add(scenario);
  (bridge ??= joinMocha()).add({ scenario, suite }, (title, body) => {
    const test = it(title, body);
    // Only Mocha knows which file it is loading.
    if (scenario.isUsersCode && test.file)
      Object.assign(scenario, {
        needs: withPathsFrom(test.file, scenario.needs),
        file: relative('.', test.file),
        isFromMocha: true,
      });
    return test;
  });
}

/**
 * Adds one of evictest's own suites to a Mocha run. With no name it adds `$EVICTEST_SUITE`, else the settings
 * file's `suite`, else `core`, and only if no scenario has been added yet.
 */
export function describeSuite(name?: string): void {
  if (name === undefined && described.size > 0) return;
  // The other options are checked when the run starts, where Mocha reports an error as a failure.
  const suite = name ?? String(choose('mocha', {}, settingsFileOf('mocha')).suite?.texts);
  describe(suite, () => {
    for (const scenario of suiteNamed(suite)) describeScenario(scenario, suite);
  });
}

/** Adds step files to a Mocha run. A path counts from the working folder. */
export function describeSteps(...files: string[]): void {
  const { loadSteps } = load('../steps/load-steps.js') as typeof import('../steps/load-steps.js');
  const settings = currentSettings();
  for (const file of files) describeScenario(loadSteps(file, settings));
}
