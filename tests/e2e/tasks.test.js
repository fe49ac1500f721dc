// Whole tasks on apps that others wrote. Each outcome is checked in the app.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import * as apps from '../support/apps.js';
import { Browser } from '../support/browser.js';
import { items, refOf } from '../support/outline.js';
import { BUDGETS, djangoTask, measure, swaggerByQuery, swaggerTask } from '../support/tasks.js';
import { until } from '../support/wait.js';

let browser, client, django, swagger, mailpit, monaco;
const act = (...steps) => client.ok('act', { steps });

before(async () => {
  const all = await Promise.all([apps.django(), apps.swagger(), apps.mailpit(), apps.monaco()]);
  [django, swagger, mailpit, monaco] = all;
  browser = await Browser.start({ allow: all.map(app => app.origin) });
  client = await browser.client();
});
after(() => Promise.all([browser, django, swagger, mailpit, monaco].map(part => part?.close())));

function assertWithin(t, budget, { calls, tokens, ms, results }) {
  t.diagnostic(`${calls} calls, ${tokens} tokens, ${Math.round(ms)} ms`);
  assert.ok(calls <= budget.calls && tokens <= budget.tokens, `${calls} calls, ${tokens} tokens:\n${results.join('\n\n')}`);
}

test('Django: sign in, add a user and find them', async t => {
  const user = { username: 'sample-user', password: 'another-Sample-passw0rd' };
  const done = await measure(client, djangoTask, django, user);
  assert.ok((await django.users()).some(({ username }) => username === user.username));
  assert.match(done.last, /1 result/);
  assertWithin(t, BUDGETS.django, done);
  const everything = done.results.join() + (await browser.cli('audit', 'export', ...browser.selector)).stdout;
  assert.match(everything, /Password confirmation\W+← ••••/);
  assert.ok(!everything.includes(user.password) && !everything.includes(django.password));
});

test('Swagger UI: try an operation out and read the answer', async t => {
  const done = await measure(client, swaggerTask, swagger, 2);
  assert.ok(swagger.requests.includes('GET /api/books/2'));
  assert.match(done.last, /Sample Orchards/);
  assertWithin(t, BUDGETS.swagger, done);
});

test('with a query, a call returns only the lines that fit, unless a step fails', async t => {
  const done = await measure(client, swaggerByQuery, swagger, 2);
  assert.match(done.last, /Sample Orchards/);
  assert.doesNotMatch(done.results.join(), /List books/);
  assertWithin(t, { ...BUDGETS.swagger, tokens: 600 }, done);
  const steps = [{ action: 'click', target: { role: 'button', name: 'Clear' } }, { action: 'wait', text: 'Never', timeout: 1 }];
  assert.match(await client.fails('act', { steps, query: 'nothing of the kind' }), /Ran 1 of 2[^]*Execute/);
});

test('Mailpit: search, read a message and delete it', async () => {
  await mailpit.send({ subject: 'Sample invoice', text: 'The total is 42 shells.' });
  await mailpit.send({ subject: 'Sample newsletter' });
  const inbox = await client.ok('tabs', { action: 'open', url: mailpit.url });
  const search = items(inbox).find(item => item.role === 'textbox' && /search/i.test(item.name));
  assert.ok(search, inbox);
  await act({ action: 'fill', target: { ref: search.ref }, value: 'invoice' }, { action: 'press', key: 'Enter' });
  const message = await act({ action: 'click', target: { text: 'Sample invoice' } });
  assert.match(message, /42 shells/);
  const remove = items(message).find(item => item.role === 'button' && /Delete/.test(item.name));
  await act({ action: 'click', target: { ref: remove.ref } });
  assert.deepEqual((await mailpit.messages()).map(({ Subject }) => Subject), ['Sample newsletter']);
});

test('Monaco: replace the code exactly, then type at its end', async () => {
  await client.ok('tabs', { action: 'open', url: monaco.url });
  const page = await browser.find(monaco.origin);
  await act({ action: 'wait', target: { role: 'textbox' } });
  const target = { ref: refOf(await client.ok('observe'), 'textbox', 'Editor content') };
  const value = 'function add(a, b) {\n  if (a) {\n    return [a + b];\n  }\n}\n';
  await act({ action: 'fill', target, value });
  assert.equal(await page.eval('editor.getValue()'), value);
  await act({ action: 'press', target, key: 'Control+End' }, { action: 'type', value: '// 42' });
  await until(async () => (await page.eval('editor.getValue()')) === `${value}// 42`);
  await page.eval('editor.updateOptions({ readOnly: true })');
  assert.match(await client.fails('act', { steps: [{ action: 'fill', target, value: 'lost' }] }), /did not take/);
});
