const LONGEST_PATH = 100;

/** A must-gather has a folder that is named after an image and its digest, and repeats each container's name. */
export function shortPath(path: string): string {
  if (path.length <= LONGEST_PATH) return path;
  return path
    .replace(/\/[^/]*sha256-[\da-f]{64}(\/namespaces\/[^/]+\/pods)?/, '/…')
    .replace(/(\/[^/]+)\1\/logs\//, '/…/');
}
