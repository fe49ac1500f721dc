// Stands for the global `chrome` in the SDK's bundle. The content script's code uses this much of it.
export const chrome = {
  dom: { openOrClosedShadowRoot: (/** @type {Element} */ element) => element.shadowRoot },
};
