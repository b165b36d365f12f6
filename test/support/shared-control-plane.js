import { startCluster } from './cluster.js';

let starting;

/**
 * The one control plane of `npm test`, as `startCluster()` gives it. It starts on first use and stops when the tests
 * end. Give your nodes and namespaces names of your own, and do not stop it. The audit's tests count all that is in
 * the cluster, so they must be its first users: Mocha runs files in alphabetical order. In the system tier, where files
 * run side by side, the tests of one file share it.
 */
export function sharedControlPlane() {
  return (starting ??= startCluster());
}

export async function stopSharedControlPlane() {
  const cluster = starting;
  starting = undefined;
  await (await cluster)?.stop();
}
