// Making elements. Text is only ever appended as text, so nothing that a reviewer wrote becomes markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = children => children.flat(Infinity).filter(child => child !== false && child != null);
const element = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const note = (...children) => element("p", {class: "soft note"}, children);

function show(id, ...children) {
  document.getElementById(id)?.replaceChildren(...present(children));
}

/** A labelled list to choose from. Each option is [value, text]. */
function chooser(id, label, options, chosen, choose) {
  const list = element("select", {id, "aria-label": label, onchange: () => choose(list.value)},
    options.map(([value, text]) => element("option", {value, selected: value === chosen}, text)));
  return element("label", {}, element("span", {}, label), list);
}

/** Draws the first items with `draw`, and a button that draws them all. */
function firstOf(items, most, draw, buttonText) {
  const holder = element("div", {}, draw(items.slice(0, most)));
  const showAll = () => holder.replaceChildren(...present([draw(items)]));
  if (items.length > most) holder.append(element("button", {onclick: showAll}, buttonText));
  return holder;
}

const formatCount = count => count.toLocaleString("en-US");
const formatShare = (share, decimals = 1) => `${(100 * share).toFixed(decimals)}%`;
const formatReviews = count => `${formatCount(count)} review${count === 1 ? "" : "s"}`;
const aspectName = aspect => data.aspects[aspect].name + (data.aspects[aspect].isCatchAll ? " (catch-all)" : "");
