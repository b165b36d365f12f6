import type { Evictor } from '../evictor.js';
import { conduct } from './conduct.js';
import { explain, predict } from './replay.js';

/** The controller that evicts pods from a node with a NoExecute taint. */
export const nodeTaints: Evictor = { ...conduct, explain, predict };
