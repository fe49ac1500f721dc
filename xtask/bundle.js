// Bundles a loader with its module: bundle.js LOADER MODULE META_TOOLS OUTPUT
import { build } from 'esbuild';

const [loader, module, metaTools, outfile] = process.argv.slice(2);

await build({
  entryPoints: [loader],
  alias: { 'saw:module': module, 'saw:meta-tools': metaTools },
  outfile,
  bundle: true,
  format: 'iife',
  minify: true,
  target: 'chrome140',
  logLevel: 'error',
});
