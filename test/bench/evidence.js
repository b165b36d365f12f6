import { cpSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/cli.js';

/** A benchmark's folders are removed when it ends, and a rare finding may not come again. */
export function keepAsEvidence(folder) {
  const kept = mkdtempSync(join(ROOT, 'reports/bench-'));
  cpSync(folder, kept, { recursive: true });
  console.error(`The evidence is kept in ${kept}`);
}
