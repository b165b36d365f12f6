import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';
import { noImportCycle } from './test/lint/no-import-cycle.js';

// A folder of lib/ imports only from those before it.
const layers = [
  'support',
  'model',
  'history',
  'input',
  'report',
  'kube',
  'cluster',
  'install',
  'script',
  'steps',
  'settings',
  'run',
  'mocha',
  'commands',
  'cli',
];

const forbid = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });
const PURE = { regex: '^node:|support/(clock|changes|signals)', message: 'The model is pure: no I/O.' };
// A layer may have a folder with another layer's name, so each rule is for files at one depth.
const DEPTHS = [1, 2, 3, 4, 5];
const layerRules = layers.flatMap((layer, index) =>
  DEPTHS.map((depth) => {
    const later = [...layers.slice(index + 1).map((name) => `${name}/`), 'index\\.js'];
    const upwards = {
      regex: `^(\\.\\./){${depth}}(${later.join('|')})`,
      message: `lib/${layer} imports only from the layers before it: see docs/architecture.md.`,
    };
    const files = [`lib/${layer}/${'*/'.repeat(depth - 1)}*.ts`];
    return { files, rules: layer === 'model' ? forbid(upwards, PURE) : forbid(upwards) };
  }),
);

export default tseslint.config(
  { ignores: ['dist', 'reports'] },
  js.configs.recommended,
  { files: ['**/*.{js,mjs}'], languageOptions: { globals: globals.node } },
  { files: ['test/**/*.js'], languageOptions: { globals: { ...globals.mocha, ...globals.browser } } },
  { files: ['test/**/*.ts'], extends: [tseslint.configs.recommended] },
  {
    files: ['{lib,scenarios,suites}/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/prefer-promise-reject-errors': ['error', { allowThrowingUnknown: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ['lib/**/*.ts'],
    plugins: { evictest: { rules: { 'no-import-cycle': noImportCycle } } },
    rules: { 'evictest/no-import-cycle': 'error' },
  },
  ...layerRules,
  {
    files: ['lib/model/**/*.ts'],
    rules: {
      'no-restricted-globals': ['error', 'Date', 'performance', 'process', 'setTimeout', 'fetch'],
    },
  },
  {
    files: ['{scenarios,suites}/**/*.ts'],
    rules: forbid({ regex: '^(?!evictest$)', message: "Import only 'evictest', as a user's script would." }),
  },
);
