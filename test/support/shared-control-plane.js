import { startCluster } from './cluster.js';

let starting;

/**
 * The one control plane of `npm test`, as `startCluster()` gives it. It starts on first use and stops when the tests
 * end. Give your nodes and namespaces names of your own, and do not stop it.
 */
export function sharedControlPlane() {
  return (starting ??= startCluster());
}

export async function stopSharedControlPlane() {
  await (await starting)?.stop();
}
