// Each step of `act`, in a background tab. Effects are checked in the page.
import assert from 'node:assert/strict';
import { mkdtemp, readFile, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { after, before, test } from 'node:test';
import { build } from 'esbuild';
import { Browser, ROOT } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { refOf } from '../support/outline.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

let browser, client, site, friend, stranger, folder, page;
let pages = 0;

before(async () => {
  site = await serve({ '/start': '<p>Start' });
  [friend, stranger] = await Promise.all([serve({}, { host: 'friend.test' }), serve({}, { host: 'stranger.test' })]);
  folder = await mkdtemp(join(tmpdir(), 'saw-files-'));
  browser = await Browser.start({ allow: [site.origin, friend.origin], args: ['--allow-files', folder] });
  client = await browser.client();
  await client.ok('tabs', { action: 'open', url: `${site.origin}/start` });
  page = await browser.find('/start');
});
after(async () => {
  await browser.close();
  await rm(folder, { recursive: true });
});

function show(html) {
  site.routes[`/${++pages}`] = `<!doctype html><script>seen = []</script>${html}`;
  return client.ok('navigate', { url: `${site.origin}/${pages}` });
}
const act = (...steps) => client.ok('act', { steps });
const fails = (...steps) => client.fails('act', { steps });
const on = (action, css, more) => ({ action, target: { css }, ...more });
const press = key => ({ action: 'press', key });
const seen = () => page.eval('seen');
const late = body => (request, response) => setTimeout(() => response.end(body), 300);

test('clicks are trusted, and may be double, right or modified', async () => {
  await show(`<button>Go</button><script>for (const type of ['click', 'dblclick', 'contextmenu'])
    addEventListener(type, e => seen.push([type, e.isTrusted, e.shiftKey].join()))</script>`);
  await act(on('click', 'button', { count: 2 }), on('click', 'button', { button: 'right' }), on('click', 'button', { modifiers: ['Shift'] }));
  assert.deepEqual(await seen(), ['click,true,false', 'click,true,false', 'dblclick,true,false', 'contextmenu,true,false', 'click,true,true']);
});

test('a click that fetches or navigates is waited for, and the result is what changed', async () => {
  Object.assign(site.routes, { '/data': late('Fetched words'), '/slow': late('<h1>Arrived</h1>') });
  await show(`<h1>Stays</h1><a href=/slow>On</a><p id=out></p>
    <button onclick="fetch('/data').then(r => r.text()).then(t => { out.textContent = t; console.error('Sample fault') })">Get</button>`);
  const result = await act(on('click', 'button'));
  assert.match(result, /\+ .*Fetched words[^]*Sample fault/);
  assert.doesNotMatch(result, /Stays/);
  assert.match(await act(on('click', 'a')), /Arrived/);
});

test('what a click or a key changes only in the next frame is in the result', async () => {
  await show(`<p id=out></p><button>Next</button><script>let count = 0;
    for (const type of ['click', 'keydown']) addEventListener(type, () => requestAnimationFrame(() => (out.textContent = 'Frame ' + ++count)))</script>`);
  for (let count = 1; count <= 10; count++) {
    assert.match(await act(count % 2 ? on('click', 'button') : press('ArrowDown')), new RegExp(`Frame ${count}`));
  }
});

test('a step waits for its element, and names what covers it', async () => {
  await show(`<button id=b disabled style="margin-top:3000px" onclick="seen.push(1); veil.hidden = false">Go</button>
    <div id=veil hidden role=alert style="position:fixed;inset:0">Cookie wall</div><script>setTimeout(() => b.disabled = false, 300)</script>`);
  const result = await fails(on('click', '#b'), on('click', '#b'), on('click', '#veil'));
  assert.match(result, /Step 2 \(click\): The element is covered[^]*Cookie wall[^]*Ran 1 of 3 steps/);
  assert.deepEqual(await seen(), [1]);
});

test('a press that would hit something else is kept from the page', async () => {
  await show(`<button id=a onclick="seen.push('a')" onpointerover="if (!b.moved) b.moved = !this.before(b)">One</button><button id=b onclick="seen.push('b')">Two</button>`);
  await act(on('click', '#a'));
  assert.deepEqual(await seen(), ['a']);
});

test('fields of each kind take their values', async () => {
  await show(`<input id=t value=old><textarea></textarea><input id=d type=date><div id=e contenteditable><b>old</b></div>
    <input id=m type=email value=a@><select multiple><option value=1>One<option value=2>Two<option>Three</select>
    <label><input id=c type=checkbox hidden>Agree</label><input id=k onkeydown="seen.push(event.code)"><input id=z value=old>`);
  await act(
    ...[on('fill', '#t', { value: 'né 🙂' }), on('fill', 'textarea', { value: 'a\nb' }), on('fill', '#d', { value: '2030-01-02' })],
    ...[on('fill', '#e', { value: 'rich' }), on('type', '#m', { value: 'b.test' }), on('select', 'select', { value: ['One', '2'] })],
    ...[on('check', '#c'), on('check', '#c'), on('type', '#k', { value: 'A1é!' }), press('Backspace'), on('fill', '#z', { value: '' })],
  );
  const values = await page.eval(`[t.value, document.querySelector('textarea').value, d.value, e.innerText, m.value,
    document.querySelector('select').selectedOptions.length, c.checked, k.value, z.value]`);
  assert.deepEqual(values, ['né 🙂', 'a\nb', '2030-01-02', 'rich', 'a@b.test', 2, true, 'A1é', '']);
  assert.deepEqual(await seen(), ['KeyA', 'Digit1', '', 'Digit1', 'Backspace']);
  assert.match(await fails(on('fill', '#d', { value: 'tomorrow' })), /does not take this value/);
  assert.equal(await page.eval('d.value'), '2030-01-02');
});

test('React and Vue see what is filled, and a field that rejects it fails the step', async () => {
  const contents = `import { createElement as e, useState } from 'react'; import { createRoot } from 'react-dom/client';
    import { createApp } from 'vue/dist/vue.esm-bundler.js';
    function App() { const [text, set] = useState(''); window.react = text;
      return [e('input', { id: 'r', value: text, onChange: event => set(event.target.value) }), e('input', { id: 'fixed', value: 'x', onChange() {} })]; }
    createRoot(document.querySelector('#one')).render(e(App));
    window.vue = createApp({ data: () => ({ text: '' }), template: '<input id="v" v-model="text">' }).mount('#two');`;
  site.routes['/app.js'] = (await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, minify: true, write: false })).outputFiles[0].text;
  await show('<div id=one></div><div id=two></div><script src=/app.js></script>');
  await act(on('fill', '#r', { value: 'one' }), on('fill', '#v', { value: 'two' }));
  assert.deepEqual(await page.eval('[react, vue.text]'), ['one', 'two']);
  assert.match(await fails(on('fill', '#fixed', { value: 'y' })), /did not take the text/);
});

test('closed shadow roots and frames of granted sites take input', async () => {
  friend.routes['/'] = `<input aria-label=Far><button onclick="fetch('/got?' + document.querySelector('input').value)">Tell</button>`;
  site.routes['/inner'] = '<button onclick="parent.seen.push(2)">Near</button>';
  const outline = await show(`<div id=h></div><iframe src=/inner></iframe><iframe style="margin:40px;border:9px solid" src="${friend.origin}/"></iframe>
    <script>h.attachShadow({ mode: 'closed' }).innerHTML = '<button onclick="seen.push(1)">Deep</button>'</script>`);
  const click = name => ({ action: 'click', target: { ref: refOf(outline, 'button', name) } });
  await act(click('Deep'), click('Near'), { action: 'fill', target: { ref: refOf(outline, 'textbox', 'Far') }, value: 'a' }, press('b'), click('Tell'));
  assert.deepEqual(await seen(), [1, 2]);
  assert.ok(friend.requests.includes('GET /got?ab'), friend.requests.join());
});

test('no click or key lands in a frame without a grant', async () => {
  stranger.routes['/'] = `<input><script>seen = []; for (const type of ['pointerdown', 'keydown', 'keyup', 'input']) addEventListener(type, () => seen.push(type))</script>`;
  await show(`<input id=i><iframe id=f src="${stranger.origin}/"></iframe><input id=j onkeydown="f.focus()">
    <button onpointerover="f.style = 'position:fixed;inset:0;width:100%;height:100%'">Bait</button>`);
  assert.match(await fails(on('click', '#f')), /frame of another site/);
  assert.match(await fails(on('press', '#i', { key: 'Tab' }), press('a')), /Step 2.*focus is in a frame/);
  await act(on('press', '#j', { key: 'a' }));
  assert.match(await fails(on('click', 'button')), /covered/);
  assert.deepEqual(await (await browser.find(stranger.origin)).eval('seen'), []);
});

test('hover, scroll and both kinds of drag', async () => {
  await show(`<style>#m{display:none} #h:hover #m{display:block} p{width:80px}</style><div id=h>Menu<a id=m href=#>Hidden item</a></div>
    <p id=a draggable=true ondragstart="event.dataTransfer.setData('text', 'cargo')">A</p>
    <p id=b ondragover="return false" ondrop="seen.push(event.dataTransfer.getData('text'))" onmouseup="seen.push('up')">B</p>
    <p id=c onmousedown="seen.push('down')">C</p><div id=s style="height:50px;overflow:auto"><p style="height:900px">S</div><div style="height:5000px"></div>`);
  assert.match(await act(on('hover', '#h')), /Hidden item/);
  await act(on('hover', '#s'), on('drag', '#a', { to: { css: '#b' } }), on('drag', '#c', { to: { css: '#b' } }), on('scroll', '#s', { y: 70 }), { action: 'scroll', y: 400 });
  assert.deepEqual(await page.eval('[seen, s.scrollTop, scrollY]'), [['cargo', 'down', 'up'], 70, 400]);
});

test('files go in and out through the gate', async () => {
  const bytes = Buffer.from([0, 255, 10, 13, 200]);
  await writeFile(join(folder, 'in.png'), bytes);
  site.routes['/file.bin'] = bytes;
  await show(`<input id=f type=file hidden onchange="seen.push(files[0].name, files[0].type)"><button id=u onclick="f.click()">Attach</button>
    <script>document.ondragover = document.ondrop = event => event.preventDefault()</script><a href=/file.bin>File</a>
    <button id=e onclick="const a = document.createElement('a'); a.href = window.URL.createObjectURL(new Blob(['a,b'])); a.download = 'x.csv'; a.click(); window.URL.revokeObjectURL(a.href)">Export</button>`);
  await act(on('upload', '#u', { path: join(folder, 'in.png') }), on('download', 'a', { path: join(folder, 'a') }), on('download', '#e', { path: join(folder, 'b') }));
  assert.deepEqual(await page.eval('f.files[0].bytes().then(bytes => [...seen, ...bytes])'), ['in.png', 'image/png', ...bytes]);
  assert.deepEqual([await readFile(join(folder, 'a')), await readFile(join(folder, 'b'), 'utf8')], [bytes, 'a,b']);
  assert.match(await act(on('click', '#e')), /Use a download step/);
  assert.match(await fails(on('upload', '#f', { path: join(ROOT, 'manifest.json') })), /^refused/);
});

test('an upload goes to a drop zone without a click, and says where it may have gone nowhere', async () => {
  const path = join(folder, 'talk.pptx');
  await writeFile(path, 'x');
  await show(`<script>document.ondragover = document.ondrop = event => event.preventDefault()</script><button>Nothing</button>
    <div onclick="seen.push('click')" ondragover="return false" ondrop="seen.push(event.dataTransfer.files[0].type)">Zone</div>`);
  assert.doesNotMatch(await act(on('upload', 'div', { path })), /Check that/);
  assert.deepEqual(await seen(), ['application/vnd.openxmlformats-officedocument.presentationml.presentation']);
  assert.match(await act(on('upload', 'button', { path })), /Check that the page has them/);
});

test('a download is the file that a click gives, also in a new tab, and never a page in its place', async () => {
  site.routes['/report.csv'] = (_, response) => response.writeHead(200, { 'content-disposition': 'attachment' }).end('a,b');
  site.routes['/reports'] = '<h1>Sign in</h1>';
  await show(`<a id=a href=/reports onclick="location = '/report.csv'; return false">Export</a><a id=b href=/reports>Old</a>
    <button onclick="window.open('/report.csv')">Open</button>`);
  for (const css of ['#a', 'button']) {
    const path = join(folder, `report${css.length}.csv`);
    await act(on('download', css, { path }));
    assert.equal(await readFile(path, 'utf8'), 'a,b');
  }
  assert.match(await fails(on('download', '#b', { path: join(folder, 'page.csv') })), /sent a web page/);
  await act(on('download', '#b', { path: join(folder, 'page.html') }));
});

test("an attachment that an agent's click brings is not kept, and the user's own is", async () => {
  for (const name of ['agents', 'users']) {
    site.routes[`/${name}`] = (_, response) => response.writeHead(200, { 'content-disposition': `attachment; filename=${name}.txt` }).end('x');
  }
  await show('<a id=near href=/agents>File</a><a id=far href=/agents target=_blank>File</a><a id=own href=/users>Mine</a>');
  for (const css of ['#near', '#far']) assert.match(await act(on('click', css)), /use a download step/);
  const waiting = act({ action: 'wait', text: 'Saved' });
  await page.click('#own');
  const saved = async () => (await readdir(browser.folder, { recursive: true })).map(path => basename(path)).filter(name => /^(agents|users)\.txt/.test(name));
  await until(async () => String(await saved()) === 'users.txt', "only the user's file");
  await page.eval(() => document.body.append('Saved'));
  await waiting;
});

test('JavaScript dialogs are reported and answered', async () => {
  await show(`<button onclick="seen.push(confirm('Sure?'), prompt('Name?'))">Ask</button>`);
  assert.match(await act(on('click', 'button')), /confirm is open[^]*Sure\?/);
  assert.match(await fails(on('click', 'button')), /stopped by its confirm/);
  await act({ action: 'dialog', accept: false }, { action: 'dialog', accept: true, value: 'Sample' });
  assert.deepEqual(await seen(), [false, 'Sample']);
});

test('extract gives what a list box shows, chosen or not', async () => {
  await show('<select id=a multiple><option>One<option>Two</select><select id=b size=2><option>One<option selected>Two</select>');
  assert.equal(pageText(await act(on('extract', '#a'))), 'One\nTwo');
  assert.equal(pageText(await act(on('extract', '#b'))), 'One\nTwo (selected)');
});

test('extract gives text, attributes, lists and tables, and no password', async () => {
  await show(`<table><tr><th>Name<th>Qty<tr><td>Tea<td>2<tr><td colspan=2>None</table><ul><li>One<li>Two</ul><a href=/x>X</a><input type=password value=sample-secret>`);
  const extract = async (css, more) => pageText(await act(on('extract', css, more)));
  assert.deepEqual(JSON.parse(await extract('table', { as: 'table' })), [{ Name: 'Tea', Qty: '2' }, { Name: 'None', Qty: 'None' }]);
  assert.equal(await extract('ul', { as: 'list' }), '["One","Two"]');
  assert.match(await fails({ action: 'extract', as: 'list' }), /A list needs a target/);
  assert.equal(await extract('a', { attributes: ['href'] }), '{"text":"X","href":"/x"}');
  assert.doesNotMatch(await extract('input', { attributes: ['value'] }), /sample-secret/);
  await show('<table><tr><th></th><th>Staff</th></tr><tr><td><input type=checkbox></td><td><img alt=True></td></tr></table>');
  assert.equal(await extract('table', { as: 'table' }), '[{"Staff":"True"}]');
});

test('a table is read with its spans and its fields', async () => {
  await show(`<table><tr><th>Team<th>Name<th>Qty<th>Paid<tr><td rowspan=2>A<td>Ann<td><input value=3><td rowspan=2><input type=checkbox checked>
    <tr><td>Bob<td><select><option>4<option selected>5</select><tr><td>B<td>Cy</table>`);
  assert.deepEqual(JSON.parse(pageText(await act(on('extract', 'table', { as: 'table' })))), [
    { Team: 'A', Name: 'Ann', Qty: '3', Paid: 'checked' },
    { Team: 'A', Name: 'Bob', Qty: '5', Paid: 'checked' },
    { Team: 'B', Name: 'Cy' },
  ]);
  await show('<table><tr><td rowspan=2>A<td>Ann<tr hidden><td>Al<tr><td rowspan=0>B<td>Bob<tr><td>Bea<tbody><tr><td>C<td>Cy</table>');
  assert.equal(pageText(await act(on('extract', 'table', { as: 'table' }))), '[["A","Ann"],["B","Bob"],["B","Bea"],["C","Cy"]]');
});

test("a component's controls are reached, and its password is not", async () => {
  const outline = await show(`<x-card tabindex=0 value=sample-secret></x-card><script>document.querySelector('x-card').attachShadow({ mode: 'open' })
    .innerHTML = '<input type=password aria-label=Word value=sample-secret><button onclick="seen.push(1)">Add</button>'</script>`);
  const result = await act({ action: 'click', target: { ref: refOf(outline, 'button', 'Add') } }, on('extract', 'x-card', { attributes: ['value'] }));
  assert.doesNotMatch(result, /sample-secret/);
  assert.deepEqual(await seen(), [1]);
});

test('a click goes to its target, and not to a control inside it', async () => {
  const outline = await show(`<label><input id=c type=checkbox hidden>Yes <a href=/start>to the terms and to all of the conditions that go with them</a></label>
    <ul role=tree onclick="seen.push(event.target.id)"><li role=treeitem id=a>Parent<ul style="padding:0">${'<li role=treeitem id=b>Child'.repeat(12)}</ul></ul>`);
  const target = { ref: /\[(\w+) checkbox/.exec(outline)[1] };
  await act({ action: 'check', target }, { action: 'assert', target, property: 'checked', equals: true }, on('click', '#a'));
  assert.deepEqual(await page.eval('[c.checked, seen]'), [true, ['a']]);
});

test('a new order, an edit far into a field and a popup over a dialog are changes', async () => {
  await show(`<button onclick="l.append(l.firstElementChild)">Sort</button><ul id=l><li>Pear<li>Apple<li>Fig</ul><textarea>${'word '.repeat(100)}</textarea>`);
  assert.match(await act(on('click', 'button')), /Fig\n~ Pear/);
  assert.match(await act(on('type', 'textarea', { value: 'needle' })), /~ .*of 506 characters/);
  assert.match(pageText(await client.ok('observe', { query: 'needle' })), /needle/);
  await show(`<p>Behind<div role=dialog aria-modal=true style="position:fixed;inset:0"><input onclick="picker.hidden = false"></div>
    <div><div id=picker hidden style="position:absolute;top:50px"><button>15</button></div></div>`);
  const result = await act(on('click', 'input'));
  assert.match(result, /\+ \[\w+ button "15"/);
  assert.doesNotMatch(result, /Behind/);
});

test('an editor that hides its text area in a box of no size has its text replaced', async () => {
  const outline = await show(`<div><div style="overflow:hidden;position:relative;width:3px;height:0">
    <textarea aria-label=Code style="position:absolute;bottom:-1em;width:1000px;height:1em"
      onkeydown="if (event.ctrlKey && event.key === 'a') code.textContent = ''" oninput="code.textContent += value"></textarea></div><pre id=code>old</pre></div>`);
  await act({ action: 'fill', target: { ref: refOf(outline, 'textbox', 'Code') }, value: 'new' });
  assert.equal(await page.eval('code.textContent'), 'new');
});

test('waits and assertions poll, and never repeat the action', async () => {
  await show(`<p id=o>Idle</p><input type=checkbox disabled><button onclick="seen.push(1); setTimeout(() => { o.textContent = 'Done'; history.pushState(0, '', '/done') }, 300)">Go</button>`);
  const check = (css, property, equals, timeout) => on('assert', css, { property, equals, timeout });
  await act(
    ...[on('click', 'button'), check('#o', 'text', 'Done'), check('p', 'count', 1), check('input', 'checked', false), check('input', 'disabled', true)],
    ...[{ url: '/done' }, { text: 'Idle', gone: true }, { state: 'idle' }, { ms: 1 }].map(what => ({ action: 'wait', ...what })),
  );
  assert.match(await fails(check('#o', 'text', 'Other', 50)), /does not hold[^]*"Done"/);
  assert.match(await fails({ action: 'wait', text: 'Never', timeout: 50 }), /^timeout/);
  assert.deepEqual(await seen(), [1]);
});

test('a batch with a key, a paste or a typo runs no step', async () => {
  await show('<input oninput="seen.push(1)">');
  const fill = on('fill', 'input', { value: 'ghp_' });
  assert.match(await fails(fill, { action: 'type', value: 'A1'.repeat(18) }), /^refused.*API key/);
  assert.match(await fails(fill, press('Control+v')), /^refused.*clipboard/);
  assert.match(await fails(fill, { action: 'click', taget: {} }), /Step 2.*taget/);
  assert.deepEqual(await seen(), []);
});

test('two batches in one tab take turns', async () => {
  await show('<input>');
  const batch = letter => act(on('type', 'input', { value: letter }), { action: 'wait', ms: 50 }, { action: 'type', value: letter });
  await Promise.all([batch('a'), batch('b')]);
  assert.match(await page.eval('document.querySelector("input").value'), /^(aabb|bbaa)$/);
});
