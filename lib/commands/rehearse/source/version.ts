import { valueAt } from '../../../input/json.js';
import { isA } from '../../../input/kinds.js';
import { compareVersions, isVersion, parseVersion } from '../../../model/kubernetes/version.js';
import type { RunEnv } from '../../../run/cluster/open-cluster.js';
import { binariesOf, releasesOf } from '../../../run/cluster/releases.js';
import { isGiven } from '../../../settings/precedence.js';
import { releasesNear } from '../../../settings/versions.js';
import { InputError } from '../../../support/input-error.js';
import type { Source } from './source.js';

/** The release of the copy: the one that was asked for, or else the cluster's own, or the nearest that can be had. */
export async function releaseFor({ version, items }: Source, runEnv: RunEnv): Promise<string> {
  const { settings, say } = runEnv;
  const ofKubelets = items
    .filter(({ object }) => isA(object, 'Node'))
    .map(({ object }) => String(valueAt(object, ['status', 'nodeInfo', 'kubeletVersion'])).replace(/^v/, ''));
  const seen = version ?? ofKubelets.filter(isVersion).sort(compareVersions).at(-1);
  if (!seen || isGiven(settings.choices.kubernetes) || settings.binaries)
    return (await releasesOf(runEnv))[0]?.version ?? '';

  const own = parseVersion(seen).join('.');
  let trouble: unknown;
  for (const release of new Set([own, ...releasesNear(own)])) {
    try {
      await binariesOf(release, runEnv);
      if (release !== own) say(`The cluster has Kubernetes ${own}. The nearest that can be had here is ${release}.`);
      return release;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      trouble ??= error;
    }
  }
  throw trouble;
}
