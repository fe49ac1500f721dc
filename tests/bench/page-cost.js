// What the polyfill costs a page, beside MCP-B's and beside no extension.
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../support/browser.js';
import { summarise } from './measure.js';
import { alone } from './row.js';

const FRAMES = 10;
const OURS = join(ROOT, 'dist/extension/context.js');
const MCP_B = join(ROOT, 'node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js');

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
export const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };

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

/** Takes turns at visiting the pages in a browser that injects `script`. */
async function visitor(stage, script, origin) {
  const path = await timingExtension(script);
  await stage.keep({ close: () => rm(path, { recursive: true }) });
  const browser = await stage.browser({ extension: false });
  await browser.cdp.send('Extensions.loadUnpacked', { path });
  async function visit(url, clock) {
    const page = await browser.open(origin + url);
    const cost = { ms: await page.eval(clock), KB: await heapKb(page) };
    await page.close();
    return cost;
  }
  return async () => {
    const first = await visit('/', 'injection');
    const touched = await visit('/touch', 'injection + touch');
    const frames = await visit('/frames', 'Array.from(frames, frame => frame.injection)');
    const further = { ms: summarise(frames.ms).median, KB: (frames.KB - first.KB) / FRAMES };
    return { first, further, touched };
  };
}

const CASES = [
  ['first', 'Page cost, first frame of a process', { ms: 1, KB: 200 }],
  ['further', 'Page cost, each further frame', { ms: 1, KB: 200 }],
  ['touched', 'Page cost, a frame that registers a tool', {}],
];

/** Time on the main thread, and heap, beyond those of a visit in the same round with only the clock's scripts. */
export async function pageCost(stage) {
  const { origin } = await stage.serve(PAGES, { headers: ISOLATED });
  const [empty, ours, theirs] = await Promise.all([undefined, OURS, MCP_B].map(script => visitor(stage, script, origin)));
  const round = async () => {
    const [base, us, peer] = [await empty(), await ours(), await theirs()];
    const beyond = (who, costs) =>
      CASES.flatMap(([key]) => ['ms', 'KB'].map(unit => [`${who} ${key} ${unit}`, costs[key][unit] - base[key][unit]]));
    return Object.fromEntries([...beyond('us', us), ...beyond('peer', peer)]);
  };
  const figures = await stage.inTurns({ round }, { runs: 7, warmUp: 1 });
  for (const [key, name, targets] of CASES) {
    for (const unit of ['ms', 'KB']) {
      const of = who => figures(`${who} ${key} ${unit}`).round;
      stage.add(alone(name, unit, of('us'), { most: targets[unit], beside: { 'MCP-B': of('peer') }, rival: of('peer') }));
    }
  }
}
