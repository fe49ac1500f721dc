// The SDK's screens, which are in closed shadow roots, as a user sees and clicks them.
import { until } from './wait.js';

/** Calls a tool as an agent in the page does. */
export function callTool(page, name, input = {}) {
  const call = async (name, input) => {
    const tool = (await document.modelContext.getTools()).find(tool => tool.name === name);
    return document.modelContext.executeTool(tool, input);
  };
  return page.eval(call, name, input);
}

/** Runs `work` on the element that `css` finds in any of the SDK's screens. Undefined if there is none. */
export async function inside(page, css, work) {
  const { result } = await page.send('Runtime.evaluate', { expression: 'document.documentElement' });
  const { node } = await page.send('DOM.describeNode', { objectId: result.objectId, depth: 1, pierce: true });
  for (const holder of node.children.filter(child => child.localName === 'saw-bridge')) {
    const { object } = await page.send('DOM.resolveNode', { backendNodeId: holder.shadowRoots[0].backendNodeId });
    const functionDeclaration = `function () {
      const found = this.querySelector(${JSON.stringify(css)});
      return found ? (${work})(found) : undefined;
    }`;
    const answer = await page.send('Runtime.callFunctionOn', { objectId: object.objectId, functionDeclaration, returnByValue: true });
    if (answer.exceptionDetails) throw new Error(answer.exceptionDetails.exception.description);
    if (answer.result.value !== undefined) return answer.result.value;
  }
}

export const textOf = (page, css) => until(() => inside(page, css, element => element.innerText), css);

export async function click(page, css) {
  const centre = element => {
    const box = element.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  await page.clickAt(...(await until(() => inside(page, css, centre), css)));
}

export const armed = page => until(() => inside(page, '#allow', it => it.ariaDisabled === 'false'), 'the dialog to arm');

/** Answers the next dialog with `button`, after clicking `choice`. Gives the dialog's text. */
export async function answer(page, button = '#allow', choice = undefined) {
  await armed(page);
  const text = await inside(page, '.card', card => ((card.dataset.seen = ''), card.innerText));
  if (choice) await click(page, choice);
  await click(page, button);
  await until(async () => !(await inside(page, '[data-seen]', () => true)), 'the dialog to go');
  return text;
}
