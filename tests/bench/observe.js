// Times `observe` and `screenshot` through MCP: node tests/bench/observe.js
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { pythonManual, swagger } from '../support/apps.js';
import { Browser } from '../support/browser.js';
import { openTab } from '../support/outline.js';
import { STRICT_CSP, serve } from '../support/site.js';

const WHOLE = { max_tokens: 1_000_000 };

const table = rows =>
  `<!doctype html><table>${Array.from({ length: rows }, (_, i) =>
    `<tr><td><input type=checkbox id=c${i}><td><label for=c${i}>Item ${i}</label><td><a href="/${i}">Edit</a>`).join('')}</table>`;

/** Gives one row for each case: the first call in a new document, the median and p95 of `runs` more, and tokens. */
export async function measureObserve(runs = 15) {
  const tables = { '/small': table(1000), '/large': table(10_000) };
  const apps = await Promise.all([swagger(), pythonManual(), pythonManual({ headers: STRICT_CSP }), serve(tables)]);
  const [api, manual, strict, site] = apps;
  const cases = [
    ['Swagger UI', api.url, {}, /List books/],
    ['stdtypes.html', manual.url, {}, /Built-in Types/],
    ['stdtypes.html, whole', manual.url, WHOLE, /Footnotes/],
    ['stdtypes.html, query', manual.url, { query: 'removesuffix' }, /removesuffix/],
    ['stdtypes.html, strict CSP', strict.url, {}, /Built-in Types/],
    ['stdtypes.html, whole, strict CSP', strict.url, WHOLE, /Footnotes/],
    ['genindex-all.html', manual.index, {}, /# Index/],
    ['genindex-all.html, whole', manual.index, WHOLE, /zoneinfo/],
    ['1,000 rows', `${site.origin}/small`, {}, /Item 0/],
    ['10,000 rows', `${site.origin}/large`, {}, /Item 0/],
    ['1,000 rows, whole', `${site.origin}/small`, WHOLE, /Item 999"/],
    ['10,000 rows, whole', `${site.origin}/large`, WHOLE, /Item 9999"/],
    ['screenshot of Swagger UI', api.url, {}, /image of/, 'screenshot'],
  ];
  const browser = await Browser.start({ allow: apps.map(app => app.origin) });
  try {
    const client = await browser.client();
    const page = await openTab(browser, client, api.url);
    const rows = [];
    for (const [name, url, input, expected, tool = 'observe'] of cases) {
      await page.goto(url);
      if (url === api.url) await page.centre('.opblock');
      await page.eval(() => new Promise(resolve => requestIdleCallback(resolve)));
      const times = [];
      let text;
      for (let run = 0; run <= (input === WHOLE ? Math.ceil(runs / 3) : runs); run++) {
        const began = performance.now();
        text = await client.ok(tool, { tab: page.tab, ...input });
        times.push(Number((performance.now() - began).toFixed(1)));
        assert.match(text, expected);
      }
      const first = times.shift();
      times.sort((a, b) => a - b);
      const at = share => times[Math.floor(share * times.length)];
      rows.push({ name, first, median: at(0.5), p95: at(0.95), tokens: countTokens(text) });
    }
    return rows;
  } finally {
    await Promise.all([browser, ...apps].map(part => part.close()));
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await measureObserve());
