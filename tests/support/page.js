import { writeFile } from 'node:fs/promises';
import { until } from './wait.js';

/** Runs in a page. Leaves a function there that ends it, and tells whether a click reached `css`. */
function guard(css) {
  const ended = new AbortController();
  let [hasMissed, hasHit] = [false, false];
  const check = event => {
    if (hasHit) return;
    hasMissed ||= !event.composedPath().some(node => node.matches?.(css));
    hasHit = !hasMissed && event.type === 'click';
    if (!hasMissed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) {
    addEventListener(type, check, { capture: true, signal: ended.signal });
  }
  window[Symbol.for('test.guard')] = () => (ended.abort(), hasHit);
}

/** A tab, an out-of-process frame or a worker, as the user or the app sees it. */
export class Page {
  constructor(cdp, targetId, sessionId) {
    Object.assign(this, { cdp, targetId, sessionId });
  }

  static async attach(cdp, targetId) {
    const { sessionId } = await cdp.send('Target.attachToTarget', { targetId, flatten: true });
    return new Page(cdp, targetId, sessionId);
  }

  send(method, params) {
    return this.cdp.send(method, params, this.sessionId);
  }

  on(event, listener) {
    this.cdp.on(event, (params, sessionId) => sessionId === this.sessionId && listener(params));
  }

  /** Runs source text, or a function with JSON arguments, and gives its awaited value. */
  async eval(code, ...args) {
    const expression = typeof code === 'string' ? code : `(${code})(...${JSON.stringify(args)})`;
    const options = { expression, awaitPromise: true, returnByValue: true };
    const { result, exceptionDetails: thrown } = await this.send('Runtime.evaluate', options);
    if (thrown) throw new Error(thrown.exception?.description ?? thrown.text);
    return result.value;
  }

  /** Waits until `code` gives something truthy, also across navigations. */
  until(code, ...args) {
    return until(() => this.eval(code, ...args).catch(() => false), String(code));
  }

  async goto(url) {
    const { errorText } = await this.send('Page.navigate', { url });
    if (errorText) throw new Error(`${url}: ${errorText}`);
    await this.until(() => document.readyState === 'complete' && location.href !== 'about:blank');
  }

  /** A real click at a point of the viewport. */
  async clickAt(x, y) {
    await this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', x, y });
    for (const type of ['mousePressed', 'mouseReleased']) {
      await this.send('Input.dispatchMouseEvent', { type, x, y, button: 'left', clickCount: 1 });
    }
  }

  /** Waits for an element, scrolls to it, and gives its centre. */
  centre(selector) {
    return this.until(css => {
      const element = document.querySelector(css);
      element.scrollIntoView({ block: 'nearest' });
      const box = element.getBoundingClientRect();
      return box.width && [box.x + box.width / 2, box.y + box.height / 2];
    }, selector);
  }

  /**
   * Clicks an element once. A page can move between aim and press, as when the debugger's banner
   * slides in, so a click that comes down elsewhere is kept from the page and aimed again.
   * `top` is the tab that takes the input, if this is a frame that fills it.
   */
  async click(selector, top = this) {
    await until(async () => {
      const point = await this.centre(selector);
      await this.eval(guard, selector);
      await top.clickAt(...point);
      // With no guard to ask, the click has taken the document away.
      return this.eval(() => window[Symbol.for('test.guard')]?.() ?? true).catch(() => true);
    }, `a click to reach ${selector}`);
  }

  async screenshot(path) {
    const { data } = await this.send('Page.captureScreenshot');
    await writeFile(path, data, 'base64');
  }

  close() {
    return this.cdp.send('Target.closeTarget', { targetId: this.targetId });
  }
}
