import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['**/dist/', 'target/', '.cache/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  {
    files: ['extension/**', 'polyfill/**', 'examples/**', 'tests/**', 'packages/*/runtime.js', 'host/**'],
    languageOptions: { globals: { ...globals.browser, chrome: 'readonly', require: 'readonly' } },
  },
  { files: ['tests/**', 'xtask/**', 'packages/**', 'host/**'], languageOptions: { globals: globals.node } },
];
