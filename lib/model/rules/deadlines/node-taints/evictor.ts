import type { EvictingController } from '../evictor.js';
import { behaviour } from './behaviour.js';
import { CONTROLLER_BUGS } from './known-issues.js';
import { explain, predict } from './replay.js';

/** The controller that evicts pods from a node with a NoExecute taint. */
export const nodeTaints: EvictingController<typeof behaviour.id> = {
  ...behaviour,
  knownIssues: Object.values(CONTROLLER_BUGS),
  explain,
  predict,
};
