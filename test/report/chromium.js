import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['google-chrome', 'chromium', 'chromium-browser'];

export const NO_CHROMIUM = 'Chromium is not on PATH. Install it, or name it in EVICTEST_CHROMIUM.';

export function findChromium() {
  const candidates = NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  return process.env.EVICTEST_CHROMIUM || candidates.find((path) => existsSync(path));
}

export async function launchChromium() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(NO_CHROMIUM);
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath });
}
