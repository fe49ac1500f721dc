// `fill` on real editors, which keep their text in a model and not in a field.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { build } from 'esbuild';
import { monaco } from '../support/apps.js';
import { Browser, ROOT } from '../support/browser.js';
import { items } from '../support/outline.js';
import { serve } from '../support/site.js';

const OLD = 'select old from here';

/** Each script puts an editor into `box`, and defines `read`. */
const SCRIPTS = {
  'CodeMirror 5': `import CodeMirror from 'codemirror';
    const editor = CodeMirror(box, { value: '${OLD}', lineNumbers: true, readOnly: location.search === '?locked' });
    window.read = () => editor.getValue();`,
  'CodeMirror 6': `import { EditorView, keymap } from '@codemirror/view'; import { defaultKeymap } from '@codemirror/commands';
    const view = new EditorView({ doc: '${OLD}', parent: box, extensions: [keymap.of(defaultKeymap)] });
    window.read = () => view.state.doc.toString();`,
  Ace: `import ace from 'ace-builds';
    const editor = ace.edit(box, { value: '${OLD}' });
    window.read = () => editor.getValue();`,
  Quill: `import Quill from 'quill';
    const editor = new Quill(box);
    editor.setText('${OLD}');
    window.read = () => editor.getText().trimEnd();`,
};

let browser, client, site, app;
before(async () => {
  site = await serve({ '/codemirror/*': `${ROOT}node_modules/codemirror/lib` });
  app = await monaco();
  browser = await Browser.start({ allow: [site.origin, app.origin] });
  client = await browser.client();
});
after(() => Promise.all([browser.close(), site.close(), app.close()]));

async function open(url) {
  await client.ok('tabs', { action: 'open', url });
  const page = await browser.find(url);
  await page.until(() => Boolean(window.read ?? window.editor?.getValue));
  const { ref } = items(await client.ok('observe')).find(item => item.role === 'textbox');
  const steps = value => ({ steps: [{ action: 'fill', target: { ref }, value }] });
  return { steps, read: () => page.eval(() => window.read?.() ?? window.editor.getValue()) };
}

async function host(name) {
  const { outputFiles } = await build({ stdin: { contents: SCRIPTS[name], resolveDir: ROOT }, bundle: true, write: false });
  const path = `/${name.replace(' ', '')}`;
  site.routes[`${path}.js`] = outputFiles[0].text;
  site.routes[path] = `<!doctype html><meta charset=utf-8><link rel=stylesheet href=/codemirror/codemirror.css>
    <div id=box style="height:200px"></div><script src=${path}.js></script>`;
  return site.origin + path;
}

for (const name of [...Object.keys(SCRIPTS), 'Monaco']) {
  test(`fill replaces the text of ${name}`, async () => {
    const { steps, read } = await open(name === 'Monaco' ? app.url : await host(name));
    for (const value of ['select new', 'if (a) {\nb("c");\n}', 'if (a) {\nb("c");\n}', '', 'last']) {
      const result = await client.ok('act', steps(value));
      assert.equal(await read(), value);
      assert.doesNotMatch(result, /="select old/);
    }
  });
}

test('fill fails on an editor that is read-only', async () => {
  const { steps, read } = await open(`${await host('CodeMirror 5')}?locked`);
  assert.match(await client.fails('act', steps('new')), /did not take|read-only/);
  assert.equal(await read(), OLD);
});
