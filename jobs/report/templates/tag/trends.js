// A chart over time for each aspect, after one of the number of reviews.
const PLOT = {left: 40, top: 8, width: 252, height: 92};
const trendChoices = {measure: MAIN_MEASURE, unit: null};  // with no unit, one is chosen to suit the reviews

function drawTrends(view) {
  if (!PERIODS) return;
  const byPeriod = countsBy(PERIOD, without(view.filter, PERIOD));
  if (!byPeriod) return show("trends", note("This run is too large for trends under two filters at once. Clear one."));
  const unit = trendChoices.unit ?? suitableUnit(byPeriod), {measure} = trendChoices;
  const points = trendPoints(byPeriod, unit, view.filter.get(PERIOD)?.codes ?? []);
  const choose = name => value => {
    trendChoices[name] = value;
    drawTrends(view);
    document.getElementById(`trend-${name}`).focus();
  };
  const options = names => names.map(name => [name, name]);
  const labels = data.dimensions[PERIOD].labels;
  const left = [PERIODS, PERIODS + 1].filter(code => byPeriod.has(code)).map(code =>
    `${formatReviews(byPeriod.get(code).reviews)} ${code === PERIODS ? "from" : "with"} ${labels[code]}`);
  show("trends",
    element("div", {class: "controls"},
      data.hasSentiment
        && chooser("trend-measure", "show", options(["complaints", "praise", "mentions"]), measure, choose("measure")),
      UNITS.length > 1 && chooser("trend-unit", "by", options(UNITS), unit, choose("unit"))),
    note(`The share of each ${unit}'s reviews with ${measure}, on each chart's own scale. The band is the 95% interval, `,
      `and a hollow point has under ${FEW_REVIEWS} reviews. `,
      view.filter.has(PERIOD) && "The chosen dates are shaded. ",
      left.length > 0 && `Not drawn: ${left.join(", and ")}.`),
    element("div", {class: `charts ${measure}`},
      volumeChart(points), view.ranked.map(aspect => shareChart(points, measure, aspect))));
}

/** Choose the shortest unit in which most periods have enough reviews, unless that leaves too few periods. */
function suitableUnit(byPeriod) {
  const usable = UNITS.filter((unit, index) => !index || new Set(data.groupings[unit]).size >= (index > 1 ? 4 : 9));
  const hasEnough = unit => {
    const sizes = trendPoints(byPeriod, unit, []).map(point => point.counts.reviews).filter(Boolean);
    return sizes.filter(size => size >= FEW_REVIEWS).length >= 0.75 * sizes.length;
  };
  return usable.find(hasEnough) ?? usable.at(-1);
}

function trendPoints(byPeriod, unit, chosenCodes) {
  const byLabel = new Map();
  data.groupings[unit].forEach((label, code) => {
    if (!byLabel.has(label)) byLabel.set(label, {label, counts: new Counts(), isChosen: false});
    byLabel.get(label).counts.add(byPeriod.get(code)?.numbers ?? []);
    byLabel.get(label).isChosen ||= chosenCodes.includes(code);
  });
  const width = PLOT.width / byLabel.size;
  return [...byLabel.values()].map((point, index) => ({...point, width, x: PLOT.left + (index + 0.5) * width}));
}

function volumeChart(points) {
  const highest = roundedUp(Math.max(2, ...points.map(point => point.counts.reviews))), last = points.at(-1);
  const bars = points.map(({x, width, label, counts}) => {
    const y = heightOf(counts.reviews, highest);
    return shape("rect", {class: "volume", x: x - 0.4 * width, y, width: 0.8 * width, height: heightOf(0, 1) - y},
      shape("title", {}, `${label}: ${formatReviews(counts.reviews)}`));
  });
  const compact = count => count.toLocaleString("en-US", {notation: "compact"});
  return chart("Reviews", `${last.label}: ${formatCount(last.counts.reviews)}`, points, highest, compact, bars);
}

function shareChart(points, measure, aspect) {
  const drawn = points.filter(point => point.counts.reviews).map(point => {
    const [low, high] = point.counts.interval(measure, aspect), isSmall = point.counts.reviews < FEW_REVIEWS;
    return {...point, low, high, isSmall, share: point.counts.share(measure, aspect)};
  });
  // Where some periods are large, a small one's wild share does not set the scale.
  const hasLarge = drawn.some(point => !point.isSmall);
  const reach = point => point.isSmall ? (hasLarge ? point.low : point.share) : point.high;
  const highest = Math.min(1, roundedUp(Math.max(0.01, ...drawn.map(reach))));
  const y = share => heightOf(share, highest);
  const describe = point => `${point.label}: ${formatShare(point.share)} `
    + `(${formatCount(point.counts.count(measure, aspect))} of ${formatCount(point.counts.reviews)})`;
  const line = drawn.filter(point => !point.isSmall).map(point => `${point.x},${y(point.share)}`);
  const marks = [
    drawn.map(({x, width, low, high, isSmall}) => shape("rect",
      {class: isSmall ? "band small" : "band", x: x - width / 2, y: y(high), width, height: y(low) - y(high)})),
    shape("polyline", {class: "line", points: line.join(" ")}),
    drawn.filter(point => point.share <= highest).map(point =>
      shape("circle", {class: point.isSmall ? "point small" : "point", cx: point.x, cy: y(point.share), r: 2.2},
        shape("title", {}, describe(point)))),
  ];
  const percent = share => `${+(100 * share).toFixed(2)}%`;
  return chart(aspectName(aspect), drawn.length ? describe(drawn.at(-1)) : "", points, highest, percent, marks);
}

function chart(title, latest, points, highest, formatTick, marks) {
  const right = PLOT.left + PLOT.width, bottom = heightOf(0, 1), middle = points[Math.floor(points.length / 2)];
  const dateLabel = (point, x, anchor) =>
    shape("text", {x, y: bottom + 14, "text-anchor": anchor}, point.label.replace("week of ", ""));
  return element("figure", {},
    element("figcaption", {}, element("b", {}, title), element("small", {}, latest)),
    shape("svg", {viewBox: `0 0 ${right + 4} ${bottom + 20}`, role: "img", "aria-label": `${title}. ${latest}`},
      points.filter(point => point.isChosen).map(({x, width}) =>
        shape("rect", {class: "chosen-period", x: x - width / 2, y: PLOT.top, width, height: PLOT.height})),
      [0, highest / 2, highest].map(tick => [
        shape("path", {class: "grid-line", d: `M${PLOT.left} ${heightOf(tick, highest)}H${right}`}),
        shape("text", {x: PLOT.left - 5, y: heightOf(tick, highest) + 4, "text-anchor": "end"}, formatTick(tick)),
      ]),
      marks,
      points.length > 1 ? [dateLabel(points[0], PLOT.left, "start"), dateLabel(points.at(-1), right, "end")] : null,
      (points.length % 2 === 1 || points.length > 8) && dateLabel(middle, middle.x, "middle")));
}

function heightOf(value, highest) {
  return PLOT.top + PLOT.height * (1 - Math.min(1, value / highest));
}

/** Give the next number up that is round, and whose half is round too. */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find(step => step * power >= value - 1e-12);
}
