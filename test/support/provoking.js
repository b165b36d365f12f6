import '#lib/index.js';
import { catalogue } from '#lib/script/loading/catalogue.js';

/** The catalogue's scenarios that set out to show a known bug. */
export function provokingScenarios() {
  return catalogue().filter(({ provokes }) => provokes.length > 0);
}
