const OFF = 'refused: In-page agents are off for this site. Only the user can change that, in the SAW Bridge popup.';

/** @type {typeof callBridge | undefined} */
let local;

/**
 * Has this script's calls answered by the SDK's own gate, with no event that others could hear.
 * @param {typeof callBridge} answer
 */
export function answerLocally(answer) {
  local = answer;
}

/**
 * Passes an in-page agent's call to the extension's relay, which listens in the isolated world
 * where the user allows such calls. Resolves with the answer's text also when that is an error,
 * because WebMCP drops the message of a rejection.
 *
 * @param {string} name
 * @param {unknown} input
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>}
 */
export function callBridge(name, input, signal) {
  if (local) return local(name, input, signal);
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    // Several scripts carry a copy of this module, so a counter would repeat.
    const id = crypto.getRandomValues(new Uint32Array(3)).join('-');
    const ended = new AbortController();
    const whilePending = { signal: ended.signal };
    /** @type {(type: string, detail: object) => boolean} */
    const send = (type, detail) =>
      document.dispatchEvent(new CustomEvent(type, { cancelable: true, detail: JSON.stringify(detail) }));

    /** @param {Event} event */
    const onAnswer = event => {
      const answer = JSON.parse(/** @type {CustomEvent} */ (event).detail);
      if (answer?.id !== id) return;
      ended.abort();
      resolve(answer.text);
    };
    const onAbort = () => {
      ended.abort();
      send('saw-bridge:cancel', { id });
      reject(signal?.reason);
    };
    document.addEventListener('saw-bridge:answer', onAnswer, whilePending);
    signal?.addEventListener('abort', onAbort, whilePending);
    if (send('saw-bridge:call', { id, name, input })) {
      ended.abort();
      resolve(OFF);
    }
  });
}
