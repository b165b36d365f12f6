import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import tseslint from 'typescript-eslint';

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
  'index.ts',
  'cli',
];

// The same holds for the parts of lib/script. Its loose files make a script's `t`.
const scriptParts = ['runtime/**', 'verbs/**', 'faults/**', '*.ts', 'assertions/**', 'loading/**'];

const zonesOf = (paths) =>
  paths.slice(0, -1).map((target, index) => ({
    target,
    from: paths.slice(index + 1),
    message: 'Import only from the layers before this one: see docs/contributing/architecture.md.',
  }));
const zones = [
  ...zonesOf(layers.map((layer) => `lib/${layer}{,/**}`)),
  ...zonesOf(scriptParts.map((part) => `lib/script/${part}`)),
];

const forbid = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });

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
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createNodeResolver({ extensionAlias: { '.js': ['.ts', '.js'] } })],
    },
    rules: {
      'import-x/no-cycle': ['error', { includeTypes: true, ignoreExternal: true }],
      'import-x/no-restricted-paths': ['error', { zones, basePath: import.meta.dirname }],
    },
  },
  {
    files: ['lib/model/**/*.ts'],
    rules: {
      ...forbid({ regex: '^node:|support/(clock|changes|signals)', message: 'The model is pure: no I/O.' }),
      'no-restricted-globals': ['error', 'Date', 'performance', 'process', 'setTimeout', 'fetch'],
    },
  },
  {
    files: ['{scenarios,suites}/**/*.ts'],
    rules: forbid({ regex: '^(?!evictest$)', message: "Import only 'evictest', as a user's script would." }),
  },
);
