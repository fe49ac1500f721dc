// The SDK, in a browser without the extension. Times are the page's own.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ROOT } from '../support/browser.js';
import { ISOLATED } from './page-cost.js';
import { alone, growth } from './row.js';
import { TENFOLD, app } from './scale.js';

const TAG = `<script>window.loading = -performance.now()</script>
<script src="/saw-sdk.js" data-code="allow" data-inspect="allow"></script>
<script>window.loading += performance.now()</script>`;

async function inPage(name, input) {
  const tool = (await document.modelContext.getTools()).find(tool => tool.name === name);
  const began = performance.now();
  const text = await document.modelContext.executeTool(tool, input);
  return { text, ms: performance.now() - began };
}

async function call(page, name, input, expected) {
  const { text, ms } = await page.eval(inPage, name, input);
  assert.ok(text.includes(expected), text);
  return { ms };
}

export async function sdk(stage) {
  const routes = { '/': `<!doctype html>${TAG}`, '/small': app(1000) + TAG, '/large': app(10_000) + TAG };
  routes['/saw-sdk.js'] = await readFile(join(ROOT, 'dist/saw-sdk.js'));
  const { origin } = await stage.serve(routes, { headers: ISOLATED });
  const browser = await stage.browser({ extension: false });
  const run = (page, n) => call(page, 'saw_execute_code_mode', { code: `'ran ' + ${n}` }, `ran ${n}`);
  const us = async n => {
    const page = await browser.open(origin);
    const sample = { load: await page.eval('loading'), first: (await run(page, n)).ms, later: (await run(page, -n)).ms };
    await page.close();
    return sample;
  };
  const figures = await stage.inTurns({ us }, { runs: 7 });
  stage.add(
    alone('SDK: fetch and run its script', 'ms', figures('load').us),
    alone("SDK: a page's first call", 'ms', figures('first').us, { most: 50 }),
    alone('SDK: its second call', 'ms', figures('later').us),
  );

  const inspector = page => async () => {
    await page.send('Page.bringToFront');
    return call(page, 'saw_inspect_page_scope', {}, 'widget');
  };
  const [small, large] = [await browser.open(`${origin}/small`), await browser.open(`${origin}/large`)].map(inspector);
  const times = await stage.inTurns({ small, large }, { runs: 3, warmUp: 1 });
  stage.add(growth('SDK, tenfold: inspect 10,000 rows, 1,000 globals', 'ms', times('ms'), TENFOLD));
}
