// Apps that others wrote, on loopback. `scripts/apps.sh` installs them. Each function gives
// `{ origin, url, close }` and what a test needs to check an outcome in the app itself.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { booksApi } from '../fixtures/apps/books.js';
import { serve } from './site.js';
import { until } from './wait.js';

const TOOLS = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'saw-bridge');
const MANUAL = process.env.SAW_PYTHON_MANUAL ?? '/usr/share/doc/python3.11/html';

const fixture = name => fileURLToPath(new URL(`../fixtures/apps/${name}`, import.meta.url));
const npm = path => fileURLToPath(new URL(`../../node_modules/${path}`, import.meta.url));

/** Starts a server with a folder of its own. `ready` gives its port. */
async function start(command, args, env, ready) {
  const folder = await mkdtemp(join(tmpdir(), 'saw-app-'));
  const child = spawn(command, args(folder), { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(child, 'exit');
  const failed = ended.then(() => Promise.reject(new Error(`${command} did not start. scripts/test installs it.`)));
  process.once('exit', () => child.kill());
  const port = await Promise.race([ready(child), failed]);
  async function close() {
    child.kill();
    await ended;
    await rm(folder, { recursive: true, force: true });
  }
  return { origin: `http://localhost:${port}`, close };
}

/** Django's admin site with one superuser. `users()` reads the database. */
export async function django() {
  const [username, password] = ['admin', 'sample-Passw0rd-for-tests'];
  const args = folder => [fixture('django_site.py'), folder, username, password];
  const port = async child => Number((await once(child.stdout, 'data'))[0]);
  const { origin, close } = await start('python3', args, { PYTHONPATH: join(TOOLS, 'django-5.2.20') }, port);
  const users = async () => (await fetch(`${origin}/users.json`)).json();

  /** Signs a `Page` in, as the user would have. */
  async function signIn(page) {
    await page.goto(`${origin}/admin/login/?next=/admin/`);
    await page.eval((username, password) => {
      const form = document.querySelector('#login-form');
      if (!form) return;
      form.username.value = username;
      form.password.value = password;
      form.submit();
    }, username, password);
    await page.until(() => location.pathname === '/admin/' && document.readyState === 'complete');
  }
  return { origin, url: `${origin}/admin/`, username, password, users, signIn, close };
}

/** Mailpit. `send` delivers a message, and `messages()` lists them through its API. */
export async function mailpit() {
  // It cannot say which port it chose, so it is given one that was just free.
  const spare = await serve({});
  spare.close();
  const { port } = new URL(spare.origin);
  const installed = join(TOOLS, 'mailpit/bin/mailpit');
  const args = folder => [
    ...['--listen', `127.0.0.1:${port}`, '--smtp', '127.0.0.1:0', '--database', join(folder, 'mail.db')],
    ...['--disable-version-check', '--quiet'],
  ];
  const ready = () => until(() => fetch(`${spare.origin}/readyz`).then(({ ok }) => ok && port, () => false), 'Mailpit');
  const { origin, close } = await start(existsSync(installed) ? installed : 'mailpit', args, {}, ready);

  async function send({ from = 'sender@example.com', to = 'reader@example.com', subject, text = '', html = '' }) {
    const body = JSON.stringify({ From: { Email: from }, To: [{ Email: to }], Subject: subject, Text: text, HTML: html });
    const response = await fetch(`${origin}/api/v1/send`, { method: 'POST', body });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()).ID;
  }
  const messages = async () => (await (await fetch(`${origin}/api/v1/messages`)).json()).messages;
  return { origin, url: `${origin}/`, send, messages, close };
}

async function page(name, routes, options) {
  const site = await serve(Object.assign(routes, { '/': await readFile(fixture(name)) }), options);
  return { ...site, url: `${site.origin}/` };
}

/** Swagger UI on a live API. `requests` lists what it was asked, and `books` is its data. */
export async function swagger(options) {
  const { routes, books } = booksApi();
  routes['/swagger/*'] = npm('swagger-ui-dist');
  return { ...(await page('swagger.html', routes, options)), books };
}

/** Monaco. The page has `editor` once it is ready. */
export const monaco = options => page('monaco.html', { '/monaco/*': npm('monaco-editor/min') }, options);

/** Leaflet and Chart.js. The page has `map` and `chart`. */
export const mapAndChart = options =>
  page('map.html', { '/leaflet/*': npm('leaflet/dist'), '/chart/*': npm('chart.js/dist') }, options);

/** Python's manual. `url` is a very long page, and `index` the longest. */
export async function pythonManual(options) {
  if (!existsSync(MANUAL)) throw new Error(`${MANUAL} is missing. scripts/test installs it.`);
  const site = await serve({ '/*': MANUAL }, options);
  return { ...site, url: `${site.origin}/library/stdtypes.html`, index: `${site.origin}/genindex-all.html` };
}
