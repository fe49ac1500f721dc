// SAW Bridge with its defaults: the extension, the gate and the audit trail, and a grant for the sites.
import { hostOf } from '../../support/host.js';
import { refOf } from '../../support/outline.js';
import { djangoByQuery, djangoTask, swaggerByQuery, swaggerTask } from '../../support/tasks.js';
import { US } from '../row.js';

export const WHOLE = { max_tokens: 1_000_000 };

const fill = (name, value) => ({ action: 'fill', target: { role: 'textbox', name }, value });
const click = (role, name) => ({ action: 'click', target: { role, name } });
const extract = css => ({ action: 'extract', target: { css } });

const DJANGO_STEPS = [
  ...[fill('Username', '{{admin}}'), fill('Password', '{{admin_password}}'), click('button', 'Log in')],
  { action: 'click', target: { css: '.model-user .addlink' } },
  ...[fill('Username', '{{username}}'), fill('Password', '{{password}}'), fill('Password confirmation', '{{password}}')],
  click('button', 'Save'),
  { action: 'click', target: { css: '.model-user th a[href$="user/"]' } },
  { action: 'fill', target: { css: '#searchbar' }, value: '{{username}}' },
  { action: 'press', key: 'Enter' },
  extract('#changelist-search'),
];
const SWAGGER_STEPS = [
  { action: 'click', target: { text: 'Find a book' } },
  ...[click('button', 'Try it out'), fill('id', '{{id}}'), click('button', 'Execute')],
  extract('.live-responses-table .highlight-code'),
];

/** Saves steps as a tool, and gives the task that calls it. */
async function save({ client, open }, app, name, steps, input) {
  await open(app.url);
  await client.ok('saw_suggest_and_register_tool', { name, description: 'Does the whole task.', steps });
  return (call, ...args) => call('call_tool', { name, arguments: input(...args) });
}

export const saw = {
  name: US,
  ref: refOf,

  async start(stage, { sites, flags = [] }) {
    const browser = await stage.browser({ allow: sites.map(site => site.origin), flags });
    const page = await browser.open(sites[0].url ?? sites[0].origin);
    const client = await browser.client();
    const act = step => client.ok('act', { steps: [step] });
    return {
      browser,
      client,
      page,
      connect: () => browser.client(),
      pids: async () => [client.sdk.transport.pid, await hostOf(browser)],
      open: url => client.ok('navigate', { url }),
      run: code => client.ok('saw_execute_code_mode', { code }),
      callTool: (name, input) => client.ok('call_tool', { name, arguments: input }),
      click: ref => act({ action: 'click', target: { ref } }),
      fill: (ref, value) => act({ action: 'fill', target: { ref }, value }),
      snapshot: () => client.ok('observe'),
      whole: () => client.ok('observe', WHOLE),
    };
  },

  tasks: { django: { act: djangoTask, query: djangoByQuery }, swagger: { act: swaggerTask, query: swaggerByQuery } },

  saved: {
    django: (subject, app) =>
      save(subject, app, 'add_user', DJANGO_STEPS, (_, user) => ({ admin: app.username, admin_password: app.password, ...user })),
    swagger: (subject, app) => save(subject, app, 'find_book', SWAGGER_STEPS, (_, id) => ({ id: String(id) })),
  },
};
