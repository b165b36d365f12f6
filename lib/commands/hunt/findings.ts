import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import type { Result } from '../../history/results.js';
import { cannotWrite } from '../../support/input-error.js';
import { findIssue } from '../../model/known-issues.js';
import { causesOf } from '../../report/causes.js';
import { FOUND_BY_A_HUNT } from '../../steps/load-steps.js';
import type { Step } from '../../steps/schema.js';
import { compile } from '../../steps/operation.js';
import { bySize } from './edits.js';
import type { HuntTarget } from './target.js';

const MOST_EXAMPLES = 3;

interface Example {
  steps: Step[];
  /** How many causes its history showed. With one, it is the better start for shrinking. */
  causes: number;
}

/** All the histories with one cause. */
export interface Finding {
  /** A known issue's id, or `unexplained-<kind of violation>`. */
  cause: string;
  known: boolean;
  count: number;
  first: Result;
  examples: Example[];
  /** What its file holds now. */
  steps: Step[];
  /** From the run's folder. */
  file: string;
  /** Other known issues that its steps were seen to set off. */
  alsoProvokes: string[];
  minimal?: boolean;
  rate?: { shown: number; runs: number };
}

/** Some with a fault and some without: the shortest may be lucky strikes, where a fault would strike every time. */
function bestOf(examples: Example[]): Example[] {
  const sorted = examples.toSorted((a, b) => a.causes - b.causes || bySize(a.steps, b.steps));
  return [true, false].flatMap((faulty) =>
    sorted
      .filter(({ steps }) => steps.some((step) => compile(step).kind === 'fault') === faulty)
      .slice(0, MOST_EXAMPLES),
  );
}

export function fileOf(cause: string): string {
  return `findings/${cause.replace(/^.*\//, '').replace('#', '-')}.yaml`;
}

export function titleOf({ cause }: Finding): string {
  return findIssue(cause)?.title ?? `an unexplained violation: ${cause.replace('unexplained-', '')}`;
}

/** Keeps a count and a few examples of each cause, and a step file for each that is never out of date. */
export class Findings {
  readonly #byCause = new Map<string, Finding>();

  constructor(
    private readonly folder: string,
    private readonly target: Pick<HuntTarget, 'name' | 'needs'> = {},
  ) {}

  /** Unexplained ones first, and then the rarest. */
  get all(): Finding[] {
    return [...this.#byCause.values()].sort((a, b) => Number(a.known) - Number(b.known) || a.count - b.count);
  }

  get(cause: string): Finding | undefined {
    return this.#byCause.get(cause);
  }

  /** Answers with the findings that are new. */
  add(result: Result, steps: Step[]): Finding[] {
    const causes = causesOf(result);
    return causes.flatMap((cause) => {
      const earlier = this.#byCause.get(cause);
      const file = fileOf(cause);
      const finding = earlier ?? {
        cause,
        known: !!findIssue(cause),
        count: 0,
        first: result,
        examples: [],
        steps,
        file,
        alsoProvokes: [],
      };
      finding.count += 1;
      finding.examples = bestOf([...finding.examples, { steps, causes: causes.length }]);
      if (earlier) return [];
      this.#byCause.set(cause, finding);
      this.save(finding);
      return finding;
    });
  }

  save(finding: Finding): void {
    const path = join(this.folder, finding.file);
    try {
      mkdirSync(join(this.folder, 'findings'), { recursive: true });
      writeFileSync(path, stepFileOf(finding, this.target));
    } catch (error) {
      throw cannotWrite(path, error);
    }
  }
}

function stepFileOf(finding: Finding, { name, needs }: Pick<HuntTarget, 'name' | 'needs'>): string {
  const { cause, known, steps, first, rate, alsoProvokes } = finding;
  const issues = [...(known ? [cause] : []), ...alsoProvokes];
  const onePod = steps.filter((step) => compile(step).verb === 'run').length === 1;
  const document = {
    title: titleOf(finding),
    provokes: issues.length > 1 ? issues : issues[0],
    needs,
    steps: onePod ? steps.map((step) => ({ ...step, pod: undefined })) : steps,
  };
  const shown = rate ? ` Reproduced in ${rate.shown} of ${rate.runs} runs.` : '';
  const comment = `${FOUND_BY_A_HUNT} ${name ? `in ${name} ` : ''}on Kubernetes ${first.kubernetes} (${first.cluster}).${shown}`;
  return `${comment}\n\n${dump(document, { flowLevel: 3, lineWidth: -1, noRefs: true })}`;
}
