import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathUseOf, splitFlag } from '../../cluster/flags/flag.js';
import { type ClusterOptions, FLAG_LISTS } from '../../cluster/flags/options.js';
import { isFolder, manifestFilesIn } from '../../input/files.js';
import { readManifests } from '../../input/objects.js';
import type { Scenario } from '../../script/scenario.js';
import { inputsOfScript, SCRIPT } from '../../script/script-inputs.js';
import { STEPS } from '../../settings/scenario-files.js';
import type { Settings } from '../../settings/settings.js';

/** The user's files that a run reads, as absolute paths. The cluster's kubeconfig, keys and compiled programs are not among them. */
export function inputsOf(scenarios: readonly Scenario[], settings: Settings): string[] {
  const { file, clusterOptions, inputs, operators } = settings;
  const programs = operators.flatMap(({ run }) =>
    run ? [run.program, ...run.args].filter((word) => SCRIPT.test(word)).map((word) => resolve(run.folder, word)) : [],
  );
  const shipped = pathsIn({ setup: operators.flatMap(({ install }) => install?.paths ?? []) });
  const named = [
    ...scenarios.flatMap((one) => [one.file ?? [], one.inputs ?? [], pathsIn(one.needs)].flat()),
    ...[file?.path ?? [], pathsIn(clusterOptions), inputs.manifests, programs, shipped].flat(),
  ].filter((path) => existsSync(path));
  const files = named.flatMap((path) => (isFolder(path) ? manifestFilesIn(path) : [path]));
  const withImports = files.flatMap((path) => (SCRIPT.test(path) ? [path, ...inputsOfScript(path)] : [path]));
  const wanted = withImports.filter((path) => files.includes(path) || SCRIPT.test(path) || STEPS.test(path));
  const kubeconfig = settings.kubeconfig && resolve(settings.kubeconfig);
  return [...new Set(wanted.map((path) => resolve(path)))].filter((path) => path !== kubeconfig);
}

function pathsIn(options: ClusterOptions): string[] {
  const flags = FLAG_LISTS.flatMap((list) => options[list] ?? []).filter((flag) => pathUseOf(flag) === 'read');
  const configurations = flags.flatMap((flag) => splitFlag(flag).value ?? []).filter((path) => STEPS.test(path));
  // A step file can name any path as its setup. Only what is applied is an input.
  const manifests = (options.setup ?? []).filter((path) => existsSync(path)).flatMap((path) => readManifests(path));
  return [...new Set(manifests.map(({ file }) => file)), ...configurations];
}
