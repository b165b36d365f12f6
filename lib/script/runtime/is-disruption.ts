import type { ActionEntry } from '../../model/history/entry.js';

/** Whether a write is a taint, a drain, an eviction or a node failure. */
export function isDisruption(action: ActionEntry): boolean {
  if (action.verb === 'taint' || action.verb === 'taint-device') return action.add.length > 0;
  if (action.verb === 'set-pressure') return action.pressure !== undefined;
  if (action.verb === 'set-health') return action.health !== 'healthy';
  return action.verb === 'drain' || action.verb === 'evict' || action.verb === 'delete-node';
}
