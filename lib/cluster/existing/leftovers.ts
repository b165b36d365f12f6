import type { Api } from '../../kube/api.js';
import { isAlive } from '../../kube/heartbeat.js';
import { findTraces, type Traces } from '../../kube/traces.js';

/** The runs that have traces on a cluster, sorted by whether their heartbeat still moves. */
export async function surveyRuns(api: Api, signal?: AbortSignal): Promise<{ live: Traces[]; dead: Traces[] }> {
  const runs = await findTraces(api);
  const alive = await Promise.all(runs.map(({ run }) => isAlive(api, run, signal)));
  const deadRuns = new Set(runs.filter((_, index) => !alive[index]).map(({ run }) => run));
  // A run may have gone on, or ended cleanly, while we waited.
  const dead = deadRuns.size > 0 ? (await findTraces(api)).filter(({ run }) => deadRuns.has(run)) : [];
  return { live: runs.filter((_, index) => alive[index]), dead };
}
