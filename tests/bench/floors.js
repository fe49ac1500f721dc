// The least that a small call could take through an extension: the trip from the client to the worker
// and back, plus Chrome's own calls, made from the worker with none of our code. There is one stored
// entry before the page is touched, and no gate, names, checks or outline.
import assert from 'node:assert/strict';
import { LATEST_PROTOCOL_VERSION } from '@modelcontextprotocol/sdk/types.js';
import { connect } from '../support/client.js';
import { timed } from './measure.js';
import { alone, best } from './row.js';
import { saw } from './subjects/saw.js';

/** In the worker. Defines `floor(kind, n)`, which gives what it read from the page, and its time. */
async function define(url) {
  const [{ id: tabId }] = await chrome.tabs.query({ url: `${url}/*` });
  await chrome.debugger.attach({ tabId }, '1.3');
  const cdp = (method, params) => chrome.debugger.sendCommand({ tabId }, method, params);
  const inPage = async (world, func, ...args) => (await chrome.scripting.executeScript({ target: { tabId }, world, func, args }))[0].result;
  const opening = indexedDB.open('floor');
  opening.onupgradeneeded = () => opening.result.createObjectStore('entries');
  await new Promise(resolve => (opening.onsuccess = resolve));
  await cdp('Emulation.setFocusEmulationEnabled', { enabled: true });

  await inPage('ISOLATED', () => {
    let drawing;
    addEventListener('click', () => (drawing = new Promise(requestAnimationFrame)));
    const answers = {
      centre: () => (({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 }))(document.querySelector('button').getBoundingClientRect()),
      drawn: () => drawing,
      select: () => (document.querySelector('input').focus(), document.querySelector('input').select()),
      value: () => document.querySelector('input').value,
      text: () => [...document.body.querySelectorAll('*')].filter(e => e.checkVisibility() && e.getBoundingClientRect()).length && document.body.innerText,
    };
    chrome.runtime.onConnect.addListener(port => port.onMessage.addListener(async name => port.postMessage([await answers[name]()])));
  });
  const port = chrome.tabs.connect(tabId, { name: 'floor' });
  let onAnswer;
  port.onMessage.addListener(([answer]) => onAnswer(answer));
  const ask = name => new Promise(resolve => ((onAnswer = resolve), port.postMessage(name)));

  const kinds = {
    code: async expression => (await cdp('Runtime.evaluate', { expression })).result.value,
    webmcp: n =>
      inPage('MAIN', async n => document.modelContext.executeTool((await document.modelContext.getTools()).find(({ name }) => name === 'note'), { n }), n),
    async click() {
      const at = { ...(await ask('centre')), button: 'left', clickCount: 1 };
      await Promise.all(['mousePressed', 'mouseReleased'].map(type => cdp('Input.dispatchMouseEvent', { type, ...at })));
      return `${await ask('drawn')}`;
    },
    async fill(text) {
      await ask('select');
      await cdp('Input.insertText', { text });
      return ask('value');
    },
    snapshot: () => ask('text'),
  };
  globalThis.floor = async (kind, input) => {
    const began = performance.now();
    const transaction = opening.result.transaction('entries', 'readwrite');
    transaction.objectStore('entries').add(kind, began);
    transaction.commit();
    await new Promise(resolve => (transaction.oncomplete = resolve));
    return { value: await kinds[kind](input), ms: performance.now() - began };
  };
}

/**
 * Takes turns as a subject does, in a browser of its own that shows `site`. `take` gets a stand-in for
 * a subject, and gives what takes its turns; that checks the outcome, and the time comes from here.
 */
export async function floor(stage, site, take) {
  const { browser, client, page } = await stage.subject(saw, [site]);
  const worker = await browser.worker();
  await worker.eval(define, site.origin);
  let ms;
  const perform = async (kind, input) => {
    // The worker answers this from memory.
    const trip = await timed(() => client.fails('resume', { call: 'a0' }));
    assert.match(trip.value, /not pending/);
    const own = await worker.eval((...args) => globalThis.floor(...args), kind, input ?? null);
    ms = trip.ms + own.ms;
    return own.value;
  };
  const taker = await take({
    page,
    run: code => perform('code', code),
    callTool: (_, { n }) => perform('webmcp', n),
    click: () => perform('click'),
    fill: (_, text) => perform('fill', text),
    snapshot: () => perform('snapshot'),
  });
  return async n => (await taker(n), { ms });
}

/** A stand-in for a subject, whose server is a shell that only recites our greeting and our tools. */
export async function recital({ client }) {
  const greeting = { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: { tools: {} }, serverInfo: { name: 'floor', version: '1' } };
  const answers = [greeting, await client.sdk.listTools()].map((result, id) => JSON.stringify({ jsonrpc: '2.0', id, result }));
  const script = `read -r _; printf '%s\\n' "$1"; read -r _; read -r _; printf '%s\\n' "$2"; read -r _`;
  return { connect: () => connect('/bin/sh', ['-c', script, 'sh', ...answers]) };
}

/** Splits the results of subjects and of `floor` into the row beside the peers, and the floor's. */
export function withFloor(name, { floor: least, ...results }, row) {
  const own = row(results);
  const rival = best(Object.values(own.peers));
  const beside = rival?.median ? { 'half the best peer': { median: rival.median / 2 } } : {};
  return [own, alone(`${name}: the floor, with none of our work`, 'ms', least, { beside })];
}
