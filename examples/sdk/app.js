// An ordinary form, and a few lines of an agent that lives in the page. Neither needs `eval`.

const byId = (/** @type {string} */ id) => /** @type {HTMLFormElement} */ (document.getElementById(id));

byId('book').addEventListener('submit', event => {
  event.preventDefault();
  const data = new FormData(byId('book'));
  const textContent = `${data.get('title')} (${data.get('shelf')}${data.has('lent') ? ', lent' : ''})`;
  byId('books').append(Object.assign(document.createElement('li'), { textContent }));
  byId('book').reset();
});
byId('clear').addEventListener('click', () => byId('books').replaceChildren());

/**
 * @param {string} name
 * @param {object} input
 */
async function callTool(name, input) {
  const tool = (await document.modelContext?.getTools())?.find(tool => tool.name === name);
  const answer = tool ? await document.modelContext?.executeTool(tool, input) : 'There is no such tool.';
  byId('answers').append(`${name}: ${answer}\n`);
}

byId('teach').addEventListener('click', async () => {
  await callTool('saw_suggest_and_register_tool', { name: 'add_book', form: '#book' });
  await callTool('add_book', { title: 'A sample book', shelf: 'Finished', lent: true });
});
