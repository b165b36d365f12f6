import { atLeast, isVersion } from './version.js';

/** From this version, whatever in Kubernetes disrupts a pod gives it the condition DisruptionTarget, with a reason. */
export const SETS_CONDITION_SINCE = '1.26.0';

export const EVICTION_API_REASON = 'EvictionByEvictionAPI';

export function setsCondition(version: string): boolean {
  return isVersion(version) && atLeast(version, SETS_CONDITION_SINCE);
}
