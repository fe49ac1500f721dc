// Times inspection on the real apps: node tests/bench/inspect.js
import { fileURLToPath } from 'node:url';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { django, mailpit, mapAndChart, monaco, swagger } from '../support/apps.js';
import { Browser } from '../support/browser.js';

/** Starts the apps. `open` shows one in a new tab, as far as a user would wait for it. */
export async function realApps() {
  const [admin, mail, api, editor, map] = await Promise.all([django(), mailpit(), swagger(), monaco(), mapAndChart()]);
  for (const subject of ['Invoice for March', 'Lunch on Friday']) await mail.send({ subject });
  const shown = (app, selector) => ({
    ...app,
    ready: page => page.until(css => Boolean(document.querySelector(css)), selector),
  });
  const apps = {
    'Django admin': { ...shown(admin, '#result_list'), url: `${admin.url}auth/user/` },
    'Swagger UI': shown(api, '.opblock'),
    Mailpit: shown(mail, '.message'),
    Monaco: shown(editor, '.view-line'),
    'map and chart': shown(map, '.leaflet-marker-icon'),
  };
  async function open(browser, name) {
    const page = await browser.open(apps[name].url);
    if (apps[name].signIn) {
      await apps[name].signIn(page);
      await page.goto(apps[name].url);
    }
    await apps[name].ready(page);
    return page;
  }
  const origins = Object.values(apps).map(app => app.origin);
  return { apps, origins, open, close: () => Promise.all(Object.values(apps).map(app => app.close())) };
}

/** For each app, in milliseconds: the first call, which injects the modules, and the median of the rest. */
export async function measureInspection(runs = 11) {
  const { apps, origins, open, close } = await realApps();
  const browser = await Browser.start({ allow: origins });
  try {
    const rows = [];
    for (const app of Object.keys(apps)) {
      const page = await open(browser, app);
      // A client stays with its first tab, so each app has its own.
      const client = await browser.client(`bench-${rows.length}`);
      const times = [];
      let text;
      for (let run = 0; run <= runs; run++) {
        const began = performance.now();
        text = await client.ok('saw_inspect_page_scope');
        times.push(Math.round(performance.now() - began));
      }
      const [first, ...rest] = times;
      rows.push({ app, first, median: rest.sort((a, b) => a - b)[runs >> 1], tokens: countTokens(text) });
      await page.close();
    }
    return rows;
  } finally {
    await browser.close();
    await close();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await measureInspection());
