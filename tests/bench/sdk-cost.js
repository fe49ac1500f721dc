// What dist/saw-sdk.js costs a page: its size, running it, listing the tools, and the first calls.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { Browser, ROOT } from '../support/browser.js';
import { serve } from '../support/site.js';

const RUNS = 7;
const sdk = await readFile(join(ROOT, 'dist/saw-sdk.js'));

async function measure() {
  const timed = async work => {
    const began = performance.now();
    await work();
    return performance.now() - began;
  };
  let tools;
  const call = () => document.modelContext.executeTool(tools.find(({ name }) => name.includes('code')), { code: '1' });
  return {
    'from the request until it has run': window.loaded - performance.getEntriesByType('resource')[0].startTime,
    'first listing': await timed(async () => (tools = await document.modelContext.getTools())),
    'first call': await timed(call),
    'second call': await timed(call),
  };
}

const browser = await Browser.start({ extension: false });
const runs = [];
for (let run = 0; run < RUNS; run++) {
  // A new origin each time, so that nothing is cached.
  const index = '<script defer src=sdk.js data-code=allow onload="loaded = performance.now()"></script>';
  const site = await serve({ '/': index, '/empty': '', '/sdk.js': sdk }, { host: `run${run}.localhost` });
  const page = await browser.open(`${site.origin}/empty`);
  await page.send('Performance.enable', { timeDomain: 'threadTicks' });
  await page.goto(site.origin);
  await page.until(() => window.loaded);
  const { metrics } = await page.send('Performance.getMetrics');
  const own = metrics.filter(({ name }) => ['ScriptDuration', 'V8CompileDuration'].includes(name));
  const onMainThread = own.reduce((sum, { value }) => sum + 1000 * value, 0);
  runs.push({ 'compiling and running it, on the main thread': onMainThread, ...(await page.eval(measure)) });
  await page.close();
  site.close();
}
await browser.close();

const kB = bytes => `${Math.round(bytes.length / 1000)} kB`;
console.log(`${kB(sdk)}, ${kB(gzipSync(sdk))} with gzip, ${kB(brotliCompressSync(sdk))} with Brotli`);
for (const name of Object.keys(runs[0])) {
  const median = runs.map(run => run[name]).sort((a, b) => a - b)[RUNS >> 1];
  console.log(`${name}: ${median.toFixed(1)} ms`);
}
