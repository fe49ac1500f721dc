// The ways to make a tool, and what a saved tool does when its site is not as it was.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { AWKWARD } from '../fixtures/frameworks/agent.js';
import { ORDER, shop } from '../fixtures/shop.js';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { REGISTER, libraryOk, seedTools, suggestions } from '../support/library.js';
import { until } from '../support/wait.js';

let site, other, browser, client;
before(async () => {
  [site, other] = await Promise.all([shop(), shop()]);
  site.routes['/app'] = site.routes['/app/cart'] = `<!doctype html><title>App</title>
    <script>var app = { add: (item, { size, gift }, ...more) => [item, size, gift, more] }</script>`;
  browser = await Browser.start({ allow: [site.origin, other.origin] });
  client = await browser.client();
});
after(() => browser.close());

const visit = (path, { origin } = site) => client.ok('navigate', { url: origin + path });
const save = tool => client.ok(REGISTER, { description: 'A sample.', ...tool });
const refused = tool => client.fails(REGISTER, { name: 'refused', description: 'A sample.', ...tool });
const call = (name, input) => client.ok('call_tool', { name, arguments: input });
const fails = (name, input) => client.fails('call_tool', { name, arguments: input });
const named = (role, name) => ({ role, name });
const SEND = { action: 'click', target: named('button', 'Save order') };

test('a suggested form is saved as it is, and fills the fields that it is given', async () => {
  await visit('/new');
  const form = (await suggestions(client)).find(tool => tool.form);
  assert.deepEqual(form.inputSchema, {
    type: 'object',
    properties: {
      item: { type: 'string' },
      count: { type: 'number' },
      colour: { type: 'string', enum: ['Red', 'Green'] },
      gift: { type: 'boolean' },
      size: { type: 'string', enum: ['Small', 'Large'] },
    },
    required: ['item'],
  });
  await client.ok(REGISTER, form);
  assert.match(await call('new_order', { item: AWKWARD, count: 3, colour: 'Green', gift: true, size: 'Large' }), /Order 1 is saved/);
  await call('new_order', { item: 'Plain' });
  assert.deepEqual(site.orders.splice(0), [
    { csrf: 'sample', item: AWKWARD, count: '3', colour: 'g', gift: 'on', size: 'l' },
    { csrf: 'sample', item: 'Plain', count: '1', colour: 'r', size: 's' },
  ]);
  assert.match(await fails('new_order', { item: 'a', color: 'Red' }), /no parameter "color"[^]*colour/);
});

test('calls that come together each have the page to themselves', async () => {
  await Promise.all(['a', 'b', 'c'].map(item => call('new_order', { item })));
  assert.deepEqual(site.orders.splice(0).map(order => order.item).sort(), ['a', 'b', 'c']);
});

test('on a changed site it names the step and the candidates, and does nothing more', async t => {
  t.after(() => delete site.form);
  site.form = ORDER.replace('Save order', 'Save order now');
  const failure = await fails('new_order', { item: 'a' });
  assert.match(failure, /^not found: Step 6 \(click\): Nothing visible matches button "Save order"/);
  assert.match(pageText(failure), /button "Save order now"/);
  assert.deepEqual(site.orders, []);
});

test('at a sign-in it hands over to the user, and no password can be saved', async t => {
  t.after(() => (site.isOpen = true));
  site.isOpen = false;
  assert.match(await fails('new_order', { item: 'a' }), /asks to sign in.*Nothing ran.*Ask the user/);
  assert.match(await refused({ form: 'form' }), /signs in/);
  const word = { action: 'fill', target: named('textbox', 'Word'), value: 'sample-word' };
  assert.match(await refused({ steps: [word] }), /Step 1 holds a password/);
  await client.ok('act', { steps: [word, { action: 'click', target: named('button', 'Enter') }] });
  assert.match(await refused({ steps: [{ ...word, target: { css: '#later' } }] }), /holds a password/);
  assert.match(await refused({ code: 'enter("sample-word")' }), /holds a password/);
  assert.match(await refused({ code: 'fetch("/door", { body: "user=al&word=sample-word" })' }), /holds a password/);
  const inputSchema = { type: 'object', properties: { word: { default: 'sample-word' } } };
  assert.match(await refused({ code: 'enter(args.word)', inputSchema }), /holds a password/);
  assert.doesNotMatch(await libraryOk(browser, 'export'), /sample-word/);
  assert.doesNotMatch((await browser.cli('audit', 'export', ...browser.selector)).stdout, /sample-word/);
});

test('an argument that goes to a password field is kept out of the trail, whatever its name', async () => {
  await visit('/door');
  const fill = (name, value) => ({ action: 'fill', target: named('textbox', name), value });
  await save({ name: 'fills_door', steps: [fill('User', '{{wer}}'), fill('Word', '{{wort}}')] });
  await call('fills_door', { wer: 'sample-user', wort: 'Zq7-sample' });
  const trail = await until(async () => /[^]*Typed.*sample-user[^]*/.exec((await browser.cli('audit', 'export', ...browser.selector)).stdout));
  assert.doesNotMatch(trail[0], /Zq7/);
});

test('stored text is not typed into what has become a credential field', async t => {
  t.after(() => delete site.form);
  await visit('/new');
  await save({ name: 'fixed', steps: [{ action: 'fill', target: { css: '[name=item]' }, value: 'Kettle' }, SEND] });
  site.form = ORDER.replace('name="item"', 'name="item" type="password" autocomplete="new-password"');
  assert.match(await fails('fixed'), /Step 1 holds a password/);
  assert.deepEqual(site.orders, []);
});

test('steps cross pages, their refs become targets, and arguments stay data in an address', async () => {
  const [, ref] = /\[(\w+) link "New order"/.exec(await visit('/'));
  const steps = [
    { action: 'click', target: { ref } },
    { action: 'fill', target: named('textbox', 'Item'), value: '{{item}} for {{who}}' },
    SEND,
    { action: 'navigate', url: '/done?note={{item}}' },
    { action: 'extract', target: { role: 'heading' } },
  ];
  assert.match(await save({ name: 'by_steps', steps }), /by_steps\(item, who\)/);
  const item = `{{who}}&a=#${AWKWARD}`;
  assert.equal(pageText(await call('by_steps', { item, who: 'Bo' })), 'Order 1 is saved');
  assert.equal(site.orders.pop().item, `${item} for Bo`);
  const request = site.requests.findLast(line => line.includes('note='));
  assert.deepEqual([...new URLSearchParams(request.split('?')[1])], [['note', item]]);
  assert.match(await refused({ steps: [{ action: 'click', target: { css: '#{{id}}' } }] }), /Step 1: .*css/);
  assert.match(await refused({ steps: [{ action: 'navigate', url: other.origin }] }), /stays on/);
  assert.match(await refused({ steps, code: '1' }), /Give only one/);
});

test('a tool can be read, and a repair from another page keeps its start', async () => {
  await visit('/done');
  const shown = await client.ok('discover_tools', { name: 'by_steps' });
  const steps = shown.split('\n').filter(line => line.startsWith('{"action"')).map(line => JSON.parse(line));
  assert.equal(steps.length, 5);
  assert.match(await client.ok(REGISTER, { name: 'by_steps', steps }), /^Updated/);
  assert.equal(pageText(await call('by_steps', { item: 'a', who: 'Bo' })), 'Order 1 is saved');
  assert.equal(site.orders.pop().item, 'a for Bo');
});

test('a box to sign in on every page is no reason to stop', async () => {
  const box = '<form method="post"><input aria-label="User"><input type="password" aria-label="Word"><button>Sign in</button></form>';
  site.routes['/front'] = `<!doctype html>${box}<form action="/found"><input name="q" aria-label="Sought"></form>`;
  site.routes['/found'] = `<!doctype html>${box}<h1>Found</h1>`;
  await visit('/front');
  const steps = [
    { action: 'fill', target: named('textbox', 'Sought'), value: '{{words}}' },
    { action: 'press', key: 'Enter' },
    { action: 'wait', url: 'q={{words}}' },
    { action: 'extract', target: { role: 'heading' } },
  ];
  await save({ name: 'seek', steps });
  assert.equal(pageText(await call('seek', { words: 'two words' })), 'Found');
  site.routes['/login'] = `<!doctype html>${box}<h1>Members only</h1>`;
  site.routes['/found'] = (request, response) => response.writeHead(302, { location: request.url.replace('found', 'login') }).end();
  await visit('/front');
  assert.match(await fails('seek', { words: 'more' }), /asks to sign in/);
});

test('of the last steps, a value that the schema leaves out is kept', async () => {
  await visit('/new');
  const fill = (role, name, value) => ({ action: 'fill', target: named(role, name), value });
  await client.ok('act', { steps: [fill('textbox', 'Item', 'Kettle'), fill('spinbutton', 'Count', '12'), SEND] });
  await save({ name: 'dozen', last: 3, inputSchema: { type: 'object', properties: { item: { type: 'string' } } } });
  await call('dozen', { item: 'Eggs' });
  assert.deepEqual(site.orders.splice(0).map(({ item, count }) => [item, count]), [['Kettle', '12'], ['Eggs', '12']]);
  assert.match(await refused({ last: 1000 }), /You have taken \d+ steps/);
});

test('a path takes its arguments by name, and names what is near when it has gone', async () => {
  await visit('/app');
  await save({ name: 'add', path: 'app.add(item, {size, gift?}, ...more)' });
  const result = await call('add', { more: [1, 2], gift: true, size: 'S', item: AWKWARD });
  assert.deepEqual(JSON.parse(pageText(result)), [AWKWARD, 'S', true, [1, 2]]);
  await visit('/');
  assert.match(await call('add', { item: 'from elsewhere', size: 'S' }), /from elsewhere/);
  await client.ok('saw_execute_code_mode', { code: 'app.addItem = app.add; delete app.add' });
  assert.match(await fails('add', { item: 'a', size: 'S' }), /^not found[^]*addItem/);
});

test('a tool with routes comes and goes as an app moves', async () => {
  await visit('/app');
  const page = await browser.find(`${site.origin}/app`);
  assert.match(await refused({ code: '1', routes: ['/app/cart*'] }), /No route matches/);
  await save({ name: 'in_cart', code: 'location.pathname', routes: ['/app/cart*'], url: '/app/cart' });
  const discovered = async () => JSON.parse(pageText(await client.ok('discover_tools', { name: 'in_cart' }))).tools.length;
  const inPage = () => page.eval(async () => (await document.modelContext.getTools()).some(tool => tool.name === 'in_cart'));
  assert.deepEqual([await inPage(), await discovered()], [false, 0]);
  await page.eval(() => history.pushState(0, '', '/app/cart/7'));
  await until(inPage);
  assert.equal(await discovered(), 1);
  assert.match(await call('in_cart'), /"\/app\/cart\/7"/);
  await page.eval(() => history.back());
  await until(async () => !(await inPage()));
  assert.match(await call('in_cart'), /"\/app\/cart"/);
});

test("the user's tab is not sent elsewhere, and one name on two sites is not guessed at", async () => {
  const page = await browser.open(`${site.origin}/app`);
  const second = await browser.client('second');
  await second.ok('call_tool', { name: 'new_order', arguments: { item: 'a' } });
  assert.equal(await page.eval(() => location.pathname), '/app');
  await page.close();
  await visit('/new', other);
  await save({ name: 'new_order', form: '#order' });
  await client.ok('tabs', { action: 'close' });
  const [, listed] = new RegExp(`(new_order_\\w+) for ${other.origin}`).exec(await fails('new_order', { item: 'b' }));
  await call(listed, { item: 'b' });
  assert.deepEqual([site.orders.length, other.orders.length], [1, 1]);
});

test('among a thousand tools, each is found and called', async () => {
  await seedTools(browser, [site.origin, other.origin], 1000);
  const found = JSON.parse(pageText(await client.ok('discover_tools', { query: 'seeded_999' })));
  assert.equal(found.tools[0].origin, other.origin);
  assert.deepEqual(JSON.parse(pageText(await call('seeded_999', { text: 'a' }))), [999, 'a']);
  assert.ok((await client.sdk.listTools()).tools.length <= 40);
});
