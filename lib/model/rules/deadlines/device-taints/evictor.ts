import type { EvictingController } from '../evictor.js';
import { behaviour } from './behaviour.js';
import { explain, predict } from './explain.js';
import { DEVICE_BUGS } from './known-issues.js';

/** The controller that evicts the pods whose devices have a NoExecute taint. */
export const deviceTaints: EvictingController<typeof behaviour.id> = {
  ...behaviour,
  knownIssues: Object.values(DEVICE_BUGS),
  explain,
  predict,
};
