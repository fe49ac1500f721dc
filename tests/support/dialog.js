// Answers the approval dialog as a user does: with the mouse, once it is armed.
import { Page } from './page.js';
import { until } from './wait.js';

/** The targets of dialogs that were answered and may not have gone yet. */
const answered = new Set();

async function openTargets(browser) {
  const isDialog = ({ url }) => /^chrome-extension:\/\/[^/]+\/dialog\.html/.test(url);
  return (await browser.targets()).filter(isDialog);
}

/** How many dialogs are open, in frames and in windows. */
export async function dialogs(browser) {
  return (await openTargets(browser)).length;
}

/** Waits for the next unanswered dialog to show its question; with `place`, for one in that place. */
export function dialog(browser, place = undefined) {
  const attached = new Map();
  return until(async () => {
    for (const { targetId, type, parentFrameId } of await openTargets(browser)) {
      const found = type === 'iframe' ? 'frame' : 'window';
      if (answered.has(targetId) || (place && found !== place)) continue;
      try {
        if (!attached.has(targetId)) attached.set(targetId, await Page.attach(browser.cdp, targetId));
        const page = attached.get(targetId);
        if (!(await page.eval(() => Boolean(document.querySelector('#allow'))))) continue;
        const top = found === 'frame' ? await Page.attach(browser.cdp, parentFrameId) : page;
        return new Dialog(browser, found, page, top);
      } catch {
        // It went away while we looked, as a frame does when its question moves to a window.
      }
    }
  }, `a dialog${place ? ` in a ${place}` : ''}`);
}

/** Allows the next dialog, with the choice whose label contains `label`. Gives the dialog's text. */
export async function answer(browser, label = undefined) {
  const asked = await dialog(browser);
  const text = await asked.text();
  if (label) await asked.choose(label);
  await asked.allow();
  return text;
}

class Dialog {
  /** `page` is the dialog's document, and `top` is the tab or window that receives the input. */
  constructor(browser, place, page, top) {
    Object.assign(this, { browser, place, page, top });
  }

  text() {
    return this.page.eval(() => document.body.innerText);
  }

  isArmed() {
    return this.page.eval(() => document.querySelector('#allow')?.ariaDisabled === 'false');
  }

  async armed() {
    if (this.place === 'window') await this.page.send('Page.bringToFront');
    await until(() => this.isArmed(), 'the dialog to arm');
  }

  /** Where an element is in the tab's viewport, which the frame fills. */
  centre(selector) {
    return this.page.centre(selector);
  }

  /** Clicks at once, armed or not. */
  async click(selector) {
    await this.top.clickAt(...(await this.centre(selector)));
  }

  /** Picks a choice, or ticks the checkbox, by a part of its label. */
  async choose(label) {
    const labels = await this.page.eval(() => [...document.querySelectorAll('label > span')].map(l => l.textContent));
    const index = labels.findIndex(text => text.includes(label));
    if (index < 0) throw new Error(`No choice "${label}" among: ${labels.join('; ')}`);
    const control = `label:nth-of-type(${index + 1}) input`;
    await this.armed();
    await this.page.click(control, this.top);
    await this.page.until(css => document.querySelector(css).checked, control);
  }

  allow() {
    return this.#press('#allow');
  }

  deny() {
    return this.#press('#deny');
  }

  async #press(button) {
    // Chrome routes a click to a new frame only once that has been drawn, so Deny waits too.
    await this.armed();
    answered.add(this.page.targetId);
    const point = await this.centre(button);
    // A document that goes away on a click may never acknowledge it.
    this.top.clickAt(...point).catch(() => {});
    await this.gone();
  }

  gone() {
    const isOpen = async () => (await openTargets(this.browser)).some(t => t.targetId === this.page.targetId);
    return until(async () => !(await isOpen()), 'the dialog to go');
  }
}
