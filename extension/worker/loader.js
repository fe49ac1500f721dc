// Starts the worker. `chrome.scripting` sends a function's source to the page, so the few that run
// there have to be JavaScript.
require('saw:module').start({
  /**
   * Hands a request to the page module, or gives false where that has not been injected.
   * @param {string} request
   */
  ask: request => /** @type {any} */ (globalThis).__sawPage?.ask?.(request) ?? false,

  /**
   * Runs code as the page itself could, under its CSP.
   * @param {string} source
   */
  evaluate: source => {
    try {
      return (0, eval)(source);
    } catch (error) {
      return { name: /** @type {Error} */ (error).name, message: /** @type {Error} */ (error).message };
    }
  },

  /** Run in the isolated world, whose window no script of the page has touched. */
  globals: () => Object.getOwnPropertyNames(globalThis),

  /** Lists the page's tools without injecting a module or starting the polyfill. */
  survey: async () => {
    const page = /** @type {any} */ (document);
    if (page[Symbol.for('saw.polyfill')]?.started === false) return [];
    /** @type {{name: string, description: string}[]} */
    const tools = (await page.modelContext?.getTools()) ?? [];
    return tools.slice(0, 200).map(tool => [tool.name, tool.description.slice(0, 300).toWellFormed()]);
  },
});
