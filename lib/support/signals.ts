import { setMaxListeners } from 'node:events';

/**
 * A controller that also fires when any of `sources` does. Abort it when done with it: unlike `AbortSignal.any`,
 * it then leaves nothing behind on a source that lives for a whole hunt.
 */
export function following(...sources: AbortSignal[]): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal, ...sources);
  for (const source of sources) {
    const follow = () => controller.abort(source.reason);
    if (source.aborted) follow();
    source.addEventListener('abort', follow);
    controller.signal.addEventListener('abort', () => source.removeEventListener('abort', follow));
  }
  return controller;
}
