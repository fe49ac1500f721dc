const CODES = { Tab: 9, Enter: 13, Escape: 27, ' ': 32, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40, Backspace: 8 };
const SHIFT = 8;

/** Real key presses, such as `'Tab'`, `'Shift+Tab'` or `'a'`, sent to whatever has the focus. */
export async function press(page, ...keys) {
  for (const name of keys) {
    const key = name.replace('Shift+', '');
    const text = key === 'Enter' ? '\r' : key.length === 1 ? key : undefined;
    const event = { key, modifiers: key === name ? 0 : SHIFT, windowsVirtualKeyCode: CODES[key] };
    await page.send('Input.dispatchKeyEvent', { ...event, type: text ? 'keyDown' : 'rawKeyDown', text });
    await page.send('Input.dispatchKeyEvent', { ...event, type: 'keyUp' });
  }
}
