// What the Rust module needs of the page, declared in src/host.rs.

/** @type {{evaluates: boolean, pristine: string[]} | undefined} */
let probed;

/**
 * Asks a blank frame, which inherits the page's CSP. Once removed it has no page to report to, so
 * finding out that `eval` is forbidden does not look like an attack in the site's reports.
 */
export function probe() {
  if (probed) return probed;
  const frame = document.documentElement.appendChild(document.createElement('iframe'));
  const blank = /** @type {any} */ (frame.contentWindow);
  const [evaluate, pristine] = [blank.eval, Object.getOwnPropertyNames(blank)];
  frame.remove();
  probed = { evaluates: false, pristine: [...pristine, 'SawSdk', 'ModelContext', 'ToolActivatedEvent', 'ToolCancelEvent'] };
  try {
    probed.evaluates = evaluate('true');
  } catch {
    // The CSP, or Trusted Types.
  }
  return probed;
}

/** @param {HTMLScriptElement | null} own */
export const host = own => ({
  evaluates: () => probe().evaluates,
  pristine: () => probe().pristine,
  // Indirect, so that the code sees nothing of this file.
  evaluate: (/** @type {string} */ source) => (0, eval)(source),

  /** The text of the page's classic scripts, as far as it is inline or of this origin. */
  sources() {
    const isClassic = (/** @type {HTMLScriptElement} */ { type }) => !type || type.endsWith('/javascript');
    /** @param {HTMLScriptElement} script */
    const read = async ({ src, text }) => {
      if (!src.startsWith(`${location.origin}/`)) return text;
      return (await fetch(src, { cache: 'force-cache', signal: AbortSignal.timeout(3000) })).text();
    };
    const scripts = [...document.scripts].filter(script => script !== own && isClassic(script));
    return Promise.all(scripts.map(script => read(script).catch(() => '')));
  },

  /** @type {(root: ShadowRoot, css: string) => void} */
  style(root, css) {
    // Unlike a `style` element, a constructed sheet needs no leave from the CSP.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
  },

  /** @type {(name: string, text: string) => void} */
  save(name, text) {
    const href = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement('a'), { href, download: name }).click();
    URL.revokeObjectURL(href);
  },
});
