// From inspection to a working call on apps that others wrote, and the same call after a reload.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { realApps } from '../bench/inspect.js';
import { AWKWARD, agent, pathOf } from '../fixtures/frameworks/agent.js';
import { Browser } from '../support/browser.js';

let real, browser;
before(async () => {
  real = await realApps();
  browser = await Browser.start({ allow: real.origins });
});
after(async () => {
  await browser?.close();
  await real?.close();
});

/** `plan` inspects, and gives the task, which is done once for each of `inputs`. */
function on(name, inputs, plan) {
  test(name, async () => {
    const [app, page] = [real.apps[name], await real.open(browser, name)];
    const task = await plan(await agent(browser), page, app);
    for (const input of inputs) {
      await task(input);
      await page.eval(() => document.body.replaceChildren());
      await page.goto(app.url);
      await app.ready(page);
    }
    await page.close();
  });
}

const at = path => `(await saw.at(${JSON.stringify(path)}))`;

on('Django admin', [['admin', 1], [AWKWARD, 0]], async ({ inspect, run }, page) => {
  const report = await inspect();
  assert.doesNotMatch(report, /csrf/i);
  const [form, table] = [pathOf(report, /^@form.*: search, GET \{q\}/), pathOf(report, /^@table.* of Username/)];
  return async ([words, rows]) => {
    await run(`const form = ${at(form)}; form.q.value = ${JSON.stringify(words)}; setTimeout(() => form.requestSubmit())`);
    await page.until(q => new URLSearchParams(location.search).get('q') === q && document.readyState === 'complete', words);
    assert.equal(await page.eval(() => document.querySelectorAll('#result_list tbody tr').length), rows);
    if (rows) assert.match(await run(`${at(table)}.rows[1].innerText`), /admin/);
  };
});

on('Swagger UI', ['First', AWKWARD], async ({ inspect, call }, page) => {
  const report = await inspect();
  assert.match(report, /\? \/openapi\.json/);
  const toggle = pathOf(report, /\.toggleShown\(\)/, /get_api_books\)/);
  const update = pathOf(await inspect({ query: 'updateSpec' }), /\.updateSpec\(/);
  return async title => {
    await call(toggle);
    await page.until(() => document.querySelector('.opblock.is-open')?.id.endsWith('get_api_books'));
    await call(update, JSON.stringify({ openapi: '3.0.0', info: { title, version: '1' }, paths: {} }));
    await page.until(title => document.querySelector('.title').textContent.startsWith(title), title);
  };
});

on('Mailpit', ['Invoice', 'Lunch'], async ({ inspect, run }, page) => {
  const overview = await inspect();
  assert.doesNotMatch(overview, /Invoice|example\.com/);
  assert.match(overview, /\/api\/v1\/messages\?limit/);
  const report = await inspect({ query: 'search' });
  const [search, field] = [pathOf(report, /\.doSearch\(\w\)/), pathOf(report, /\.search: string/)];
  return async words => {
    await run(`${at(field.replace(/\.search$/, ''))}.search = '${words}'; ${at(search)}(new Event('submit'))`);
    await page.until(words => {
      const shown = document.querySelectorAll('.message');
      return shown.length === 1 && shown[0].textContent.includes(words);
    }, words);
  };
});

on('Monaco', [AWKWARD, 'let second;'], async ({ inspect, call }, page) => {
  const report = await inspect();
  assert.match(report, /^editor: Monaco editor\n/);
  return async text => {
    await call(pathOf(report, /\.setValue\(text\)/), text);
    assert.equal(await page.eval('editor.getValue()'), text);
  };
});

on('map and chart', [4, 9], async ({ inspect, call, run }, page) => {
  const report = await inspect();
  const chart = /Chart\.js chart/;
  const data = pathOf(report, /\.data: .*datasets/, chart);
  assert.match(await inspect({ path: `${data}.datasets[0]` }), /\.data: number\[3\]/);
  return async number => {
    await call(pathOf(report, /\.setView\(latLng, zoom\?\)/), [1, 2], number);
    await page.until(`map.getZoom() === ${number}`);
    await run(`${at(data)}.datasets[0].data[0] = ${number}; ${at(pathOf(report, /\.update\(/, chart))}()`);
    assert.equal(await page.eval('chart.getDatasetMeta(0).controller.getParsed(0).y'), number);
  };
});
