// A tab whose page counts what has run, and a client that asks to run code in it.
import { dialog } from './dialog.js';

export const PLAIN_PAGE = '<!doctype html><title>Notes</title><input id="note"><script>var ran = 0</script>';

let clients = 0;

/** Each test has its own client, so that its grants and refusals reach no other. */
export async function scene(t, browser, url) {
  const page = await browser.open(url);
  const name = `client-${++clients}`;
  const client = await browser.client(name);
  t.after(() => page.close());
  const run = (code = '++ran') => client.call('saw_execute_code_mode', { code });
  const ask = async (code, place) => ({ result: run(code), asked: await dialog(browser, place) });
  return { page, client, name, run, ask, ran: () => page.eval('ran') };
}
