// What rose or fell beyond chance. The tests were made when the page was written, in changes.py.
const CHANGES_SHOWN = 8;

/** With no column filtered, every change that is news. Otherwise the changes of the chosen values. */
function changesUnder(filter) {
  const ofColumns = without(filter, PERIOD);
  return data.changes.filter(change =>
    ofColumns.size ? ofColumns.get(change.dimension)?.codes.includes(change.code) : !change.isByVerdict);
}

function drawChanges({filter}) {
  const ofColumns = [...without(filter, PERIOD)], changes = changesUnder(filter);
  const real = changes.filter(change => !change.mix), mixes = changes.filter(change => change.mix);
  const isTested = ofColumns.length
    ? ofColumns.some(([dimension, choice]) => data.dimensions[dimension].tested.includes(choice.codes[0]))
    : data.isTested;
  const cards = some => firstOf(some, CHANGES_SHOWN, shown => shown.map(change => changeCard(change, filter)),
    `Show all ${some.length}`);
  const isPooled = ofColumns.some(([dimension, choice]) =>
    data.dimensions[dimension].isDates || choice.codes[0] === data.dimensions[dimension].labels.length - 1);
  const nothing = isTested ? "Nothing rose or fell beyond chance."
    : isPooled ? "Changes are not looked for under this filter." : "There are too few recent reviews to tell.";
  show("changes",
    real.length > 0 && cards(real),
    !real.length && !data.unlistedChanges
      && element("p", {}, mixes.length ? "Nothing rose or fell, like for like." : nothing),
    data.unlistedChanges > 0 && element("p", {},
      `This page has room for the ${data.changes.length} clearest changes, `,
      `and leaves out ${formatCount(data.unlistedChanges)}.`),
    mixes.length > 0 && [element("h3", {}, "Changes of mix, not of opinion"), cards(mixes)]);
}

function changeCard(change, filter) {
  const isOfChange = quote => quote.aspect === change.aspect && quote.measure === MAIN_MEASURE
    && quote.codes[PERIOD] >= change.since && quote.codes[PERIOD] < PERIODS
    && (change.dimension === null || quote.codes[change.dimension] === change.code);
  const examples = change.rose && !change.mix ? distinctQuotes(quotesUnder(filter).filter(isOfChange)).slice(0, 2) : [];
  const colour = !data.hasSentiment ? "mentions" : change.rose ? "complaints" : "praise";
  return element("div", {class: `change ${change.mix ? "mix" : colour}`},
    element("p", {},
      element("b", {}, `${change.rose ? "▲" : "▼"} ${change.headline}`), ` ${change.figures}. `, change.mix),
    examples.map(quoteElement),
    change.code !== null && !filter.has(change.dimension)
      && element("button", {class: "link", onclick: () => filterByValue(change.dimension, change.code)},
        `Show only ${change.scope}`));
}
