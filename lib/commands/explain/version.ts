import { judge } from '../../model/judge.js';
import { compareVersions, isVersion } from '../../model/kubernetes/version.js';
import { isByControllerManager } from './actors.js';
import type { Incident } from './incident.js';
import { AGENT } from './input/audit-log.js';
import { succeeded } from './input/requests.js';

/**
 * The version that the controller manager had when it did wrong, if the logs show an upgrade or a rollback. With
 * violations on both sides of that, it is the newer one, so that no bug is called known after its fix.
 */
export function versionAtViolations({ evidence, entries, origin }: Incident): string | undefined {
  if (new Set(evidence.versions.map(({ kubernetes }) => kubernetes)).size < 2) return undefined;
  // A standby renews no Lease and evicts nothing, but it may have been upgraded first.
  const own = evidence.requests
    .filter((request) => request.resource !== 'leases' || succeeded(request))
    .filter(isByControllerManager);
  const versions = judge(entries).violations.map(({ atMs }) => {
    const { agent = '' } = own.findLast(({ at }) => at <= origin + atMs) ?? {};
    const version = AGENT.exec(agent)?.[2];
    return evidence.versions.find(
      ({ kubernetes }) => version && isVersion(version) && compareVersions(version, kubernetes) === 0,
    )?.kubernetes;
  });
  return versions.every((version): version is string => !!version) ? versions.sort(compareVersions).at(-1) : undefined;
}
