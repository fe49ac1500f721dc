// agent-browser's native binary, with no version check. Its server hands the work to a daemon.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../support/client.js';
import { after, peerBrowser, peerFile, refsBy, showing } from './common.js';

const inSnapshot = refsBy(/\bref=(\w+)/);
const ref = (...found) => `@${inSnapshot(...found)}`;
const tool = name => `agent_browser_${name}`;

/** A command's words, as its own tool's arguments. */
const ARGUMENTS = {
  open: url => ({ url }),
  click: selector => ({ selector }),
  fill: (selector, text) => ({ selector, text }),
  snapshot: (...flags) => ({ interactive: flags.includes('-i') }),
};

// A stride runs commands, and gives what the last one read.

/** A call for each command. Their answers are plain text, and so the shortest. */
const singly = async (send, commands) => {
  let text;
  for (const [name, ...words] of commands) text = await send(tool(name), ARGUMENTS[name](...words));
  return text;
};

/** One call, whose answer is JSON. */
const batched = flags => async (send, commands) => {
  const all = commands.map(command => (command[0] === 'snapshot' ? [...command, ...flags] : command));
  const { snapshot } = JSON.parse(await send(tool('batch'), { commands: all, bail: true, omitCommand: true })).at(-1).result;
  return typeof snapshot === 'string' ? snapshot : (snapshot.tree ?? snapshot.treeChange?.lines.join('\n') ?? '');
};

/** Only controls are read, until the last look, which needs the text. */
const strides = (run, call, client) => async (commands, words, look = ['snapshot', '-i']) =>
  showing(words, await run(call, [...commands, look]), () => singly(client.ok, [look]).catch(error => error.message));

const django = run => async (call, app, user, client) => {
  const stride = strides(run, call, client);
  const fill = (text, name, value) => ['fill', ref(text, 'textbox', name), value];
  const click = (...found) => ['click', ref(...found)];
  const login = await stride([['open', app.url]], 'button "Log in"');
  const signIn = [fill(login, 'Username', app.username), fill(login, 'Password', app.password), click(login, 'button', 'Log in')];
  const home = await stride(signIn, 'Recent actions');
  const form = await stride([click(after(home, 'link "Users"'), 'link', '"Add')], 'button "Save"');
  const fields = [fill(form, 'Username', user.username), fill(form, 'Password:', user.password), fill(form, 'confirmation', user.password)];
  const saved = await stride([...fields, click(form, 'button', '"Save"')], 'Change user');
  const list = await stride([click(saved, 'link', '"Users"')], 'button "Search"');
  return stride([fill(list, 'Search', user.username), click(list, 'button', '"Search"')], '1 result', ['snapshot']);
};

const swagger = run => async (call, app, id, client) => {
  const stride = strides(run, call, client);
  const page = await stride([['open', app.url]], 'Find a book');
  const operation = await stride([['click', ref(page, 'button', 'Find a book')]], 'Try it out');
  const form = await stride([['click', ref(operation, 'button', 'Try it out')]], 'Execute');
  const execute = ref(form, 'button', 'Execute');
  return stride([['fill', ref(form, 'textbox', '"id"'), String(id)], ['click', execute]], 'Response body', ['snapshot']);
};

export const agentBrowser = {
  name: 'agent-browser',
  package: 'agent-browser',
  ref,

  async start(stage) {
    const { browser, page, port } = await peerBrowser(stage);
    const env = {
      ...browser.env,
      AGENT_BROWSER_NO_VERSION_CHECK: '1',
      AGENT_BROWSER_CDP: String(port),
      AGENT_BROWSER_SOCKET_DIR: browser.folder,
    };
    const server = (...args) => stage.keep(connect(peerFile(`agent-browser/bin/agent-browser-linux-${process.arch}`), ['mcp', ...args], env));
    // The default list has no batch or WebMCP.
    const client = await server('--tools', 'all');
    const pidFile = join(browser.folder, 'default.pid');
    const daemon = () => Number(readFileSync(pidFile, 'utf8'));
    // The daemon outlives both its server and its browser.
    await stage.keep({ close: () => existsSync(pidFile) && process.kill(daemon()) });
    const ok = (name, input) => client.ok(tool(name), input);
    return {
      client,
      page,
      connect: server,
      pids: () => [client.sdk.transport.pid, daemon()],
      open: url => ok('open', { url }),
      run: script => ok('eval', { script }),
      callTool: (name, params) => ok('webmcp_invoke', { tool: name, params }),
      click: selector => ok('click', { selector }),
      fill: (selector, text) => ok('fill', { selector, text }),
      snapshot: () => ok('snapshot'),
      whole: () => ok('snapshot', { interactive: false }),
    };
  },

  // A delta saves nothing after a navigation, which each of Django's steps is.
  tasks: {
    django: { single: django(singly), batch: django(batched([])) },
    swagger: { single: swagger(singly), batch: swagger(batched([])), delta: swagger(batched(['--delta'])) },
  },
};
