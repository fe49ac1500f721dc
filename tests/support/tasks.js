// Two ordinary tasks, scripted as an agent would do them: each call uses only what earlier results
// showed. `call(name, input)` gives a result's text.
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { items, refOf } from './outline.js';

export const BUDGETS = { django: { calls: 6, tokens: 4000 }, swagger: { calls: 5, tokens: 3400 } };

/** Runs a task, and gives its last result with what it cost. */
export async function measure(client, task, ...args) {
  const results = [];
  const call = async (name, input) => results[results.push(await client.ok(name, input)) - 1];
  const began = performance.now();
  const last = await task(call, ...args);
  const ms = performance.now() - began;
  return { last, results, ms, calls: results.length, tokens: encode(results.join('\n')).length };
}

const click = ref => ({ action: 'click', target: { ref } });
const fill = (ref, value) => ({ action: 'fill', target: { ref }, value });
const like = (text, role, pattern) => refOf(text, role, items(text).find(item => item.role === role && pattern.test(item.name))?.name ?? String(pattern));

/** A task that reads each page whole, and one that asks only for the words that it expects. */
const bothWays = task => [undefined, query => query].map(narrow => (call, ...args) => {
  const go = (url, query) => call('navigate', { url, query: narrow?.(query) });
  const act = (steps, query) => call('act', { steps, query: narrow?.(query) });
  return task({ go, act }, ...args);
});

/** Signs in to Django's admin site, adds a user, and searches for them. */
export const [djangoTask, djangoByQuery] = bothWays(async ({ go, act }, { url, username, password }, newUser) => {
  const login = await go(url, 'textbox|button Log in');
  const signIn = [
    fill(refOf(login, 'textbox', 'Username'), username),
    fill(refOf(login, 'textbox', 'Password'), password),
    click(refOf(login, 'button', 'Log in')),
  ];
  const home = await act(signIn, 'link Users');
  const row = home.split('\n').find(line => line.includes('link "Users"'));
  const form = await act([click(like(home.slice(home.indexOf(row)), 'link', /^Add/))], 'textbox|button Save');
  const add = [
    fill(refOf(form, 'textbox', 'Username'), newUser.username),
    fill(refOf(form, 'textbox', 'Password'), newUser.password),
    fill(refOf(form, 'textbox', 'Password confirmation'), newUser.password),
    click(refOf(form, 'button', 'Save')),
  ];
  const saved = await act(add, 'added successfully|link Users');
  const list = await act([click(refOf(saved, 'link', 'Users'))], 'textbox Search');
  return act([fill(like(list, 'textbox', /^Search/), newUser.username), { action: 'press', key: 'Enter' }], '1 result');
});

/** Expands an operation in Swagger UI, tries it out with a parameter, and reads the answer. */
export const [swaggerTask, swaggerByQuery] = bothWays(async ({ go, act }, { url }, id) => {
  const page = await go(url, 'Find a book');
  const operation = await act([click(like(page, 'button', /Find a book/))], 'Try it out');
  const form = await act([click(refOf(operation, 'button', 'Try it out'))], 'textbox|Execute');
  return act([fill(refOf(form, 'textbox', 'id'), String(id)), click(refOf(form, 'button', 'Execute'))], 'title');
});
