// The page's data, and sums over its cross tables. A filter maps a dimension to a choice: {label, codes}.
const data = JSON.parse(document.getElementById("data").textContent);
const PERIOD = 0;
const FEW_REVIEWS = 30;  // a share of fewer is shown as uncertain
const MAIN_MEASURE = data.hasSentiment ? "complaints" : "mentions";
const UNITS = Object.keys(data.groupings);  // the periods' own, and then longer ones
const PERIODS = UNITS.length ? data.groupings[UNITS[0]].length : 0;

/** The sum of some cells. Its numbers are laid out as `Counts` is in cross_tables.py. */
class Counts {
  numbers = new Float64Array(data.tables[0].numbers[0].length);

  add(numbers) {
    numbers.forEach((number, index) => this.numbers[index] += number);
    return this;
  }
  get reviews() { return this.numbers[0]; }
  get complaining() { return this.numbers[1]; }
  count(measure, aspect) { return this.#number(["mentions", "complaints", "praise"].indexOf(measure), aspect); }
  share(measure, aspect) { return this.count(measure, aspect) / this.reviews || 0; }
  mean(column, aspect) { return this.#number(4 + 2 * column, aspect) / this.#number(3 + 2 * column, aspect); }

  /** Wilson's interval for a share, `z` standard errors wide on each side. */
  interval(measure, aspect, z = 1.96) {
    const share = this.share(measure, aspect), prior = z * z / this.reviews;
    const middle = share + prior / 2, half = Math.sqrt(prior * (share * (1 - share) + prior / 4));
    return [Math.max(0, (middle - half) / (1 + prior)), (middle + half) / (1 + prior)];
  }
  #number(block, aspect) { return this.numbers[2 + block * data.aspects.length + aspect]; }
}

/** Find a cross table that has all these dimensions. A large run has none for some combinations. */
function tableWith(dimensions) {
  return data.tables.find(table => dimensions.every(dimension => table.dimensions.includes(dimension)));
}

/** Add up the cells that pass a filter, for each code of one dimension. Gives null if no table can. */
function countsBy(dimension, filter) {
  const table = tableWith([dimension, ...filter.keys()]);
  if (!table) return null;
  const sums = new Map(), place = table.dimensions.indexOf(dimension);
  const conditions = [...filter].map(([filtered, choice]) => [table.dimensions.indexOf(filtered), choice.codes]);
  table.codes.forEach((codes, cell) => {
    if (!conditions.every(([at, wanted]) => wanted.includes(codes[at]))) return;
    sums.set(codes[place], (sums.get(codes[place]) ?? new Counts()).add(table.numbers[cell]));
  });
  return sums;
}

function totalOf(filter) {
  const sums = countsBy([...filter.keys()][0] ?? PERIOD, filter);
  return [...sums.values()].reduce((total, counts) => total.add(counts.numbers), new Counts());
}

function without(filter, dimension) {
  return new Map([...filter].filter(([filtered]) => filtered !== dimension));
}

/** List the aspects' indexes by their complaints and then their mentions, with the catch-all last. */
function rankedAspects(total) {
  return [...data.aspects.keys()].sort((one, other) =>
    data.aspects[one].isCatchAll - data.aspects[other].isCatchAll
    || total.count("complaints", other) - total.count("complaints", one)
    || total.count("mentions", other) - total.count("mentions", one));
}
