// The floor of each task: bare CDP that knows every selector, sends DOM events and reads only the end.
import { firstTab } from './common.js';

/** In the page: for each step, waits for its element, and types the text or else clicks. */
async function perform(steps) {
  const appears = css =>
    new Promise(resolve => {
      const look = () => document.querySelector(css) && (observer.disconnect(), resolve(document.querySelector(css)));
      const observer = new MutationObserver(look);
      observer.observe(document, { childList: true, subtree: true, attributes: true });
      look();
    });
  let element;
  for (const [css, text] of steps) {
    element = await appears(css);
    if (text === undefined) {
      element.click();
      continue;
    }
    element.select();
    document.execCommand('insertText', false, text);
    // Swagger UI takes a value when its field loses the focus, as on a real click.
    element.blur();
    await new Promise(resolve => setTimeout(resolve));
  }
  return element.innerText;
}

export async function bare(stage) {
  const page = await firstTab(await stage.browser({ extension: false }));
  await page.send('Page.enable');
  await page.send('Emulation.setFocusEmulationEnabled', { enabled: true });
  let onLoad;
  page.on('Page.loadEventFired', () => onLoad?.());
  const loading = cause => Promise.all([new Promise(resolve => (onLoad = resolve)), cause]);
  const open = url => loading(page.send('Page.navigate', { url }));
  const submit = (...steps) => loading(page.eval(perform, steps));

  async function django(app, user) {
    await open(app.url);
    await submit(['#id_username', app.username], ['#id_password', app.password], ['[type=submit]']);
    await submit(['.model-user .addlink']);
    await submit(['#id_username', user.username], ['#id_password1', user.password], ['#id_password2', user.password], ['[name=_save]']);
    await submit(['.model-user th a[href$="user/"]']);
    await submit(['#searchbar', user.username], ['#changelist-search [type=submit]']);
    return page.eval("document.querySelector('#changelist-search').innerText");
  }

  async function swagger(app, id) {
    await open(app.url);
    const operation = '.opblock-get:has([data-path="/api/books/{id}"]) .opblock-summary-control';
    const steps = [[operation], ['.try-out__btn'], ['[placeholder=id]:enabled', String(id)], ['.execute']];
    return page.eval(perform, [...steps, ['.live-responses-table .highlight-code']]);
  }
  return { page, django, swagger };
}
