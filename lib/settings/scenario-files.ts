import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseDocuments } from '../input/documents.js';
import { isObject } from '../input/json.js';
import { reading, readText } from '../input/read-text.js';
import { SCRIPT } from '../script/script-inputs.js';
import { InputError } from '../support/input-error.js';
import { nearest } from '../support/suggest.js';
import { holdsARun } from '../history/history-file.js';
import { USUAL_NAMES } from './file/find.js';

export const STEPS = /\.(ya?ml|json)$/i;
const NOT_OURS = /^(node_modules|package(-lock)?\.json|tsconfig.*\.json)$/;

/** What a folder and the folders below it hold. */
export interface ScenarioFiles {
  scenarios: string[];
  /** YAML and JSON files that are neither a step file nor a manifest. */
  others: string[];
  /** The folders of earlier runs, which have copies of scenarios. */
  reports: string[];
}

/** It passes over manifests, settings, hidden files, packages and reports. */
export function scenarioFilesIn(folder: string, settingsFile?: string): ScenarioFiles {
  const isSettings = (file: string) => settingsFile !== undefined && resolve(file) === resolve(settingsFile);
  const reports: string[] = [];
  const files = filesIn(folder, reports).filter((file) => !isSettings(file));
  const kinds = files.map((file) => (SCRIPT.test(file) ? kindOfScript(file) : STEPS.test(file) && kindOfData(file)));
  return {
    scenarios: files.filter((_, index) => kinds[index] === 'scenario'),
    others: files.filter((_, index) => kinds[index] === 'other'),
    reports,
  };
}

function filesIn(folder: string, reports: string[]): string[] {
  return reading(folder, () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.') && !USUAL_NAMES.includes(name) && !NOT_OURS.test(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) return [path];
      if (!holdsARun(path)) return filesIn(path, reports);
      reports.push(path);
      return [];
    });
}

function kindOfScript(file: string): 'scenario' | undefined {
  const source = readText(file);
  return /['"]evictest['"]/.test(source) && /\bscenario\b/.test(source) ? 'scenario' : undefined;
}

/** A step file with a mistake in it must be refused, and never passed over. So anything like one counts as one. */
function kindOfData(file: string): 'scenario' | 'manifest' | 'other' {
  const text = readText(file);
  const keys = topKeysOf(text, file);
  if (keys.includes('steps')) return 'scenario';
  if (keys.includes('apiVersion') || keys.includes('kind')) return 'manifest';
  return keys.some((key) => nearest(key, ['steps'])) || /^\s*-\s+(taint|wait|run|create):/m.test(text)
    ? 'scenario'
    : 'other';
}

function topKeysOf(text: string, file: string): string[] {
  try {
    return parseDocuments(text, file).flatMap(({ value }) => (isObject(value) ? Object.keys(value) : []));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // It may be a chart's template. In JSON, even the first keys are indented.
    const key = /^\s*\{\s*"/.test(text) ? /"(\w+)"\s*:/g : /^["']?(\w+)["']?\s*:/gm;
    return [...text.matchAll(key)].map(([, name = '']) => name);
  }
}
