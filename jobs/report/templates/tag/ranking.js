// The first screen: aspects ranked by complaints, with praise beside them and the catch-all set apart.
function drawRanking({filter, total, ranked}) {
  if (!total.reviews) return show("ranking", element("p", {}, "No review passes these filters."));
  const barred = data.hasSentiment ? ["complaints", "praise"] : ["mentions"];
  const real = ranked.filter(aspect => !data.aspects[aspect].isCatchAll);
  const fullWidth = Math.max(...real.flatMap(aspect => barred.map(measure => total.interval(measure, aspect)[1])));
  const changes = changesUnder(filter).filter(change => !change.mix);

  const row = aspect => element("tr", {},
    element("th", {scope: "row"},
      element("a", {href: `#aspect-${aspect}`, onclick: scrollToTarget}, aspectName(aspect)),
      changeFlags(changes.filter(change => change.aspect === aspect), filter)),
    barred.map(measure => barCell(total, measure, aspect, fullWidth)),
    data.hasSentiment && element("td", {title: formatReviews(total.count("mentions", aspect))},
      formatShare(total.share("mentions", aspect))),
    data.averaged.map((_, column) => {
      const mean = total.mean(column, aspect), isSmall = total.count("mentions", aspect) < FEW_REVIEWS;
      return element("td", {class: isSmall && "small"}, Number.isNaN(mean) ? "" : mean.toFixed(2));
    }));

  const isSmall = total.reviews < FEW_REVIEWS;
  show("ranking",
    isSmall && note(`With only ${formatReviews(total.reviews)}, these shares are rough.`),
    element("div", {class: "wide"}, element("table", {class: isSmall && "small"},
      element("thead", {}, element("tr", {},
        element("th", {}, "aspect"),
        barred.map(measure => element("th", {class: "measure"}, measure)),
        data.hasSentiment && element("th", {}, "mentions"),
        data.averaged.map(name => element("th", {title: "of the reviews that mention it"}, `mean ${name}`)))),
      element("tbody", {}, real.map(row)),
      element("tbody", {class: "catch-all"}, ranked.slice(real.length).map(row)))));
}

function barCell(total, measure, aspect, fullWidth) {
  const across = share => formatShare(Math.min(1, share / fullWidth));
  const share = total.share(measure, aspect), [low, high] = total.interval(measure, aspect);
  return element("td", {class: `measure ${measure}`}, element("div", {},
    element("b", {}, formatShare(share)),
    element("span", {class: "track", title: `between ${formatShare(low)} and ${formatShare(high)}`},
      element("i", {style: `width: ${across(share)}`}),
      element("u", {style: `left: ${across(low)}; right: calc(100% - ${across(high)})`})),
    element("small", {}, formatCount(total.count(measure, aspect)))));
}

/** Flag that an aspect rose or fell: among the reviews shown, or only in a part of them. */
function changeFlags(changes, filter) {
  return [true, false].map(rose => {
    const found = changes.filter(change => change.rose === rose);
    const isOfAllShown = change => change.dimension === null || filter.has(change.dimension);
    const title = found.map(change => change.scope).join(", ");
    const where = found.some(isOfAllShown) ? "" : title.length <= 30 ? ` for ${title}` : " in places";
    const text = `${rose ? "▲ rose" : "▼ fell"}${where}`;
    return found.length > 0
      && [" ", element("a", {class: "flag", href: "#what-changed", title, onclick: scrollToTarget}, text)];
  });
}

/** Follow a link within the page, and leave the address alone, since it holds the filter. */
function scrollToTarget(event) {
  event.preventDefault();
  document.querySelector(event.currentTarget.getAttribute("href")).scrollIntoView();
}
