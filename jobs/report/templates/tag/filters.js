// The filters, which redraw everything. They are kept in the address, so that a reload or a bookmark keeps them.
const choicesOf = data.dimensions.map((_, dimension) => dimension === PERIOD ? periodChoices() : valueChoices(dimension));
let currentFilter = new Map();

function valueChoices(dimension) {
  const sums = countsBy(dimension, new Map());
  return inOrder(dimension, sums.keys()).map(code =>
    ({label: data.dimensions[dimension].labels[code], codes: [code], reviews: sums.get(code).reviews}));
}

/** Offer the latest few periods, and then each year, quarter and month, or whichever units there are. */
function periodChoices() {
  if (!PERIODS) return [];
  const sums = countsBy(PERIOD, new Map()), codes = [...Array(PERIODS).keys()];
  const latest = [3, 6, 12].filter(count => count < PERIODS)
    .map(count => ({label: `latest ${count} ${UNITS[0]}s`, codes: codes.slice(-count)}));
  const named = [...UNITS].reverse().flatMap(unit => {
    const labels = data.groupings[unit], isCutOff = unit !== UNITS[0] && sums.has(PERIODS);
    return [...new Set(labels)].slice(isCutOff ? 1 : 0).reverse()
      .map(label => ({label, codes: codes.filter(code => labels[code] === label)}));
  });
  const others = [PERIODS, PERIODS + 1].map(code => ({label: data.dimensions[PERIOD].labels[code], codes: [code]}));
  const reviewsIn = choice => choice.codes.reduce((sum, code) => sum + (sums.get(code)?.reviews ?? 0), 0);
  return [...latest, ...named, ...others].map(choice => ({...choice, reviews: reviewsIn(choice)}))
    .filter(choice => choice.reviews);
}

/** Set or clear one filter. Earlier ones that no cross table can combine with it are dropped, and named. */
function setFilter(dimension, choice) {
  const filter = new Map(choice ? [[dimension, choice]] : []), dropped = [];
  for (const [other, otherChoice] of without(currentFilter, dimension)) {
    if (tableWith([other, ...filter.keys()])) filter.set(other, otherChoice);
    else dropped.push(data.dimensions[other].name);
  }
  applyFilter(filter, dropped);
}

function filterByValue(dimension, code) {
  setFilter(dimension, choicesOf[dimension].find(choice => choice.codes[0] === code));
  scrollTo(0, 0);
}

function applyFilter(filter, dropped = []) {
  const named = [...filter].map(([dimension, choice]) => [data.dimensions[dimension].name, choice.label]);
  if (filter.size || currentFilter.size) history.replaceState(null, "", `#${new URLSearchParams(named)}`);
  currentFilter = filter;
  const total = totalOf(filter), view = {filter, total, ranked: rankedAspects(total)};
  show("scope",
    element("b", {}, formatReviews(total.reviews)),
    named.length > 0 && ` with ${named.map(pair => pair.join(" ")).join(" and ")}`,
    data.hasSentiment && total.reviews > 0 && `, of which ${formatShare(total.complaining / total.reviews, 0)} complain`,
    ". ",
    dropped.length > 0 && `The filter on ${dropped.join(" and ")} was cleared: this run is too large to combine them.`);
  for (const list of document.querySelectorAll("#filters select")) {
    const dimension = Number(list.id.replace("filter-", ""));
    list.selectedIndex = 1 + choicesOf[dimension].indexOf(filter.get(dimension));
    list.classList.toggle("chosen", filter.has(dimension));
  }
  document.getElementById("clear").hidden = !filter.size;
  for (const draw of [drawRanking, drawTrends, drawChanges, drawBreakdowns, drawQuotes]) draw(view);
}

function filterFromAddress() {
  const named = new URLSearchParams(location.hash.slice(1)), filter = new Map();
  data.dimensions.forEach(({name}, dimension) => {
    const choice = choicesOf[dimension].find(choice => choice.label === named.get(name));
    if (choice && tableWith([dimension, ...filter.keys()])) filter.set(dimension, choice);
  });
  applyFilter(filter);
}

show("filters",
  choicesOf.map((choices, dimension) => choices.length > 1 && chooser(
    `filter-${dimension}`,
    data.dimensions[dimension].name,
    [["", "all"], ...choices.map(choice => [choice.label, `${choice.label} (${formatCount(choice.reviews)})`])],
    "",
    label => setFilter(dimension, choices.find(choice => choice.label === label)))),
  element("button", {id: "clear", onclick: () => applyFilter(new Map())}, "Clear filters"));
addEventListener("hashchange", filterFromAddress);
filterFromAddress();
