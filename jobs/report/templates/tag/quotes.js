// The reviewers' own sentences, for each aspect. They arrive best first, as `Quote` is in quotes.py.
const QUOTES_SHOWN = 3, MOST_QUOTES = 30;
const MEASURE_OF_SENTIMENT = {negative: "complaints", mixed: "complaints", positive: "praise", neutral: "neutral"};
const quotes = data.quotes.map(([aspect, sentiment, score, text, id, day, cells, codes]) =>
  ({aspect, score, text, id, day, cells, codes, measure: MEASURE_OF_SENTIMENT[sentiment] ?? "mentions"}));

function quotesUnder(filter) {
  const conditions = [...filter];
  return quotes.filter(quote => conditions.every(([dimension, choice]) => choice.codes.includes(quote.codes[dimension])));
}

function distinctQuotes(some) {
  const seen = new Set();
  return some.filter(quote => !seen.has(quote.text) && seen.add(quote.text));
}

function quoteElement(quote) {
  const needsName = cell => !/\p{L}/u.test(cell) || /^(yes|no|true|false|y|n)$/i.test(cell);
  const cells = quote.cells.map((cell, index) => cell && needsName(cell) ? `${data.quotedColumns[index]} ${cell}` : cell);
  return element("blockquote", {}, element("q", {dir: "auto"}, quote.text),
    element("small", {}, [quote.id, quote.day, ...cells].filter(Boolean).join(" · ")));
}

function drawQuotes({filter, total, ranked}) {
  const passing = quotesUnder(filter);
  show("quotes", ranked.map(aspect => aspectCard(aspect, total, passing.filter(quote => quote.aspect === aspect))));
}

function aspectCard(aspect, total, ofAspect) {
  const column = measure => {
    const count = total.count(measure, aspect);
    const found = distinctQuotes(ofAspect.filter(quote => quote.measure === measure)).slice(0, MOST_QUOTES);
    return element("div", {class: measure},
      element("h4", {}, `${measure}: ${formatCount(count)}`),
      firstOf(found, QUOTES_SHOWN, shown => shown.map(quoteElement), "More"),
      count > 0 && !found.length && note("None of these is among the page's quotes. The workbook from ",
        element("code", {}, "sortal export"), " has every review."));
  };
  const {words} = data.aspects[aspect];
  const leastSure = distinctQuotes([...ofAspect].sort((one, other) => one.score - other.score)).slice(0, QUOTES_SHOWN);
  return element("div", {class: "card", id: `aspect-${aspect}`},
    element("h3", {}, aspectName(aspect)),
    element("div", {class: "pair"}, (data.hasSentiment ? ["complaints", "praise"] : ["mentions"]).map(column)),
    leastSure.length > 0 && element("details", {},
      element("summary", {class: "soft note"}, "Check the tagger: its words, and the least sure quotes"),
      words.length > 0 && note(`Words: ${words.join(", ")}`),
      leastSure.map(quote => quoteElement({...quote, id: `score ${quote.score.toFixed(2)} · ${quote.id}`}))));
}
