const MIB = 1024 * 1024;

export const MAX_DEPTH = 100;
export const MAX_LINES = 5_000_000;
/** In one list. */
export const MAX_TOLERATIONS = 1000;

export const TOO_DEEP = `nested deeper than the limit of ${MAX_DEPTH} levels. Flatten it`;

export interface Limits {
  bytes: number;
  /** Keys and values. Time and memory go by these, and dense text has many more of them than a dump has. */
  values: number;
  /** The text that aliases may stand for. */
  aliasBytes: number;
  /** For messages, if the limits are not those of one file. */
  scope?: string;
}

/** Of one file or of standard input. They leave room for a dump of 10,000 workloads or pods. */
export const FILE_LIMITS: Limits = { bytes: 96 * MIB, values: 5_000_000, aliasBytes: 16 * MIB };

/** Of a step file together with the manifests that it names. */
export const STEP_FILE_LIMITS: Limits = {
  bytes: 16 * MIB,
  values: 500_000,
  aliasBytes: 2 * MIB,
  scope: ' for a step file and its manifests',
};

export const SETTINGS_FILE_LIMITS: Limits = {
  bytes: MIB,
  values: 10_000,
  aliasBytes: MIB,
  scope: ' for a settings file',
};

/** What is left of some limits. Files that are read with the same budget count together. */
export class Budget {
  bytes: number;
  values: number;
  aliasBytes: number;

  constructor(readonly limits = FILE_LIMITS) {
    ({ bytes: this.bytes, values: this.values, aliasBytes: this.aliasBytes } = limits);
  }

  /** The message for input that is past this limit. */
  exceeded(limit: 'bytes' | 'values' | 'aliasBytes'): string {
    const { [limit]: most, scope = '' } = this.limits;
    if (limit === 'bytes') return `larger than the limit of ${most / MIB} MiB${scope}. Split it`;
    if (limit === 'aliasBytes') return `aliases expand past the limit of ${most / MIB} MiB${scope}. Split the file`;
    const count = most >= 1e6 ? `${most / 1e6} million` : most.toLocaleString('en');
    return `more than the limit of ${count} keys and values${scope}. Split the file`;
  }
}
