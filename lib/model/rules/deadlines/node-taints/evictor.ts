import { firstMatch, secondsUnder } from '../../../kubernetes/toleration.js';
import type { Evictor } from '../evictor.js';

/** The controller that evicts pods from a node with a NoExecute taint. */
export const nodeTaints: Evictor = {
  stayUnder: (tolerations, taint) => ({
    seconds: secondsUnder(tolerations, taint),
    tolerated: !!firstMatch(tolerations, taint),
  }),
};
