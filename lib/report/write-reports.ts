import { statSync } from 'node:fs';
import { appendFile, mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { resultsFileOf } from '../history/results.js';
import { cannotWrite, InputError, messageOf } from '../support/input-error.js';
import type { Report } from './changes.js';
import { junitFiles } from './junit.js';
import { markdownSummary } from './markdown.js';
import { looksOurs } from './own-files.js';
import { pageOf } from './page/page.js';

/** A reader never meets half a file, even if the run is killed here. */
async function save(folder: string, name: string, content: string): Promise<void> {
  const path = join(folder, name);
  if (statSync(path, { throwIfNoEntry: false })?.isFile() && !looksOurs(folder, name))
    throw new InputError(
      `The report would replace ${path}, which evictest did not write. Choose another folder with --out.`,
    );
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(`${path}.part`, content);
    await rename(`${path}.part`, path);
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** Writes every report of a run into the folder that holds its histories, the most needed first. */
export async function writeReports(folder: string, run: Report): Promise<void> {
  await save(folder, 'results.json', resultsFileOf(run));

  for (const [name, xml] of junitFiles(folder, run)) await save(folder, name, xml);
  await save(folder, 'index.html', pageOf(folder, run));

  const summary = process.env.GITHUB_STEP_SUMMARY;
  if (!summary) return;
  await appendFile(summary, markdownSummary(run)).catch((error: unknown) => {
    throw new InputError(`Cannot write ${summary}: ${messageOf(error)}. Correct or unset GITHUB_STEP_SUMMARY.`);
  });
}
