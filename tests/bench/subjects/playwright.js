// Playwright MCP, with no pause after actions, no generated code and no snapshot that was not asked for.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, connectNode, peerBrowser, peerFile, refsBy, showing } from './common.js';

const FLAGS = ['--timeout-settle', '0', '--codegen', 'none', '--snapshot-mode', 'none'];
const RUN = 'browser_run_code_unsafe';
const SNAPSHOT = "return page.ariaSnapshot({ mode: 'ai' })";

const ref = refsBy(/\[ref=(\w+)\]/);
const quote = JSON.stringify;
const script = lines => `async page => { ${lines.join('; ')} }`;
const element = (...found) => `page.locator('aria-ref=${ref(...found)}')`;
const goto = url => `await page.goto(${quote(url)})`;
const click = locator => `await ${locator}.click()`;
const fill = (locator, value) => `await ${locator}.fill(${quote(String(value))})`;
const ENTER = "await page.keyboard.press('Enter')";

// A stride runs some lines of code, and gives a look at the page that has `words` in it. `wanted` is
// what to search for.

/** One call: the code returns a snapshot. */
function withSnapshots(call, client) {
  const run = async (send, lines) => JSON.parse((await send(RUN, { code: script([...lines, SNAPSHOT]) })).split('\n')[1]);
  return async (lines, words) => showing(words, await run(call, lines), () => run(client.ok, []));
}

/** Two calls, and fewer tokens: the code, then a search. */
const withFind = (call, client) => async (lines, words, regex = words) => {
  await call(RUN, { code: script(lines) });
  // The first lines repeat the pattern, whether or not it was found.
  const find = async send => (await send('browser_find', { regex })).split('\n').slice(2).join('\n');
  return showing(words, await find(call), () => find(client.ok));
};

const django = strides => async (call, app, user, client) => {
  const stride = strides(call, client);
  const login = await stride([goto(app.url)], 'button "Log in"', 'textbox|button "Log in');
  const signIn = [
    fill(element(login, 'textbox', 'Username'), app.username),
    fill(element(login, 'textbox', 'Password'), app.password),
    click(element(login, 'button', 'Log in')),
  ];
  const home = await stride(signIn, 'link "Users"', 'link "(Users|Add)"');
  const form = await stride([click(element(after(home, 'link "Users"'), 'link', '"Add'))], 'button "Save"', 'textbox|button "Save"');
  const add = [
    fill(element(form, 'textbox', 'Username'), user.username),
    fill(element(form, 'textbox', 'Password:'), user.password),
    fill(element(form, 'textbox', 'Password confirmation'), user.password),
    click(element(form, 'button', '"Save"')),
  ];
  const saved = await stride(add, 'added successfully', 'added successfully|link "Users"');
  const list = await stride([click(element(saved, 'link', '"Users"'))], 'textbox "Search');
  return stride([fill(element(list, 'textbox', 'Search'), user.username), ENTER], '1 result');
};

const swagger = strides => async (call, app, id, client) => {
  const stride = strides(call, client);
  const page = await stride([goto(app.url)], 'Find a book');
  const operation = await stride([click(element(page, 'button', 'Find a book'))], 'Try it out');
  const form = await stride([click(element(operation, 'button', 'Try it out'))], 'Execute', 'textbox|Execute');
  return stride([fill(element(form, 'textbox', '"id"'), id), click(element(form, 'button', 'Execute'))], 'Response body', 'Response body|title');
};

/** The nearest thing to a saved tool is a script in a file. It takes no arguments, so it is written for each run. */
const fromFile = lines => ({ browser }) => (call, ...args) => {
  const filename = join(browser.folder, 'task.js');
  writeFileSync(filename, script(lines(...args)));
  return call(RUN, { filename });
};
const css = selector => `page.locator(${quote(selector)})`;

export const playwright = {
  name: 'Playwright',
  package: '@playwright/mcp',
  ref,

  async start(stage, { webmcp }) {
    const { browser, page, port } = await peerBrowser(stage);
    const args = [peerFile('@playwright/mcp/cli.js'), '--cdp-endpoint', `http://127.0.0.1:${port}`, ...FLAGS];
    const connect = () => stage.keep(connectNode(browser, webmcp ? args : [...args, '--no-webmcp']));
    const client = await connect();
    return {
      browser,
      client,
      page,
      connect,
      pids: () => [client.sdk.transport.pid],
      open: url => client.ok('browser_navigate', { url }),
      run: code => client.ok('browser_evaluate', { function: `() => ${code}` }),
      callTool: (name, input) => client.ok(`webmcp_${name}`, input),
      click: target => client.ok('browser_click', { target }),
      fill: (target, text) => client.ok('browser_type', { target, text }),
      snapshot: () => client.ok('browser_snapshot'),
    };
  },

  tasks: {
    django: { 'run code': django(withSnapshots), find: django(withFind) },
    swagger: { 'run code': swagger(withSnapshots), find: swagger(withFind) },
  },

  saved: {
    django: fromFile((app, user) => [
      goto(app.url),
      ...[fill(css('#id_username'), app.username), fill(css('#id_password'), app.password), click(css('[type=submit]'))],
      click(css('.model-user .addlink')),
      ...[fill(css('#id_username'), user.username), fill(css('#id_password1'), user.password), fill(css('#id_password2'), user.password)],
      ...[click(css('[name=_save]')), click(css('.model-user th a[href$="user/"]')), fill(css('#searchbar'), user.username), ENTER],
      `return ${css('#changelist-search:has(.quiet)')}.innerText()`,
    ]),
    swagger: fromFile((app, id) => [
      ...[goto(app.url), click(css('text=Find a book')), click(css('.try-out__btn'))],
      ...[fill(css('[placeholder=id]'), id), click(css('.execute'))],
      `return ${css('.live-responses-table .highlight-code')}.innerText()`,
    ]),
  },
};
