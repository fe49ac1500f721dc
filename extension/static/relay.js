// Carries a page's calls of the meta-tools and saved tools to the worker, one port for each call.
// It is loaded only on origins where the user has switched on in-page agents.
(() => {
  const world = /** @type {{sawRelay?: boolean}} */ (globalThis);
  if (world.sawRelay === true) return;
  world.sawRelay = true;

  /** @type {Map<unknown, chrome.runtime.Port>} */
  const ports = new Map();

  /** @param {Event} event */
  const read = event => JSON.parse(/** @type {CustomEvent} */ (event).detail);

  document.addEventListener('saw-bridge:call', event => {
    const { id, name, input } = read(event);
    const port = chrome.runtime.connect({ name: 'page' });
    /** @param {{text: string, isError: boolean}} reply */
    const answer = reply => {
      ports.delete(id);
      port.disconnect();
      document.dispatchEvent(new CustomEvent('saw-bridge:answer', { detail: JSON.stringify({ id, ...reply }) }));
    };
    ports.set(id, port);
    port.onMessage.addListener(answer);
    port.onDisconnect.addListener(() => answer({ text: 'outcome unknown: SAW Bridge restarted.', isError: true }));
    port.postMessage({ name, input });
    event.preventDefault();
  });

  document.addEventListener('saw-bridge:cancel', event => {
    const { id } = read(event);
    ports.get(id)?.disconnect();
    ports.delete(id);
  });
})();
