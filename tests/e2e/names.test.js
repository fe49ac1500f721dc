// Roles and names, against Chromium's own accessibility tree, on apps that others wrote.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { django, mailpit, mapAndChart, monaco, pythonManual, swagger } from '../support/apps.js';
import { Browser } from '../support/browser.js';
import { items, openTab } from '../support/outline.js';

const CONTROLS = `button checkbox combobox link listbox menuitem option radio searchbox slider spinbutton
  switch tab textbox treeitem`.split(/\s+/);
/** Chromium's own words for what ARIA calls otherwise. */
const ROLES = { DisclosureTriangle: 'button', 'doc-noteref': 'link', 'doc-backlink': 'link' };

let browser, client, page, apps;

before(async () => {
  const started = await Promise.all([django, mailpit, mapAndChart, monaco, pythonManual, swagger].map(async start => [start.name, await start()]));
  apps = Object.fromEntries(started);
  browser = await Browser.start({ allow: Object.values(apps).map(app => app.origin) });
  client = await browser.client();
  page = await openTab(browser, client, apps.django.url);
});

after(() => Promise.all([browser, ...Object.values(apps)].map(part => part.close())));

/** An outline drops a label's colon and what draws nothing, keeps the source's case, and cuts long names. */
const plain = name => name.replace(/[\p{Cf}\p{Co}]/gu, '').replace(/\s+/g, ' ').trim().replace(/(?<=.)[: ]+$/, '').toLowerCase().slice(0, 100);

/**
 * Two differences are meant, and do not count. Chromium reads `<wbr>` as a space, which splits a path.
 * It also names a control by an icon font's glyph, where an outline goes on to the title.
 */
async function agree(t) {
  await page.eval(() => document.querySelectorAll('wbr').forEach(chance => chance.remove()));
  const { nodes } = await page.send('Accessibility.getFullAXTree');
  const byId = new Map(nodes.map(node => [node.nodeId, node]));
  // A closed list's options are part of its own item.
  const isInSelect = node => node && (node.role?.value === 'MenuListPopup' || isInSelect(byId.get(node.parentId)));
  const role = node => ROLES[node.role?.value] ?? node.role?.value;
  const controls = nodes.filter(node => !node.ignored && CONTROLS.includes(role(node)) && !isInSelect(node));
  const ours = new Map();
  for (const item of items(await client.ok('observe', { tab: page.tab, max_tokens: 500_000 }))) {
    const key = `${item.role} ${plain(item.name)}`;
    ours.set(key, (ours.get(key) ?? 0) + 1);
  }
  const isGlyph = node => /^[\p{Co}\s]+$/u.test(node.name?.value ?? '');
  const title = node => node.name.sources.find(source => source.attribute === 'title')?.attributeValue?.value;
  const missed = controls.map(node => `${role(node)} ${plain((isGlyph(node) ? title(node) : node.name?.value) ?? '')}`).filter(key => {
    ours.set(key, (ours.get(key) ?? 0) - 1);
    return ours.get(key) < 0;
  });
  t.diagnostic(`${controls.length - missed.length} of ${controls.length} controls`);
  assert.ok(controls.length > 0);
  assert.ok(missed.length <= 0.02 * controls.length, `missed of ${controls.length}:\n${missed.join('\n')}`);
}

test("Django's admin site", async t => {
  await agree(t);
  await apps.django.signIn(page);
  for (const path of ['', 'auth/user/', 'auth/user/add/', 'auth/user/1/change/']) {
    await page.goto(apps.django.url + path);
    await agree(t);
  }
});

test('Swagger UI', async t => {
  await page.goto(apps.swagger.url);
  await page.click('.opblock-put .opblock-summary-control');
  await page.click('.try-out__btn');
  await page.centre('.execute');
  await agree(t);
});

test('Mailpit, under its strict CSP', async t => {
  const id = await apps.mailpit.send({ subject: 'Sample order', text: 'It has shipped.' });
  await page.goto(apps.mailpit.url);
  await page.centre('a.message');
  await agree(t);
  await page.goto(`${apps.mailpit.url}view/${id}`);
  await page.centre('#nav-plain-text-tab');
  await agree(t);
});

test('Monaco, whose lines are read in the order shown', async t => {
  await page.goto(apps.monaco.url);
  await page.until(() => document.querySelectorAll('.view-line').length === 4);
  await agree(t);
  await page.eval(() => window.editor.executeEdits('', [{ range: new monaco.Range(2, 1, 2, 1), text: 'one();\ntwo();\n' }]));
  await page.until(() => document.querySelectorAll('.view-line').length === 6);
  assert.match(await client.ok('observe'), /function greet\(name\) \{\n\s*one\(\);\n\s*two\(\);\n\s*return/);
});

test('Leaflet and Chart.js', async t => {
  await page.goto(apps.mapAndChart.url);
  await agree(t);
});

test("Python's manual", async t => {
  await page.goto(apps.pythonManual.url);
  await agree(t);
});
