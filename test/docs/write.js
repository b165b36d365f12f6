import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/cli.js';
import { references } from './references.js';

for (const [path, text] of Object.entries(await references())) writeFileSync(join(ROOT, path), text);
