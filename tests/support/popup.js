// The popup as a full page, driven by real input.
import { press } from './keys.js';
import { Page } from './page.js';

/**
 * Opens the popup in a window of its own, which does not take the place of the user's tab.
 * "This site" is that of `page`, or else of the web page that the user was on last.
 */
export async function openPopup(browser, page = undefined) {
  let url = await browser.extensionUrl('popup.html');
  const worker = await browser.worker();
  if (page) {
    const find = async id => (await chrome.debugger.getTargets()).find(target => target.id === id).tabId;
    url += `?tab=${await worker.eval(find, page.targetId)}`;
  }
  const open = async address => (await chrome.windows.create({ url: address, type: 'popup', focused: false })).tabs[0].id;
  const tab = await worker.eval(open, url);
  const targetId = await worker.until(async id => (await chrome.debugger.getTargets()).find(t => t.tabId === id).id, tab);
  const popup = new Popup(await Page.attach(browser.cdp, targetId));
  await popup.page.until(() => Boolean(document.querySelector('#enabled')));
  return popup;
}

class Popup {
  constructor(page) {
    this.page = page;
  }

  text() {
    return this.page.eval(() => document.body.innerText);
  }

  /** Waits until `text` is on the screen. */
  shows(text) {
    return this.page.until(wanted => document.body.innerText.includes(wanted), text);
  }

  /** `name` is `status`, `grants`, `activity` or `library`. */
  async section(name) {
    await this.page.click(`#tab-${name}`);
    await this.#has(`#tab-${name}[aria-selected=true]`);
  }

  async stop() {
    await this.page.click('#stop');
    await this.#has('#resume');
  }

  async resume() {
    await this.page.click('#resume');
    await this.#has('#stop');
  }

  /** Resumes the paused caller whose name contains `name`. */
  async unpause(name = '') {
    await this.#removeRow('.paused', name, row => this.page.click(`${row} button`));
  }

  setEnabled(on) {
    return this.#switch('#enabled', on);
  }

  async block(on = true) {
    await this.section('status');
    await this.#switch('#site .block', on);
  }

  async inPageAgents(on = true) {
    await this.section('status');
    await this.#switch('#site .in-page-agents', on);
  }

  /** `choice` is a label such as "Work on this site, always". Listing tabs takes no `origin`. */
  async addGrant({ client = 'claude-desktop', origin, choice }) {
    await this.submitGrant({ client, origin, choice });
    await this.page.until(() => !document.querySelector('#new-grant'));
  }

  /** Fills in the form and sends it, whatever comes of that. */
  async submitGrant({ client, origin, choice }) {
    await this.section('grants');
    if (!(await this.page.eval(() => Boolean(document.querySelector('#new-grant'))))) await this.page.click('#add-grant');
    await this.fill('#grant-client', client);
    await this.select('#grant-choice', choice);
    if (origin !== undefined) await this.fill('#grant-origin', origin);
    await this.page.click('#new-grant .primary');
  }

  async grants() {
    await this.section('grants');
    return this.#texts('.grant');
  }

  /** Revokes the first grant whose row contains `text`. */
  async revoke(text = '') {
    await this.section('grants');
    await this.#removeRow('.grant', text, async row => {
      await this.page.click(`${row} button`);
      await this.page.click('#confirm');
    });
  }

  /** Revokes every grant. */
  async clear() {
    await this.section('grants');
    await this.page.click('#revoke-all');
    await this.page.click('#confirm');
    await this.page.until(() => !document.querySelector('.grant'));
  }

  /** The drawer's rows, newest first, each as text. With `open`, their details too. */
  async rows({ open = false } = {}) {
    await this.section('activity');
    await this.#has('#trail[aria-busy=false]');
    const closed = '.entry:not([open]) summary';
    while (open && (await this.#texts(closed)).length) await this.page.click(closed);
    if (open) await this.page.until(() => !document.querySelector('.entry:not(:has(.facts))'));
    return this.#texts('.entry');
  }

  async fill(selector, text) {
    await this.page.click(selector);
    await this.page.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', commands: ['selectAll'] });
    await (text ? this.page.send('Input.insertText', { text }) : press(this.page, 'Backspace'));
  }

  /** Picks an option with the arrow keys, since a list that has dropped down is not in the page. */
  async select(selector, label) {
    const steps = await this.page.eval(
      (css, wanted) => {
        const list = document.querySelector(css);
        const index = [...list.options].findIndex(option => option.text.includes(wanted));
        if (index < 0) throw new Error(`No option "${wanted}" among: ${list.innerText}`);
        list.focus();
        return index - list.selectedIndex;
      },
      selector,
      label,
    );
    await press(this.page, ...Array(Math.abs(steps)).fill(steps > 0 ? 'ArrowDown' : 'ArrowUp'));
  }

  close() {
    return this.page.close();
  }

  #has(selector) {
    return this.page.until(css => Boolean(document.querySelector(css)), selector);
  }

  #texts(selector) {
    return this.page.eval(css => [...document.querySelectorAll(css)].map(e => e.innerText.replace(/\s+/g, ' ')), selector);
  }

  /** A switch shows what the worker has stored, so this ends when the change is in force. */
  async #switch(selector, on) {
    await this.#has(selector);
    if ((await this.#texts(`${selector}[aria-checked=${on}]`)).length) return;
    await this.page.click(selector);
    await this.#has(`${selector}[aria-checked=${on}]`);
  }

  async #removeRow(selector, text, remove) {
    const find = (css, wanted) => [...document.querySelectorAll(css)].findIndex(e => e.innerText.includes(wanted)) + 1;
    const position = await this.page.until(find, selector, text);
    const before = (await this.#texts(selector)).length;
    await remove(`:nth-child(${position} of ${selector})`);
    await this.page.until((css, count) => document.querySelectorAll(css).length < count, selector, before);
  }
}
