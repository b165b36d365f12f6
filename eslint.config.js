import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';
import { noImportCycle } from './test/lint/no-import-cycle.js';

// A folder of lib/ imports only from those before it.
const layers = [
  'support',
  'model',
  'history',
  'manifest',
  'report',
  'kube',
  'cluster',
  'scenario',
  'run',
  'commands',
  'hunt',
  'audit',
  'mocha',
  'cli',
];

const forbid = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });
const laterThan = (layer) => ({
  regex: `^(\\.\\./)+(${[...layers.slice(layers.indexOf(layer) + 1).map((name) => `${name}/`), 'index\\.js'].join('|')})`,
  message: `lib/${layer} imports only from the layers before it: see docs/architecture.md.`,
});

export default tseslint.config(
  { ignores: ['dist', 'reports'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: globals.node } },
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
  ...layers.map((layer) => ({ files: [`lib/${layer}/**/*.ts`], rules: forbid(laterThan(layer)) })),
  {
    files: ['lib/model/**/*.ts'],
    rules: {
      ...forbid(laterThan('model'), { regex: '^node:|support/(clock|changes|signals)', message: 'The model is pure: no I/O.' }),
      'no-restricted-globals': ['error', 'Date', 'performance', 'process', 'setTimeout', 'fetch'],
    },
  },
  {
    files: ['{scenarios,suites}/**/*.ts'],
    rules: forbid({ regex: '^(?!evictest$)', message: "Import only 'evictest', as a user's script would." }),
  },
);
