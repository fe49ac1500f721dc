// Times a call of a page's tool through MCP, alone and among many tabs and saved tools:
// node tests/bench/relay.js
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { ENGINES, appears, page } from '../fixtures/relay/pages.js';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { serve } from '../support/site.js';

const ECHO = "tool('echo', ({ n }) => n, { inputSchema: { type: 'object', properties: { n: { type: 'number' } } } })";

/** Gives one row for each case, with the median and p95 of `runs` calls. */
export async function measureRelay({ runs = 300, tabs = 100, saved = 1000 } = {}) {
  const site = await serve({ '/': page(ECHO), '/other': page("for (let i = 0; i < 10; i++) tool('other' + i)") });
  const library = await serve({ '/': '<h1>Library</h1>' });
  const rows = [];
  for (const [engine, flags] of Object.entries(ENGINES)) {
    const browser = await Browser.start({ allow: [site.origin, library.origin], flags: [...flags, '--renderer-process-limit=4'] });
    try {
      const client = await browser.client();
      const [, tab] = /^tab (\w+)$/m.exec(await client.ok('tabs', { action: 'open', url: site.origin }));
      const { name } = await appears(client, 'echo');
      const measure = async (what, call) => {
        const times = [];
        for (let n = 0; n < runs; n++) {
          const began = performance.now();
          const text = await call(n);
          times.push(performance.now() - began);
          assert.equal(pageText(text), `${n}`);
        }
        times.sort((a, b) => a - b);
        const at = share => Number(times[Math.floor(runs * share)].toFixed(2));
        rows.push({ case: `${engine}, ${what}`, median: at(0.5), p95: at(0.95) });
      };
      await measure('call_tool', n => client.ok('call_tool', { tab, name: 'echo', arguments: { n } }));
      await measure('listed name', n => client.ok(name, { n }));
      if (engine === 'native' || !tabs) continue;
      await client.ok('tabs', { action: 'open', url: library.origin });
      for (let i = 0; i < saved; i++) await client.ok('saw_suggest_and_register_tool', { name: `saved${i}`, description: 'Saved', code: '1' });
      for (let i = 0; i < tabs; i++) await client.ok('tabs', { action: 'open', url: `${site.origin}/other` });
      await measure(`listed name, ${tabs} tabs and ${saved} saved tools`, n => client.ok(name, { n }));
    } finally {
      await browser.close();
    }
  }
  return rows;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await measureRelay());
