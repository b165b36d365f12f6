import type { Api } from '../../kube/client/api.js';
import { isAlive } from '../../kube/undo/heartbeat.js';
import { findLeftovers, type Leftovers } from '../../kube/undo/leftovers.js';

/** The runs that have traces on a cluster, sorted by whether their heartbeat still moves. */
export async function surveyRuns(api: Api, signal?: AbortSignal): Promise<{ live: Leftovers[]; dead: Leftovers[] }> {
  const runs = await findLeftovers(api);
  const alive = await Promise.all(runs.map(({ run }) => isAlive(api, run, signal)));
  const deadRuns = new Set(runs.filter((_, index) => !alive[index]).map(({ run }) => run));
  // A run may have gone on, or ended cleanly, while we waited.
  const dead = deadRuns.size > 0 ? (await findLeftovers(api)).filter(({ run }) => deadRuns.has(run)) : [];
  return { live: runs.filter((_, index) => alive[index]), dead };
}
