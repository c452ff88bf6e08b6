// A table for each kept column: each aspect's share among the reviews with each value.
const VALUES_SHOWN = 12;
const ASPECTS_IN_A_TABLE = 10;  // as many as fit across A4
const STANDARD_ERRORS_TO_SHADE = 3;  // a table has many cells, so at two some would be shaded by chance

function drawBreakdowns({filter, ranked}) {
  const real = ranked.filter(aspect => !data.aspects[aspect].isCatchAll);
  show("breakdowns", data.dimensions.map((_, dimension) => dimension !== PERIOD && breakdown(dimension, filter, real)));
}

function breakdown(dimension, filter, aspects) {
  if (filter.has(dimension)) return null;
  const {name, labels, isVerdict, isDates} = data.dimensions[dimension], sums = countsBy(dimension, filter);
  const heading = element("h2", {}, `By ${name}`);
  if (!sums) return [heading, note(`This run is too large to count ${name} under this filter.`)];
  if (sums.size < 2) return null;
  const total = totalOf(filter), isOthers = code => code === labels.length - 1;
  const largestFirst = [...sums.keys()].sort((one, other) =>
    isOthers(one) - isOthers(other) || sums.get(other).reviews - sums.get(one).reviews);
  const size = Math.ceil(aspects.length / Math.ceil(aspects.length / ASPECTS_IN_A_TABLE));
  const groups = aspects.flatMap((_, start) => start % size ? [] : [aspects.slice(start, start + size)]);

  const row = (code, group) => element("tr", {},
    element("th", {scope: "row"},
      element("button", {class: "link", onclick: () => filterByValue(dimension, code)}, labels[code])),
    element("td", {class: sums.get(code).reviews < FEW_REVIEWS && "small"}, formatCount(sums.get(code).reviews)),
    group.map(aspect => shareCell(sums.get(code), total, aspect)));
  const table = (codes, group) => element("div", {class: `wide ${MAIN_MEASURE}`}, element("table", {},
    element("thead", {}, element("tr", {},
      [name, "reviews", ...group.map(aspectName)].map(title => element("th", {}, title)))),
    element("tbody", {}, codes.map(code => row(code, group)))));
  const draw = codes => [
    note(`The share of reviews with ${MAIN_MEASURE}`,
      codes.length < sums.size ? `, for the ${codes.length} commonest values. ` : ". ",
      "A cell is coloured if it is clearly above the whole, and grey if clearly below. ",
      `Italics mean under ${FEW_REVIEWS} reviews.`),
    groups.map(group => table(isVerdict || isDates ? inOrder(dimension, codes) : codes, group)),
  ];
  return [heading, firstOf(largestFirst, VALUES_SHOWN, draw, `Show all ${formatCount(sums.size)} rows`)];
}

function shareCell(counts, total, aspect) {
  const share = counts.share(MAIN_MEASURE, aspect), usual = total.share(MAIN_MEASURE, aspect);
  const [low, high] = counts.interval(MAIN_MEASURE, aspect, STANDARD_ERRORS_TO_SHADE);
  const hits = counts.count(MAIN_MEASURE, aspect);
  const look = counts.reviews < FEW_REVIEWS ? "small"
    : low > usual && share > 1.2 * usual && hits >= 5 ? "above"
    : high < usual && share < usual / 1.2 ? "below" : false;
  return element("td", {class: look, title: `${formatCount(hits)} of ${formatReviews(counts.reviews)}`},
    formatShare(share, share > 0 && share < 0.01 ? 1 : 0));
}

/** Sort a dimension's codes by their labels, with numbers as numbers and "(all others)" last. */
function inOrder(dimension, codes) {
  const {labels} = data.dimensions[dimension], isOthers = code => code === labels.length - 1;
  return [...codes].sort((one, other) => isOthers(one) - isOthers(other)
    || labels[one] - labels[other] || labels[one].localeCompare(labels[other], "en", {numeric: true}));
}
