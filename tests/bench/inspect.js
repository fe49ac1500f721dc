// Inspection on the real apps.
import assert from 'node:assert/strict';
import { django, mailpit, mapAndChart, monaco, swagger } from '../support/apps.js';
import { inTurns, timed } from './measure.js';
import { alone } from './row.js';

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

/** What each app's inspection must name. */
const FINDINGS = { 'Django admin': /changelist-search/, 'Swagger UI': /\bui\b/, Mailpit: /vue/i, Monaco: /editor/, 'map and chart': /chart/i };

export async function inspect(stage) {
  const { origins, open } = await stage.keep(realApps());
  const browser = await stage.browser({ allow: origins });
  for (const [index, [app, finding]] of Object.entries(FINDINGS).entries()) {
    const page = await open(browser, app);
    // A client stays with its first tab, so each app has its own.
    const client = await browser.client(`bench-${index}`);
    const us = async () => {
      const { value, ms } = await timed(() => client.ok('saw_inspect_page_scope'));
      assert.match(value, finding);
      return { ms };
    };
    const first = await inTurns({ us }, { runs: 1 });
    const later = await stage.inTurns({ us }, { runs: 7 });
    stage.add(alone(`Inspect ${app}`, 'ms', later('ms').us, { beside: { 'first call': first('ms').us } }));
    await page.close();
  }
}
