import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { AWKWARD, agent, pathOf } from '../fixtures/frameworks/agent.js';
import { bundle, frameworks } from '../fixtures/frameworks/build.js';
import { Browser } from '../support/browser.js';
import { STRICT_CSP, serve } from '../support/site.js';

let site, strict, browser;
before(async () => {
  site = await frameworks(['react', 'vue', 'angular', 'svelte', 'plain', 'crowded']);
  strict = await serve(site.routes, { headers: STRICT_CSP });
  browser = await Browser.start({ allow: [site.origin, strict.origin] });
});
after(async () => {
  await browser?.close();
  site.close();
  strict.close();
});

async function open(url) {
  const page = await browser.open(url);
  const reload = async () => {
    await page.eval(() => document.body.replaceChildren());
    await page.goto(url);
    await page.until(() => Boolean(document.querySelector('output')));
  };
  await page.until(() => Boolean(document.querySelector('output')));
  const shows = (id, text) => page.until((id, text) => document.getElementById(id).textContent === text, id, text);
  return { page, reload, shows, ...(await agent(browser)) };
}

let pages = 0;
function openScript(script, html = '') {
  const path = `/script-${pages++}`;
  site.routes[path] = `<!doctype html><output id="out"></output>${html}<script>${script}</script>`;
  return open(site.origin + path);
}

/** For each app: the finding, its line, the output that the call changes, and its argument. */
const ACTIONS = {
  react: [
    [/^@redux/, /dispatch\(action\) types: todos\/add \| todos\/clear/, 'todos', payload => ({ type: 'todos/add', payload })],
    [/^@zustand/, /\.pickFruit\(/, 'fruit'],
    [/^@react.*context/, /\.chooseTheme\(/, 'theme'],
    [/^@react/, /\.onSearch\(/, 'query'],
    [/^@react/, /\.announce\(/, 'banner'],
    [/^@react\(#note/, /\.setState_\d+\(next\) of string/, 'note'],
  ],
  vue: [
    [/^@pinia\(cart/, /\.addItem\(/, 'item'],
    [/^@vuex/, /profile\/move.*action/, 'city'],
    [/^@vue\(/, /\.greet\(\w\)/, 'guest'],
    [/^@closure\(#sort/, /\.fn_\d+\(\w\) uses .*trimEnd/, 'order'],
  ],
  angular: [[/^@angular\(app-ticket/, /\.assignTo\(/, 'owner']],
  svelte: [[/^@svelte/, /\.fn_\d+\(\w\) uses .*trimEnd/, 'song']],
  plain: [
    [/^@closure\(#top/, /\.fn_\d+\(\w\) uses .*textContent/, 'label'],
    [/^@element/, /\.rate\(/, 'stars'],
  ],
};

for (const [name, actions] of Object.entries(ACTIONS)) {
  test(`a production build of the ${name} app can be driven, also after a reload`, async () => {
    // One app has a strict CSP, so that the module's translation is what probes it.
    const { page, inspect, call, shows, reload } = await open(`${(name === 'vue' ? strict : site).origin}/${name}`);
    const html = () => page.eval(() => document.documentElement.outerHTML);
    const earlier = await html();
    const report = await inspect();
    assert.doesNotMatch(report, /PRIVATE|ModelContext/);
    if (name !== 'plain') assert.equal(await html(), earlier);
    for (const text of [AWKWARD, 'again']) {
      for (const [finding, line, id, argument = same => same] of actions) {
        await call(pathOf(report, line, finding), argument(text));
        await shows(id, text);
      }
      await reload();
    }
  });
}

test('a bundled map and chart, forms, tables and JSON-LD are found without globals', async () => {
  const { inspect, call, run, shows, reload } = await open(`${site.origin}/plain`);
  const report = await inspect();
  await reload();
  await call(pathOf(report, /\.setZoom\(zoom\)/, /^@library\(#depots\): Leaflet map/), 5);
  await shows('zoom', '5');
  const at = (line, finding) => `(await saw.at("${pathOf(report, line, finding)}"))`;
  assert.equal(await run(`${at(/\.data: \{labels: string\[1\]/, /Chart\.js chart/)}.labels`), '["PRIVATE month"]');
  assert.equal(await run(`${at(/^@form.*: POST \{getAttribute\*, elements: number\}$/)}.id`), '"order"');
  assert.equal(await run(`${at(/^@table.*: 1 row of Depot, Parcels$/)}.rows.length`), '2');
  assert.equal(await run(at(/\.name: string/, /^@jsonld\(Product\)/)), '"PRIVATE product"');
});

test('the rows of a list get no path, since any would be a guess', async () => {
  assert.doesNotMatch(await (await open(`${site.origin}/react`)).inspect(), /onRemove/);
  const { inspect, client, call, shows } = await open(`${site.origin}/crowded`);
  const report = await inspect({ query: 'button' });
  assert.doesNotMatch(report, /Edit|Delete/);
  await call(pathOf(report, /\.onClick/, /^@react\(button:Export/));
  await shows('out', 'exported');
  const text = await client.fails('saw_execute_code_mode', { code: 'await saw.at("@react(button:Delete).onClick")' });
  assert.match(text, /@react\(button:Delete\) fits \d+ things/);
});

test("a callback's path does not lead to another page's callback of that name", async () => {
  const { page, inspect, call, shows, client } = await open(`${site.origin}/crowded`);
  const path = pathOf(await inspect({ query: 'onSubmit' }), /\.onSubmit/, /^@react/);
  await call(path);
  await shows('out', 'saved');
  await page.goto(`${site.origin}/crowded?checkout`);
  await shows('out', '');
  assert.match(await client.fails('saw_execute_code_mode', { code: `(await saw.at("${path}"))()` }), /Nothing is at @react\(onSubmit_/);
});

test('a query reaches the last of many components and of many action types', async () => {
  const { inspect } = await open(`${site.origin}/crowded`);
  assert.match(await inspect(), /types: shelf\/aLoaded .* … \d+ more; use query$/m);
  assert.match(await inspect({ query: 'logout' }), /types: user\/logout$/m);
  assert.match(await inspect({ query: 'checkout' }), /^@react\(#checkout\)\n {2}\.onPick/m);
});

test('a closure path outlasts new minified names, and fails with candidates once the code changes', async t => {
  const original = site.routes['/plain.js'];
  t.after(() => (site.routes['/plain.js'] = original));
  const { inspect, call, shows, reload, client } = await open(`${site.origin}/plain`);
  const path = pathOf(await inspect(), /uses .*textContent/, /#top/);
  const fails = path => client.fails('saw_execute_code_mode', { code: `(await saw.at("${path}"))('never')` });

  const [, name] = /addEventListener\("click",\(\)=>([\w$]+)\("top"\)/.exec(original);
  site.routes['/plain.js'] = original.replace(`function ${name}(`, 'function $$_$(').replace(`${name}("top")`, '$$_$("top")');
  await reload();
  await call(path, 'renamed');
  await shows('label', 'renamed');

  site.routes['/plain.js'] = (await bundle('plain')).replace(/\.textContent=(\w)\.trimEnd\(\)/, '.innerText=$1');
  await reload();
  assert.match(await fails(path), /@closure\(#top\) has no fn_\d+\. Nearest: \.fn_\d+\(\w\) uses .*innerText/);
  assert.match(await fails('@closure(#tip).x'), /Nothing is at @closure\(#tip\)\. Nearest: @closure\(#top\)/);
  await shows('label', 'PRIVATE label');
});

test('no getter runs and no value shows, whatever is asked', async () => {
  const { page, inspect, run, client } = await openScript(
    `var touched = 0;
    const trap = { get() { touched++; }, enumerable: true };
    Object.defineProperty(window, 'lazy', trap);
    const app = { save(name, key = 'PRIVATE') {}, byMail: { 'PRIVATE@example.com': 1 }, get total() { return ++touched; } };
    Object.defineProperty(app, Symbol.toStringTag, trap);
    window.rows = Object.defineProperty([], 0, trap);
    window.store = { getState: () => touched++, dispatch() {}, replaceReducer() {} };
    const { proxy, revoke } = Proxy.revocable({}, {}); revoke();
    customElements.define('x-y', class extends HTMLElement { get localName() { touched++; } get shadowRoot() { touched++; } go() {} });
    out.onclick = () => app.save(lazy);`,
    '<x-y></x-y>',
  );
  const reports = [await inspect(), await inspect({ query: 'total mail' }), await inspect({ path: 'app' })];
  assert.match(reports[0], /^app\n {2}\.save\(name, key\?\)$/m);
  assert.match(reports[2], /\.byMail: \{\[key\]: number\}\n {2}\.total: getter/);
  assert.doesNotMatch(reports.join(), /PRIVATE/);
  assert.match(await client.fails('saw_inspect_page_scope', { path: 'app.total.x' }), /app\.total is a getter/);
  assert.equal(await page.eval('touched'), 0);
  assert.equal(await run('saw.at("app.total")'), '1');
});

test('a path is data, is bound to its owner, and does not get past the guard', async () => {
  const { call, client } = await openScript(`const app = { n: 2, 'a.b': { n: 3, times(x) { return this.n * x; } } }, größe = { f: () => 1 };`);
  assert.equal(await call("app['a.b'].times", 5), '15');
  assert.equal(await call('größe.f'), '1');
  const fails = path => client.fails('saw_execute_code_mode', { code: `saw.at(${JSON.stringify(path)})` });
  assert.match(await fails('app.n; out.remove()'), /not a path/);
  assert.match(await fails('app.m'), /app has no m\. Nearest: .*\.n/);
  assert.match(await fails('document.cookie'), /^refused: .*cookies/);
  assert.match(await fails('localStorage.length'), /^refused: .*storage/);
  assert.match(await client.fails('saw_inspect_page_scope', { path: 'app.f()' }), /^invalid: /);
});

test('a huge scope is ranked, cut and searchable', async () => {
  const { inspect } = await openScript(`
    const word = n => n.toString(26).replace(/./g, c => String.fromCharCode(97 + parseInt(c, 26)));
    for (let n = 0; n < 3000; n++) window['zq' + word(n)] = n % 2 ? function (first, second) {} : { n };
    window.shop = { checkOut(basket) {}, parts: { coupons: { redeem(code) {} } } };`);
  const report = await inspect();
  assert.match(report, /^shop\n {2}\.checkOut\(basket\)/);
  assert.match(report, /… 29\d\d more; narrow with query or path$/);
  assert.equal(await inspect({ query: 'redeem' }), 'shop\n  .parts.coupons.redeem(code)');
});

test('requests show as method, template and shape', async () => {
  site.routes['/api/orders/20417'] = '{"order": {"total": 12, "note": "PRIVATE"}}';
  const { page, inspect } = await openScript('');
  await page.eval(async () => (await fetch('/api/orders/20417?key=PRIVATE')).text());
  await page.until(() => performance.getEntriesByType('resource').some(({ name }) => name.includes('/api/')));
  assert.match(await inspect(), /^ {2}\? \/api\/orders\/\{id\}\?key$/m);
  const options = { method: 'PUT', headers: { authorization: 'PRIVATE' }, body: '{"note": "PRIVATE"}' };
  await page.eval(async options => (await fetch('/api/orders/20417', options)).text(), options);
  const report = await inspect({ path: '@api' });
  assert.match(report, /^ {2}PUT \/api\/orders\/\{id\} \{note: string\} → \{order: \{total: number, note: string\}\}$/m);
  assert.doesNotMatch(report, /PRIVATE|20417/);
});

test('the two definitions are short', async () => {
  const { tools } = await (await browser.client()).sdk.listTools();
  const own = tools.filter(({ name }) => /inspect_page|execute_code/.test(name));
  assert.equal(own.length, 2);
  assert.ok(countTokens(JSON.stringify(own)) <= 230, String(countTokens(JSON.stringify(own))));
});
