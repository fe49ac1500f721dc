// What the polyfill costs a page, beside MCP-B's and beside no extension: node tests/bench/page-cost.js
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Browser, NATIVE_WEBMCP, ROOT } from '../support/browser.js';
import { serve } from '../support/site.js';

const FRAMES = 10;
const OURS = join(ROOT, 'dist/extension/context.js');
const MCP_B = join(ROOT, 'node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js');
const SUBJECTS = {
  'no extension': {},
  'SAW Bridge': { script: OURS },
  'MCP-B': { script: MCP_B },
  'SAW Bridge, native API': { script: OURS, flags: [NATIVE_WEBMCP] },
};

const PAGES = {
  '/': '<!doctype html><p>Sample page',
  '/frames': `<!doctype html>${'<iframe src="/"></iframe>'.repeat(FRAMES)}`,
  '/touch': `<!doctype html><script>
    const start = performance.now();
    document.modelContext?.registerTool({ name: 'a', description: 'd', inputSchema: { type: 'object' }, execute() {} });
    window.touch = performance.now() - start;
  </script>`,
};
// These make `performance.now` precise to 5 µs, and give each tab a process of its own.
const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };

const median = values => values.toSorted((a, b) => a - b)[values.length >> 1];

/** An extension that injects `script` as ours is injected, between two scripts that read the clock. */
async function timingExtension(script) {
  const folder = await mkdtemp(join(tmpdir(), 'saw-bench-'));
  const [injection] = JSON.parse(await readFile(join(ROOT, 'manifest.json'))).content_scripts;
  const content_scripts = [{ ...injection, js: ['before.js', ...(script ? ['subject.js'] : []), 'after.js'] }];
  await writeFile(join(folder, 'manifest.json'), JSON.stringify({ manifest_version: 3, name: 'Timing', version: '1', content_scripts }));
  await writeFile(join(folder, 'before.js'), 'window.injection = -performance.now()');
  await writeFile(join(folder, 'after.js'), 'window.injection += performance.now()');
  if (script) await copyFile(script, join(folder, 'subject.js'));
  return folder;
}

async function heapKb(page) {
  await page.send('HeapProfiler.collectGarbage');
  const { usedSize, backingStorageSize } = await page.send('Runtime.getHeapUsage');
  return (usedSize + backingStorageSize) / 1024;
}

async function measure({ script, flags = [] }, origin, rounds) {
  const [browser, path] = [await Browser.start({ extension: false, flags }), await timingExtension(script)];
  const samples = {};
  const visit = async (url, read) => {
    const page = await browser.open(origin + url);
    for (const [name, value] of Object.entries(await read(page))) (samples[name] ??= []).push(value);
    await page.close();
  };
  try {
    await browser.cdp.send('Extensions.loadUnpacked', { path });
    for (let round = 0; round < rounds; round++) {
      await visit('/', async page => ({ firstFrameMs: await page.eval('injection'), firstFrameKb: await heapKb(page) }));
      await visit('/touch', async page => ({ touchedMs: await page.eval('injection + touch'), touchedKb: await heapKb(page) }));
      await visit('/frames', async page => ({
        furtherFrameMs: median(await page.eval('Array.from(frames, frame => frame.injection)')),
        furtherFrameKb: ((await heapKb(page)) - samples.firstFrameKb.at(-1)) / FRAMES,
      }));
    }
  } finally {
    await browser.close();
    await rm(path, { recursive: true });
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

/**
 * Medians for each subject, in milliseconds of the main thread and kilobytes of heap:
 * `firstFrame` of a new process, each `furtherFrame` in it, and a first frame that has `touched`
 * the API by registering a tool. `no extension` has only the clock's scripts, and is the baseline
 * that the others include.
 */
export async function measurePageCost({ rounds = 9 } = {}) {
  const site = await serve(PAGES, { headers: ISOLATED });
  const results = {};
  for (const [name, subject] of Object.entries(SUBJECTS)) results[name] = await measure(subject, site.origin, rounds);
  site.close();
  return results;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const results = await measurePageCost();
  console.table(JSON.parse(JSON.stringify(results, (_, value) => (typeof value === 'number' ? +value.toFixed(2) : value))));
}
