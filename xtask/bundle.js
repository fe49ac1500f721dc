// Bundles a loader with its module: bundle.js LOADER MODULE META_TOOLS OUTPUT
import { resolve } from 'node:path';
import { build } from 'esbuild';

const [loader, module, metaTools, outfile] = process.argv.slice(2);

/**
 * The SDK holds two modules: the polyfill's files get the polyfill's, wherever they are bundled.
 * @type {import('esbuild').Plugin}
 */
const ownModule = {
  name: 'own-module',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^saw:module$/ }, ({ resolveDir }) => ({
      path: resolve(module, resolveDir === resolve('polyfill/context') ? '../../saw-context/Bytecode.js' : ''),
    })),
};

await build({
  entryPoints: [loader],
  alias: { 'saw:meta-tools': metaTools },
  loader: { '.json': 'text' },
  plugins: [ownModule],
  inject: loader.startsWith('polyfill/sdk/') ? ['polyfill/sdk/chrome.js'] : [],
  outfile,
  bundle: true,
  format: 'iife',
  minify: true,
  target: 'chrome140',
  logLevel: 'error',
});
