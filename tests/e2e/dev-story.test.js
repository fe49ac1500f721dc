// The walk-through of docs/developers.md, on a copy of the example app.
import assert from 'node:assert/strict';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { build, preview } from 'vite';
import { Browser, ROOT } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { expecting, project } from '../support/dev.js';

const CART = 'examples/react/src/cart.ts';
const [SOUND, PLANTED] = ['?.quantity ?? 0;', '!.quantity;'];
let repo, server, origin, browser, client, source, settings;

const workflow = (action, more) => client.ok('workflow', { action, ...more });
const lineOf = text => source.slice(0, source.indexOf(text)).split('\n').length;

async function release(code) {
  await repo.write(CART, code);
  await build(settings);
}

before(async () => {
  repo = await project();
  for (const folder of ['examples/react', 'packages']) {
    await cp(join(ROOT, folder), join(repo.root, folder), { recursive: true });
  }
  settings = { root: join(repo.root, 'examples/react'), logLevel: 'silent', configLoader: 'native' };
  source = await readFile(join(repo.root, CART), 'utf8');
  assert.ok(source.includes(SOUND));
  await release(source.replace(SOUND, PLANTED));
  server = await preview({ ...settings, preview: { port: 0, host: '127.0.0.1' } });
  origin = `http://localhost:${server.httpServer.address().port}`;
  browser = await Browser.start({ allow: [origin] });
  client = await browser.client('coder', ['--dev', '--repo', repo.root]);
});

after(async () => {
  await browser?.close();
  await server?.close();
  await repo.remove();
});

test('a planted bug is diagnosed, fails a scenario, is fixed, qualified and exported', async () => {
  const place = `${CART}:${lineOf(SOUND)}`;
  await client.ok('tabs', { action: 'open', url: origin });
  await client.ok('act', { steps: [{ action: 'wait', text: 'Tea shop' }] });
  await workflow('baseline', { assertions: [expecting({ testid: 'total' }, 'text', '€4', 1500)] });
  const steps = [{ action: 'click', target: { role: 'button', name: 'Add green tea' } }];
  const report = pageText(await workflow('compare', { steps }));
  assert.match(report, /testid "total": was failing with "€0"; is failing with "€0"/);
  assert.match(report, new RegExp(`TypeError[^]*\\.js:\\d+:\\d+\\)? → ${place}\\n`));
  assert.match(await client.fails('workflow', { action: 'compare', steps }), /has had its action/);

  const file = 'scenarios/add.json';
  await workflow('promote', { file });
  const failing = await repo.cli(file);
  assert.equal(failing.code, 1, failing.stdout + failing.stderr);
  assert.match(failing.stdout, new RegExp(`^fail: add .*\\nStep 2 \\(assert\\)[^]*Console error at ${place}`));
  assert.equal((await repo.cli('qualify', file)).code, 1);

  const bundle = await workflow('bundle', { file });
  assert.deepEqual(JSON.parse(bundle).steps, ['click by role', 'assert by testid']);
  assert.deepEqual(JSON.parse(bundle).run.evidence.places, [place]);
  assert.doesNotMatch(bundle, /tea|€|total|localhost|TypeError/i);

  await release(source);
  assert.match((await repo.cli(file, '--junit', 'report.xml')).stdout, /^pass: add/);
  assert.match(await workflow('qualify', { file }), /^not qualified: .* 1 of 2/);
  assert.match(await workflow('run', { file }), /^pass: add/);
  assert.equal((await repo.cli('export', file, '--out', 'e2e/add.spec.js')).code, 0);
  const qualified = await repo.cli('qualify', file, '--json');
  assert.deepEqual(JSON.parse(qualified.stdout).runs.map(run => run.verdict), ['fail', 'pass', 'pass']);
  assert.equal(qualified.code, 0);

  await repo.cli('export', 'examples/react/scenarios/order.json', '--out', 'e2e/order.spec.js');
  const { statuses, said } = await repo.playwright('e2e');
  assert.deepEqual(statuses, { add: 'passed', 'An agent orders tea': 'passed' }, said);

  await repo.write(CART, `${source}\n`);
  assert.match(await workflow('qualify', { file }), /^not qualified: .* 0 of 2/);
});

test("the example's tools follow its routes under a strict policy", async () => {
  await release(source);
  const response = await fetch(origin);
  assert.match(response.headers.get('content-security-policy'), /^default-src 'self'; (?!.*unsafe)/);
  const { version, name, steps } = JSON.parse(await readFile(join(settings.root, 'scenarios/order.json'), 'utf8'));
  const file = await repo.write('order.json', { version, name, url: origin, steps });
  assert.match(await workflow('run', { file }), /^pass/);
});

test("an inventory and a user's own action show what changed", async () => {
  const page = await browser.open(origin);
  const tab = /(\w+) .*user is here/.exec(await client.ok('tabs'))[1];
  await client.ok('act', { tab, steps: [{ action: 'wait', text: 'Tea shop' }] });
  const first = pageText(await workflow('inventory', { tab, sources: [CART] }));
  assert.match(first, new RegExp(`add_tea [0-9a-f]{64}\\n  candidate: ${CART}:${lineOf('@tool add_tea')}`));

  const assertions = [expecting({ role: 'heading' }, 'text', 'Checkout')];
  await workflow('baseline', { tab, assertions, name: 'mine' });
  await workflow('recipe', { file: 'recipe.json', name: 'mine' });
  await page.eval(`document.querySelector('a').click(), fetch('/index.html', { method: 'HEAD' }).then(() => 0)`);
  const report = pageText(await workflow('compare', { name: 'mine' }));
  for (const line of ['was failing with "Tea shop"; is holding', '+ # Checkout', '+ place_order', '- add_tea', 'HEAD /index.html 200']) {
    assert.ok(report.includes(line), `${line} is not in ${report}`);
  }
  assert.match(await client.fails('workflow', { action: 'promote', file: 'x.json', name: 'mine' }), /Give its `steps`/);
  assert.match(await workflow('inventory', { tab }), /last inventory:\n {2}\+ place_order\n {2}- add_tea/);

  assert.match(await workflow('recheck', { tab, file: 'recipe.json' }), /^unknown\n.*not on the recipe's page/);
  assert.equal(await page.eval('location.pathname'), '/checkout');
  await workflow('baseline', { tab, assertions });
  await workflow('recipe', { file: 'checkout.json' });
  const checked = await repo.cli('recheck', 'checkout.json', '--tab', tab, ...browser.selector);
  assert.deepEqual([checked.code, checked.stdout], [0, 'pass\n']);
  assert.match(await client.fails('workflow', { action: 'recheck', file: 'order.json' }), /no recipe/);
});
