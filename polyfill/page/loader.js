// Starts the module once for each document. `__sawPage` stays unset where the page's CSP refuses
// WebAssembly.
import { callBridge } from '../context/bridge.js';

/**
 * The name of the script that called `callee`, directly or through built-ins.
 * @param {Function} callee
 * @returns {unknown}
 */
function callerOf(callee) {
  const V8 = /** @type {any} */ (Error);
  const { prepareStackTrace, stackTraceLimit } = V8;
  /** @type {(error: unknown, sites: {getScriptNameOrSourceURL(): string, getLineNumber(): number}[]) => unknown} */
  V8.prepareStackTrace = (_, sites) => sites.find(site => site.getLineNumber())?.getScriptNameOrSourceURL();
  V8.stackTraceLimit = 4;
  const holder = { stack: undefined };
  V8.captureStackTrace(holder, callee);
  const name = holder.stack;
  Object.assign(V8, { prepareStackTrace, stackTraceLimit });
  return name;
}

/**
 * An accessor that first shows `check` who is calling.
 * @param {Function} accessor
 * @param {(caller: unknown) => void} check
 */
function watched(accessor, check) {
  /**
   * @this {unknown}
   * @param {unknown[]} args
   */
  return function guard(...args) {
    check(callerOf(guard));
    return accessor.apply(this, args);
  };
}

/**
 * The answer, or soon nothing if the page has yet to load.
 * @param {Promise<string>} answer
 */
const unlessLoading = answer =>
  document.readyState === 'complete' ? answer : Promise.race([answer, new Promise(resolve => setTimeout(resolve, 100))]);

if (!Object.hasOwn(window, '__sawPage')) {
  try {
    const { start, ask, begin, returned, threw, reach, open, at } = require('saw:module');
    /**
     * What an agent's code knows as `saw`.
     * @param {object} access
     * @param {(object: object, key: string) => unknown} read
     */
    const helper = (access, read) => ({
      at: async (/** @type {unknown} */ path) => at(String(path), access, read, false),
      callable: async (/** @type {unknown} */ path) => at(String(path), access, read, true),
    });
    const module = Object.freeze({ ask, begin, returned, threw, reach, open, helper });
    start({ callBridge, watched, unlessLoading });
    Object.defineProperty(window, '__sawPage', { value: module });
  } catch (error) {
    if (!(error instanceof WebAssembly.CompileError)) throw error;
  }
}
