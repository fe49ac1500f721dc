import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['dist/', 'target/', '.cache/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  {
    files: ['extension/**', 'polyfill/**', 'examples/**', 'tests/**'],
    languageOptions: { globals: { ...globals.browser, chrome: 'readonly', require: 'readonly' } },
  },
  { files: ['tests/**', 'xtask/**'], languageOptions: { globals: globals.node } },
];
