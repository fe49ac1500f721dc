// Whole tasks on Django's admin site and Swagger UI: step by step, as a saved tool, and by bare CDP.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import * as apps from '../support/apps.js';
import { BUDGETS, measure } from '../support/tasks.js';
import { mapValues, timed, within } from './measure.js';
import { alone, best, versus } from './row.js';
import { bare } from './subjects/bare.js';

const SAVED = 'saved';
/** Lets a server hear of the navigation that starts a run, which it did not make itself. */
const REST = 100;
/** V8 has its best code cache for a script only from the third load on. */
const ROUNDS = { runs: 5, warmUp: 2 };
const SAVED_BUDGET = { calls: 1, tokens: 300 };

/** Gives a function that deletes a user through the admin site, so that every run finds the same list. */
async function userRemover(app) {
  const cookies = {};
  async function send(path, fields) {
    const headers = { cookie: Object.entries(cookies).map(pair => pair.join('=')).join('; ') };
    const body = fields && new URLSearchParams({ ...fields, csrfmiddlewaretoken: cookies.csrftoken });
    const response = await fetch(app.url + path, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie()) Object.assign(cookies, Object.fromEntries([cookie.split(/[=;]/, 2)]));
    return response.text();
  }
  await send('login/');
  await send('login/', { username: app.username, password: app.password });
  return async username => {
    const id = /user\/(\d+)\/change/.exec((await send(`auth/user/?q=${username}`)).split('result_list')[1])?.[1];
    if (id) await send(`auth/user/${id}/delete/`, { post: 'yes' });
  };
}

/**
 * `task.attempt(n, work)` gives `work` its input, and checks the outcome. `task.idle` is a page of the
 * app's origin at which each run starts.
 */
async function compare(stage, id, title, app, task) {
  const [subjects, floor] = await Promise.all([stage.subjects([app]), bare(stage)]);
  const taker = (page, work) => async n => {
    await page.send('Network.clearBrowserCookies');
    await page.goto(app.origin + task.idle);
    await setTimeout(REST);
    return task.attempt(n, work);
  };
  const all = {
    floor: taker(floor.page, async input => {
      const { value, ms } = await timed(() => floor[id](app, input));
      return { last: value, ms };
    }),
  };
  for (const [name, starting] of Object.entries(subjects)) {
    const add = (way, subject, script) =>
      (all[`${name}: ${way}`] = taker(subject.page, async input => measure(subject.client, await script, app, input, subject.client)));
    try {
      const subject = await starting;
      await within(30, subject.open(app.origin + task.idle));
      for (const [way, script] of Object.entries(subject.kind.tasks[id])) add(way, subject, script);
      const saving = subject.kind.saved?.[id](subject, app);
      await Promise.allSettled([saving]);
      if (saving) add(SAVED, subject, saving);
    } catch (error) {
      all[`${name}: start`] = () => Promise.reject(error);
    }
  }
  const figures = await stage.inTurns(all, ROUNDS);

  // A server's figure is the best of its scripts', for each figure by itself.
  const ways = (name, isSaved) => Object.keys(all).filter(key => key.startsWith(`${name}: `) && key.endsWith(SAVED) === isSaved);
  const of = (figure, isSaved) => mapValues(subjects, (_, name) => best(ways(name, isSaved).map(key => figures(figure)[key])));
  for (const [name, isSaved, budget, speed] of [[`${title} task`, false, BUDGETS[id], { times: 2 }], [`${title}, saved tool`, true, SAVED_BUDGET]]) {
    for (const unit of ['calls', 'tokens']) stage.add(versus(name, unit, of(unit, isSaved), { most: budget[unit] }));
    stage.add(versus(name, 'ms', of('ms', isSaved), speed));
  }
  stage.add(alone(`${title} task: the app's own time, by bare CDP`, 'ms', figures('ms').floor));
  for (const key of Object.keys(all).filter(key => key !== 'floor')) {
    stage.add({ name: `${title}, ${key}`, script: mapValues({ calls: 0, tokens: 0, ms: 0 }, (_, figure) => figures(figure)[key]) });
  }
}

export async function django(stage) {
  const app = await stage.keep(apps.django());
  const remove = await userRemover(app);
  async function attempt(n, work) {
    const user = { username: `sample-${String(n).padStart(4, '0')}`, password: 'another-Sample-passw0rd' };
    try {
      const done = await work(user);
      assert.ok((await app.users()).some(({ username }) => username === user.username), 'the user was not added');
      assert.match(done.last, /1 result/);
      return done;
    } finally {
      await remove(user.username);
    }
  }
  await compare(stage, 'django', 'Django', app, { idle: '/users.json', attempt });
}

export async function swagger(stage) {
  const app = await stage.keep(apps.swagger());
  async function attempt(n, work) {
    const { id, title } = app.books.get(1 + (n % app.books.size));
    app.requests.length = 0;
    const done = await work(id);
    assert.ok(app.requests.includes(`GET /api/books/${id}`), 'the API was not called');
    assert.ok(done.last.includes(title), `no "${title}" in:\n${done.last}`);
    return done;
  }
  await compare(stage, 'swagger', 'Swagger', app, { idle: '/openapi.json', attempt });
}
