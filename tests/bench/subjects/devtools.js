// Chrome DevTools MCP, with no statistics, update check or source maps.
import { after, connectNode, peerBrowser, peerFile, refsBy, showing } from './common.js';

const FLAGS = ['--no-usage-statistics', '--no-performance-crux', '--no-page-id-routing', '--no-source-maps'];
const ENV = { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1', CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1' };

const ref = refsBy(/uid=(\w+)/);

// A stride fills `fields`, clicks `uid`, and gives a snapshot.

/** Real input, after which it waits for the page to be still. */
const withInput = call => async (fields, uid) => {
  if (fields.length) await call('fill_form', { elements: fields.map(([uid, value]) => ({ uid, value })) });
  return call('click', { uid, includeSnapshot: true });
};

/** DOM events from a script, which need not wait. */
const withScripts = (call, client) => async (fields, uid) => {
  const elements = fields.map((_, index) => `field${index}`);
  const type = (field, value) => `${field}.select(); document.execCommand('insertText', false, ${JSON.stringify(value)}); ${field}.blur();`;
  const fills = fields.map(([, value], index) => type(elements[index], value));
  const code = `async (${[...elements, 'button']}) => { ${fills.join(' ')} await new Promise(done => setTimeout(done)); button.click(); }`;
  await call('evaluate_script', { function: code, args: [...fields.map(([uid]) => uid), uid], waitForStableDom: false });
  return call('take_snapshot').catch(() => look(client));
};

/** A snapshot fails if the page navigates under it. */
const look = async client => (await client.call('take_snapshot')).text;

function script(strides, call, client) {
  const stride = strides(call, client);
  const settled = async (words, text) => showing(words, await text, () => look(client));
  return {
    open: (url, words) => settled(words, call('navigate_page', { url }).then(() => call('take_snapshot'))),
    submit: (fields, uid, words) => settled(words, stride(fields, uid)),
  };
}

const django = strides => async (call, app, user, client) => {
  const { open, submit } = script(strides, call, client);
  const field = (text, name, value) => [ref(text, 'textbox', name), value];
  const login = await open(app.url, 'button "Log in"');
  const credentials = [field(login, 'Username', app.username), field(login, 'Password', app.password)];
  const home = await submit(credentials, ref(login, 'button', 'Log in'), 'Recent actions');
  const form = await submit([], ref(after(home, 'link "Users"'), 'link', '"Add'), 'button "Save"');
  const fields = [field(form, 'Username', user.username), field(form, 'Password:', user.password), field(form, 'confirmation', user.password)];
  const saved = await submit(fields, ref(form, 'button', '"Save"'), 'added successfully');
  const list = await submit([], ref(saved, 'link', '"Users"'), 'button "Search"');
  return submit([field(list, 'Search', user.username)], ref(list, 'button', '"Search"'), '1 result');
};

const swagger = strides => async (call, app, id, client) => {
  const { open, submit } = script(strides, call, client);
  const page = await open(app.url, 'Find a book');
  const operation = await submit([], ref(page, 'button', 'Find a book'), 'Try it out');
  const form = await submit([], ref(operation, 'button', 'Try it out'), 'Execute');
  return submit([[ref(form, 'textbox', '"id"'), String(id)]], ref(form, 'button', 'Execute'), 'Response body');
};

export const devtools = {
  name: 'DevTools',
  package: 'chrome-devtools-mcp',
  ref,

  async start(stage, { webmcp }) {
    const { browser, page, port } = await peerBrowser(stage);
    const args = [peerFile('.bin/chrome-devtools-mcp'), '--browserUrl', `http://127.0.0.1:${port}`, ...FLAGS];
    const connect = () => stage.keep(connectNode(browser, webmcp ? [...args, '--categoryExperimentalWebmcp'] : args, ENV));
    const client = await connect();
    return {
      client,
      page,
      connect,
      pids: () => [client.sdk.transport.pid],
      open: url => client.ok('navigate_page', { url }),
      run: code => client.ok('evaluate_script', { function: `() => ${code}`, waitForStableDom: false }),
      callTool: (toolName, input) => client.ok('execute_webmcp_tool', { toolName, input: JSON.stringify(input) }),
      click: uid => client.ok('click', { uid }),
      fill: (uid, value) => client.ok('fill', { uid, value }),
      snapshot: () => client.ok('take_snapshot'),
    };
  },

  tasks: {
    django: { input: django(withInput), scripts: django(withScripts) },
    swagger: { input: swagger(withInput), scripts: swagger(withScripts) },
  },
};
