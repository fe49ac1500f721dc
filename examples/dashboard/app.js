// An ordinary small app. Every product and figure here is made up.

/** @typedef {{name: string, category: string, reviews: number, score: number}} Product */

const dashboard = {
  /** @type {Product[]} */
  products: [
    { name: 'Kettle', category: 'Kitchen', reviews: 1240, score: 9.1 },
    { name: 'Desk lamp', category: 'Office', reviews: 860, score: 8.7 },
    { name: 'Tent', category: 'Outdoors', reviews: 310, score: 8.2 },
    { name: 'Blender', category: 'Kitchen', reviews: 720, score: 7.9 },
    { name: 'Keyboard', category: 'Office', reviews: 1530, score: 7.6 },
    { name: 'Backpack', category: 'Outdoors', reviews: 480, score: 7.5 },
    { name: 'Toaster', category: 'Kitchen', reviews: 390, score: 7.5 },
    { name: 'Chair', category: 'Office', reviews: 640, score: 7.4 },
    { name: 'Lantern', category: 'Outdoors', reviews: 150, score: 6.8 },
    { name: 'Stapler', category: 'Office', reviews: 95, score: 6.1 },
    { name: 'Juicer', category: 'Kitchen', reviews: 210, score: 5.4 },
    { name: 'Hammock', category: 'Outdoors', reviews: 60, score: 4.2 },
  ],

  /** @param {number} threshold */
  filterByScore(threshold) {
    return this.show(`Score above ${threshold}`, product => product.score > threshold);
  },

  /** @param {number} minimum */
  filterByReviews(minimum) {
    return this.show(`${minimum} reviews or more`, product => product.reviews >= minimum);
  },

  /** @param {string} category */
  filterByCategory(category) {
    return this.show(category, product => product.category === category);
  },

  reset() {
    return this.show('All products', () => true);
  },

  /**
   * Redraws everything, and gives the number of rows that show.
   * @param {string} label
   * @param {(product: Product) => boolean} keep
   */
  show(label, keep) {
    const shown = this.products.filter(keep);
    const total = (/** @type {'score' | 'reviews'} */ key) => shown.reduce((sum, p) => sum + p[key], 0);
    select('tbody').replaceChildren(...shown.map(tableRow));
    select('#chart').replaceChildren(...shown.map(chartColumn));
    select('#status').textContent = `${label}: ${shown.length} of ${this.products.length}`;
    select('#products').textContent = String(shown.length);
    select('#average').textContent = shown.length ? (total('score') / shown.length).toFixed(2) : '–';
    select('#reviews').textContent = total('reviews').toLocaleString('en');
    for (const chip of document.querySelectorAll('[data-filter]')) {
      chip.ariaPressed = String(chip.textContent === label);
    }
    return shown.length;
  },
};

/** @param {string} selector */
function select(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @param {Product} product */
function tableRow({ name, category, reviews, score }) {
  const cells = [name, category, reviews.toLocaleString('en'), score.toFixed(1)];
  return element('tr', '', ...cells.map(text => element('td', '', text)));
}

/** @param {Product} product */
function chartColumn({ name, category, score }) {
  const bar = element('div', `bar ${category.toLowerCase()}`);
  bar.style.height = `${score * 8}%`;
  return element('div', 'column', element('b', '', score.toFixed(1)), bar, element('span', '', name));
}

select('[data-filter=all]').addEventListener('click', () => dashboard.reset());
select('[data-filter=top]').addEventListener('click', () => dashboard.filterByScore(7.5));
select('[data-filter=popular]').addEventListener('click', () => dashboard.filterByReviews(500));
select('[data-filter=kitchen]').addEventListener('click', () => dashboard.filterByCategory('Kitchen'));
dashboard.reset();

/** @type {{modelContext?: {registerTool(tool: object): unknown}}} */ (document).modelContext?.registerTool({
  name: 'reset_filters',
  description: 'Clears the filter, so that the table and the chart show every product.',
  inputSchema: { type: 'object', properties: {} },
  execute: async () => `Showing all ${dashboard.reset()} products.`,
});
