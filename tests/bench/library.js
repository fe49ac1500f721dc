// Times calls with one saved tool and with a thousand: node tests/bench/library.js
import { Browser } from '../support/browser.js';
import { seedTools } from '../support/library.js';
import { serve } from '../support/site.js';

const RUNS = 41;
const sites = await Promise.all(Array.from({ length: 10 }, () => serve({ '/': '<title>Sample</title><h1>Sample</h1>' })));
const origins = sites.map(site => site.origin);
const CALLS = {
  call_tool: { name: 'seeded_0', arguments: { text: 'a' } },
  saw_execute_code_mode: { code: '1' },
  observe: {},
};

const rows = [];
for (const [count, spread] of [[1, 1], [1000, 10], [1000, 1]]) {
  const browser = await Browser.start({ allow: origins });
  try {
    await seedTools(browser, origins.slice(0, spread), count);
    const client = await browser.client();
    await client.ok('navigate', { url: origins[0] });
    const row = { tools: count, sites: spread };
    for (const [name, input] of Object.entries(CALLS)) {
      const times = [];
      for (let run = 0; run < RUNS; run++) {
        const began = performance.now();
        await client.ok(name, input);
        times.push(performance.now() - began);
      }
      row[name] = Number(times.sort((a, b) => a - b)[RUNS >> 1].toFixed(1));
    }
    rows.push(row);
  } finally {
    await browser.close();
  }
}
console.log('Median milliseconds');
console.table(rows);
