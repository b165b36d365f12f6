import { Api } from '../../kube/client/api.js';
import { resultLine } from '../../report/terminal.js';
import { Session } from '../../run/session.js';
import type { Options } from '../../settings/precedence.js';
import { replayCommand } from '../../settings/replay.js';
import { unappliedOnExisting } from '../../settings/settings.js';
import { InputError } from '../../support/input-error.js';
import { watchCluster } from './watch.js';

/** Judges whatever happens on a cluster, and writes the same reports as a run. */
export async function watchCommand(options: Options<'watch'>): Promise<number> {
  const { kubeconfig, context, file } = options;
  if (!kubeconfig) throw new InputError('Name the cluster to watch with --kubeconfig.');
  const api = await Api.connect({ kubeconfig, context });
  const unapplied = unappliedOnExisting(file);
  const session = new Session('watch', { ...options, notices: unapplied ? [unapplied] : [] });
  session.signal.addEventListener('abort', () => api.giveUpIn(5000));
  const replay = replayCommand(options, { command: 'watch' });
  const settings = { ...options, lengthMs: options.forMs, replay, operators: file?.operators };
  await watchCluster(api, settings, session, (result) => {
    session.run.results.push(result);
    session.progress.print(
      result.verdict === 'pass' ? resultLine(result, session.progress.colours) : session.explain(result),
    );
  }).catch((error: unknown) => session.error(error));
  api.close();
  return session.finish();
}
