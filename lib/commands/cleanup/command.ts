import { join } from 'node:path';
import { surveyRuns } from '../../cluster/existing/leftovers.js';
import { deleteKindCluster } from '../../cluster/kind/tools.js';
import { WorkFolder } from '../../cluster/work-folder.js';
import { Api } from '../../kube/client/api.js';
import { now } from '../../support/clock.js';
import type { KubeconfigChoice } from '../../kube/client/credentials.js';
import { describeLeftovers, lingeringNamespaces, removeLeftovers } from '../../kube/undo/leftovers.js';
import { InputError, messageOf } from '../../support/input-error.js';
import { printable } from '../../report/printable.js';
import { unfinishedError } from '../../run/cluster/cleanup-tracker.js';
import type { Options } from '../../settings/precedence.js';

const TERMINATION_MS = 60_000;

/** Cleans a cluster, or else this machine. */
export async function cleanupCommand({ kubeconfig, context, kept, dryRun }: Options<'cleanup'>): Promise<number> {
  const say = (message: string) => console.log(printable(message));
  await (kubeconfig ? cleanCluster({ kubeconfig, context }, dryRun, say) : cleanMachine(kept, dryRun, say));
  return 0;
}

/** Undoes what dead runs left on a cluster, from their records there alone. */
export async function cleanCluster(
  choice: KubeconfigChoice,
  dryRun: boolean,
  say: (message: string) => void,
  terminationMs = TERMINATION_MS,
): Promise<void> {
  const api = await Api.connect(choice);
  try {
    const { live, dead } = await surveyRuns(api);
    for (const leftovers of live)
      say(`Run ${leftovers.run} is alive, and is left alone: ${describeLeftovers(leftovers)}.`);
    for (const leftovers of dead)
      say(`${dryRun ? 'Would undo' : 'Undoing'} dead run ${leftovers.run}: ${describeLeftovers(leftovers)}.`);
    if (dead.length === 0) say('Nothing to clean up.');
    if (dryRun || dead.length === 0) return;

    const unfinished = (await Promise.all(dead.map((leftovers) => removeLeftovers(api, leftovers)))).flat();
    if (unfinished.length > 0) throw unfinishedError(unfinished, choice);
    const deadline = now() + terminationMs;
    const lingering = (await Promise.all(dead.map(({ run }) => lingeringNamespaces(api, run, () => deadline)))).flat();
    const stuck = lingering.map((name) => ({
      cause: `namespace ${name} is still terminating. Its conditions name what holds it, such as a finalizer:`,
      commands: [['describe', 'namespace', name]],
    }));
    if (stuck.length > 0) throw unfinishedError(stuck, choice);
    say('Done.');
  } finally {
    api.close();
  }
}

/** Removes the kind clusters and temporary folders of this machine's dead runs. */
async function cleanMachine(keptToo: boolean, dryRun: boolean, say: (message: string) => void): Promise<void> {
  const folders = await WorkFolder.abandoned();
  const failures: string[] = [];
  for (const folder of folders) {
    const { kindCluster, kept } = folder.owner;
    const what = kindCluster ? `the kind cluster ${kindCluster} and ${folder.path}` : folder.path;
    try {
      if (kept && !keptToo) say(`Left ${what}, as --keep asked. Add --kept to remove it.`);
      else if (dryRun) say(`Would remove ${what}.`);
      else {
        if (kindCluster) await deleteKindCluster(kindCluster, join(folder.path, 'kubeconfig'), folder.owner.engine);
        await folder.remove();
        say(`Removed ${what}.`);
      }
    } catch (error) {
      failures.push(`Could not remove ${what}: ${messageOf(error)}`);
    }
  }
  if (folders.length === 0) say('Nothing to clean up on this machine. For a cluster, add --kubeconfig.');
  if (failures.length > 0) throw new InputError(failures.join('\n'));
}
