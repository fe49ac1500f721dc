import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, before, test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { pythonManual } from '../support/apps.js';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { cursorOf, items, openTab, refOf } from '../support/outline.js';
import { STRICT_CSP, serve } from '../support/site.js';
import { until } from '../support/wait.js';

let browser, client, page, site, strict, friend, stranger, manual;

before(async () => {
  [site, strict, friend, stranger, manual] = await Promise.all([
    serve({}),
    serve({}, { headers: STRICT_CSP }),
    serve({}, { host: 'friend.test' }),
    serve({}, { host: 'stranger.test' }),
    pythonManual(),
  ]);
  browser = await Browser.start({ allow: [site, strict, friend, manual].map(({ origin }) => origin) });
  client = await browser.client();
  site.routes['/'] = '';
  page = await openTab(browser, client, site.origin);
});

after(() => browser.close());

let pages = 0;
async function show(html, on = site) {
  const path = `/${++pages}`;
  on.routes[path] = `<!doctype html>${html}`;
  await page.goto(on.origin + path);
}
const observe = input => client.ok('observe', { tab: page.tab, ...input });
const fails = input => client.fails('observe', { tab: page.tab, ...input });
/** The outline without its heading and its refs. */
const outline = async input => pageText(await observe(input)).replace(/^.*\n?/, '').replace(/\[[a-z]+\d+ /g, '[');
const repeat = (n, make) => Array.from({ length: n }, (_, i) => make(i)).join('');

test('gives roles, names, states and values, and nothing hidden', async () => {
  await show(`<title>Order</title><h1>Your order</h1>
    <p>Read the <a href="/terms">terms</a> first.<span hidden>hidden</span></p>
    <p style="visibility:hidden">invisible <b style="visibility:visible">shown</b></p>
    <div><label>Name: <input required value='A "B"'></label></div>
    <div><label><input type=checkbox checked disabled> Gift</label></div>
    <div><input type=checkbox id=n hidden><label for=n>News</label></div>
    <div><select aria-label=Size><option>S<option selected>M</select></div>
    <details><summary>More</summary>folded</details>
    <div style="cursor:pointer"><b>Open</b> card</div>
    <div style="height:0;overflow:hidden"><a href=/>collapsed</a></div>
    <table><tr><th>Item<th>Note<th>Price<tr><td><div>Tea</div><div>green</div><td><td>3 <button>Remove</button></table>`);
  assert.match(await observe(), /^<untrusted from="http:\/\/localhost:\d+">\n\/\d+ "Order"\n/);
  assert.deepEqual((await outline()).split('\n'), [
    '# Your order',
    'Read the [link "terms"] first.',
    'shown',
    '[textbox "Name" ="A \\"B\\"" required]',
    '[checkbox "Gift" checked disabled]',
    '[checkbox "News"]',
    '[combobox "Size" ="M" options "S","M"]',
    '[button "More" collapsed]',
    '[clickable "Open card"]',
    '[table]',
    ' Item | Note | Price',
    ' Tea green | | 3 [button "Remove"]',
  ]);
});

test('reads open and closed shadow roots, slots and same-origin frames, also under a strict CSP', async () => {
  for (const on of [site, strict]) {
    await show(`<div><template shadowrootmode=closed><button>Before <slot name=a></slot></button><slot></slot></template>
        <i slot=a>slotted</i><i slot=none>unassigned</i>rest</div>
      <x-card style="display:block"><template shadowrootmode=open><label for=f>Inner</label><input id=f></template></x-card>
      <iframe title=Note srcdoc="<button>Framed</button>"></iframe>`, on);
    assert.equal(await outline(), '[button "Before slotted"] rest\n[textbox "Inner"]\n[iframe "Note"]\n [button "Framed"]');
    assert.equal(await outline({ target: { role: 'button', name: 'framed' } }), '[button "Framed"]');
    assert.equal(await outline({ target: { css: '#f' } }), '[textbox "Inner"]');
  }
});

test("a form's fields may be named like the DOM's own members", async () => {
  const names = ['localName', 'nodeType', 'firstChild', 'nextSibling', 'nextElementSibling', 'parentNode', 'parentElement', 'contains', 'matches'];
  await show(`<form>${names.map(name => `<input name=${name}>`).join('')}</form><button>After</button>`);
  assert.equal(items(await observe()).length, names.length + 1);
  assert.equal(await outline({ target: { role: 'button' } }), '[button "After"]');
  assert.match(await fails({ target: { role: 'textbox' } }), /9 elements match/);
});

test('never collects a credential', async () => {
  await show(`<input id=a type=password value=first-secret><input autocomplete=one-time-code value=second-secret>
    <label>API key <input value=third-secret></label><input name=cvv value=fourth-secret>
    <button aria-labelledby=a>Go</button><a href=/>Sign in as <input type=password value=fifth-secret></a>
    <input aria-label=City value=Sampletown>`);
  await observe({ target: { css: 'button' } });
  await page.eval(() => (document.querySelector('#a').type = 'text'));
  for (const input of [{}, { mode: 'text' }, { target: { css: '#a' } }, { query: 'secret' }]) {
    assert.doesNotMatch(await observe(input), /secret/);
  }
  assert.match(await observe(), /="••••"[^]*="Sampletown"/);
  assert.doesNotMatch(await fails({ target: { css: 'input' } }), /secret/);
  assert.match(await fails({ target: { css: 'body:has([value^=f])' } }), /may not test part of a value/);
});

test('a long key in the text is masked whole', async () => {
  const key = `eyJhbGciOiJub25lIn0.eyJ${'c2FtcGxl'.repeat(150)}.c2lnbmF0dXJl`;
  await show(`<p>${'Some words. '.repeat(40)}${key}</p><pre>${key}</pre>`);
  for (const mode of ['outline', 'text']) assert.doesNotMatch(await observe({ mode }), /c2FtcGxl|c2lnbm/);
});

test('a ref outlives other changes, and is stale without its element or its document', async () => {
  const html = '<button id=a>One</button><button id=b>Two</button>';
  await show(html);
  const first = await observe();
  const [one, two] = [refOf(first, 'button', 'One'), refOf(first, 'button', 'Two')];
  await page.eval(() => document.querySelector('#a').replaceWith(Object.assign(document.createElement('button'), { textContent: 'One' })));
  assert.equal(refOf(await observe(), 'button', 'Two'), two);
  assert.equal(await outline({ target: { ref: two } }), '[button "Two"]');
  assert.match(await fails({ target: { ref: one } }), /^gone: .*has left the page/);
  await show(html);
  assert.notEqual(refOf(await observe(), 'button', 'Two'), two);
  assert.match(await fails({ target: { ref: two } }), /^gone: .*another page/);
});

test('a target matches one element, or lists the candidates', async () => {
  await show(`<ul><li>Tea <button>Remove</button><li>Milk <button data-cy=milk>Remove</button></ul>
    <button hidden>Remove</button><button data-testid=all>Remove all</button>`);
  const several = await fails({ target: { role: 'button', name: 'Remove' } });
  assert.match(several, /2 elements match[^]*in: Tea Remove\n.*in: Milk Remove/);
  const milk = items(several)[1].ref;
  for (const target of [
    { role: 'button', name: 'Remove', nth: -1 },
    { role: 'button', within: { role: 'listitem', text: 'milk' } },
    { testid: 'milk', attribute: 'data-cy' },
    { text: 'remove', nth: 1 },
  ]) {
    assert.equal(items(await observe({ target }))[0].ref, milk);
  }
  assert.equal(await outline({ target: { testid: 'all' } }), '[button "Remove all"]');
  assert.match(await fails({ target: { role: 'link', name: 'all' } }), /^not found[^]*button "Remove all"/);
  assert.match(await fails({ target: { css: 'a:::' } }), /not a CSS selector/);
  assert.match(await fails({ target: { css: 'a', text: 'b' } }), /exactly one of/);
  assert.match(await fails({ max_tokens: 1 }), /max_tokens must be/);
  assert.match(await fails({ cursor: 'more-a999' }), /Call observe without it/);
});

test('reads frames of granted origins, and only names the others', async () => {
  friend.routes['/'] = `<button>Friendly</button><iframe src="${stranger.origin}/"></iframe>`;
  friend.routes['/away'] = (_, response) => response.writeHead(302, { location: `${stranger.origin}/` }).end();
  friend.routes['/shadow'] = 'Shaded';
  stranger.routes['/'] = '<title>Private</title><button>Private</button>';
  await show(`<iframe title=Private src="${stranger.origin}/?Private"></iframe><iframe id=f src="${friend.origin}/"></iframe>
    <iframe src="${friend.origin}/away"></iframe><iframe sandbox srcdoc="Boxed"></iframe>
    <div><template shadowrootmode=open><iframe src="${friend.origin}/shadow"></iframe></template></div>`);
  const text = await observe();
  assert.doesNotMatch(text, /Private/);
  assert.ok(text.includes(`iframe ${stranger.origin}]`), text);
  assert.match(text, /In frame \w+:\n<untrusted from="http:\/\/friend\.test:\d+">\n\/\n\[\w+ button "Friendly"\]/);
  assert.match(text, /Boxed[^]*Shaded[^]*Frames without a grant, not read: \w+, \w+, \w+\./);
  const friendly = refOf(text, 'button', 'Friendly');
  for (const target of [{ ref: friendly }, { role: 'button', within: { css: '#f' } }]) {
    assert.equal(refOf(await observe({ target }), 'button', 'Friendly'), friendly);
  }
  assert.match(await observe({ query: 'friendly' }), /Friendly/);
  assert.match(await fails({ target: { role: 'button', within: { css: 'iframe', nth: 0 } } }), /^refused/);
});

test("the page's tools come first", async () => {
  await show('<h1>Shop</h1>');
  await page.eval(() =>
    document.modelContext.registerTool({
      name: 'add_item',
      description: 'Adds an item.',
      inputSchema: { type: 'object', properties: { name: { type: 'string' }, count: { type: 'integer' } }, required: ['name'] },
      execute: () => '',
    }),
  );
  assert.equal(await outline(), 'Tools, for call_tool:\n add_item(name, count?: integer) Adds an item.\n# Shop');
});

test('an open modal comes first, and a cursor reaches the page behind it', async () => {
  await show('<button>Save</button>Behind<dialog aria-label=Confirm><button>Save</button></dialog>');
  await page.eval(() => document.querySelector('dialog').showModal());
  const text = await observe();
  assert.equal(await outline(), '[dialog "Confirm"]\n [button "Save"]');
  assert.match(text, /Left out: the page behind this dialog/);
  assert.equal(items(await observe({ target: { role: 'button', name: 'Save' } }))[0].ref, refOf(text, 'button', 'Save'));
  assert.match(await observe({ cursor: cursorOf(await observe()) }), /Behind/);
});

test("after a step to the site's next page, the landmarks that are as they were take one line", async () => {
  const links = repeat(8, n => `<a href="/shop/${n}">Aisle number ${n}</a> `);
  const shop = (title, basket) => `<!doctype html><header>${repeat(4, n => `<button>Setting ${n}</button>`)} ${basket} in the basket</header>
    <nav aria-label=Aisles>${links}</nav><main><h1>${title}</h1>${links.replaceAll('Aisle', 'Shelf')}<a href="${friend.origin}/shop/0">Leave</a></main>`;
  for (const n of [0, 1, 2, 3]) site.routes[`/shop/${n}`] = friend.routes[`/shop/${n}`] = shop(`Page ${n}`, n < 2 ? 'None' : 'One');
  const follow = (name, by = client) => by.ok('act', { tab: page.tab, steps: [{ action: 'click', target: { role: 'link', name } }] });
  await page.goto(`${site.origin}/shop/0`);
  await observe();

  const second = await follow('Aisle number 1');
  assert.match(second, /^\[\w+ banner\] as before\n\[\w+ navigation "Aisles"\] as before\n\[\w+ main\]\n # Page 1\n.*Shelf number 7/m);
  assert.match(second, /<\/untrusted>\nIn parts "as before", target by role and name/);
  assert.match(await observe({ target: { ref: refOf(second, 'navigation', 'Aisles') } }), /link "Aisle number 7"/);
  assert.match(await follow('Aisle number 2'), /"Setting 3"\] One in the basket\n\[\w+ navigation "Aisles"\] as before/);
  assert.doesNotMatch(await observe(), /as before/);
  assert.doesNotMatch(await follow('Aisle number 3', await browser.client('cursor')), /as before/);
  assert.match(await follow('Leave'), /friend\.test[^]*"Setting 3"[^]*"Aisle number 7"/);
});

test('a long page starts at what is in view, and cursors give every line once', async () => {
  await show(repeat(900, i => `<p id=p${i}>Row ${i} of the list <a href="#${i}">open</a></p>`) + '<b style="position:fixed;top:0">Toast</b>');
  await page.eval(() => document.querySelector('#p400').scrollIntoView());
  let text = await observe();
  assert.match(text, /^.*\n.*\nRow 400 [^]*Toast[^]*Left out: what is above, what follows/);
  const rows = [];
  for (;;) {
    assert.ok(countTokens(text) <= 4000);
    rows.push(...[...text.matchAll(/Row (\d+)/g)].map(match => Number(match[1])));
    if (!cursorOf(text)) break;
    text = await observe({ cursor: cursorOf(text) });
  }
  assert.deepEqual(rows, Array.from({ length: 900 }, (_, i) => (i + 400) % 900));
  assert.equal(await outline({ query: 'ROW 899' }), 'Row 899 of the list [link "open"]');
  assert.match(await observe({ query: 'absent' }), /No line/);
  await show(`<select aria-label=Year>${repeat(50, i => `<option>${2000 + i}`)}</select>`);
  assert.match(await outline(), /"2011" \+38\]$/);
  assert.equal(await outline({ query: '2049' }), '[combobox "Year" ="2000"]\n 2049');
});

test('the bound holds whatever the page is made of', async () => {
  const hash = (i, encoding) => createHash('sha256').update(String(i)).digest(encoding);
  const script = (first, size) => i => repeat(16, j => String.fromCodePoint(first + (hash(i).readUInt16LE(2 * j) % size)));
  const kinds = {
    chinese: () => '这是一个用于测试的示例句子，其中没有任何空格。',
    ideographs: script(0x4e00, 0x5000),
    hangul: script(0xac00, 11_000),
    emoji: script(0x1f300, 700),
    letters: script(97, 26),
    numbers: i => `<td>${i * 7919}.${i % 97}<td>-${i % 9}<td>2031-01-${i % 28}${i % 4 ? '' : '<tr>'}`,
    hex: i => `<p>${hash(i, 'hex')}`,
    base64: i => hash(i, 'base64'),
    controls: i => `<input aria-label=${hash(i, 'hex')} value=${hash(i, 'base64url')}>`,
    nesting: i => (i < 400 ? `<nav aria-label=${i}>${i}` : ''),
  };
  for (const [kind, make] of Object.entries(kinds)) {
    await show(`<title>${repeat(20, script(0x4e00, 0x5000))}</title>${kind === 'numbers' ? '<table>' : ''}${repeat(1500, i => `${make(i)}${kind === 'chinese' ? i : ''}`)}`);
    for (const input of [{}, { mode: 'text' }, { max_tokens: 300 }]) {
      const first = await observe(input);
      for (const text of [first, ...(cursorOf(first) ? [await observe({ ...input, cursor: cursorOf(first) })] : [])]) {
        const [tokens, bound] = [countTokens(text), input.max_tokens ?? 4000];
        assert.ok(tokens <= bound, `${kind}, ${JSON.stringify(input)}: ${tokens} tokens`);
      }
      assert.ok(countTokens(first) > 60, `${kind}: ${first}`);
    }
  }
});

test("Python's longest pages stay within the bound, and all of them can be reached", async () => {
  for (const [url, query, found] of [
    [manual.url, 'removesuffix', /str\.removesuffix\(suffix/],
    [manual.index, 'zoneinfo', /link "ZoneInfo \(class in zoneinfo\)"/],
  ]) {
    await page.goto(url);
    const text = await observe();
    assert.ok(countTokens(text) <= 4000 && cursorOf(text));
    assert.match(await observe({ query }), found);
  }
});

test('the translation reads a page large enough to grow its memory', async () => {
  await show(repeat(20_000, i => `<p><a href=/>Link ${i}</a>`), strict);
  assert.equal(await outline({ query: '19999"' }), '[link "Link 19999"]');
});

test('text mode gives Markdown', async () => {
  await show(`<h2>Guide</h2><p>Run <code>make</code>, <b>then</b> see <a href="/next">the <i>next</i> page</a>.</p>
    <ul><li>One<ol><li>Inner</ol><li>Two</ul><pre>if x:\n    y()</pre><img alt=Plan>
    <table><tr><th>A<th>B<tr><td>1<td>2</table>`);
  assert.deepEqual((await outline({ mode: 'text' })).split('\n'), [
    '## Guide',
    'Run `make`, **then** see [the next page](/next).',
    '- One',
    '   1. Inner',
    '- Two',
    '```',
    'if x:',
    '    y()',
    '```',
    '![Plan]',
    '| A | B',
    '|-|-|',
    '| 1 | 2',
  ]);
});

test('a frozen tab is woken, and a discarded one fails with the cause', async () => {
  site.routes['/sleeper'] = 'Asleep';
  const other = await openTab(browser, client, `${site.origin}/sleeper`);
  await show('Awake');
  await page.send('Page.bringToFront');
  const worker = await browser.worker();
  const tab = () => worker.eval(async () => (await chrome.tabs.query({ url: '*://*/sleeper' }))[0]);
  await other.send('Page.setWebLifecycleState', { state: 'frozen' });
  await until(async () => (await tab()).frozen, 'the tab to freeze');
  assert.equal(await outline(), 'Awake');
  assert.match(await observe({ tab: other.tab }), /Asleep/);
  await browser.cdp.send('Target.detachFromTarget', { sessionId: other.sessionId });
  await worker.eval(id => chrome.tabs.discard(id), (await tab()).id);
  assert.equal(await outline(), 'Awake');
  assert.match(await fails({ tab: other.tab }), /discarded|no tab/);
});
