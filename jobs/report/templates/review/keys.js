// Working by keyboard. A key acts on the card that has the focus.
const cardAt = node => cards.find(card => card.node.contains(node));

/** Moves the focus to the next or the previous card that is shown. From outside the cards, to the first in view. */
function move(card, step) {
  const shown = cards.filter(other => !other.node.hidden);
  const toolsEnd = document.querySelector(".tools").getBoundingClientRect().bottom;
  const next = card
    ? shown[shown.indexOf(card) + step]
    : shown.find(other => other.node.parentNode.getBoundingClientRect().bottom > toolsEnd) ?? shown.at(-1);
  next?.node.focus({preventScroll: true});
  next?.node.scrollIntoView({block: next.node.offsetHeight > innerHeight - toolsEnd ? "start" : "nearest"});
}

const PAGE_KEYS = {
  j: card => move(card, 1),
  k: card => move(card, -1),
  "/": () => document.querySelector("#search").focus(),
};
const CARD_KEYS = {
  a: card => decide(card, "accepted") && move(card, 1),
  d: card => decide(card, "declined") && move(card, 1),
  u: card => choose(card, noChoices(card)),
  e: card => card.is_removal || edit(card, true),
  m: showMembers,
  o: card => {
    card.node.querySelector("details")?.toggleAttribute("open");
    controlOf(card, "others")?.focus();
  },
  Escape: card => edit(card, false),
};

document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const card = cardAt(event.target);
  let act = PAGE_KEYS[event.key] ?? (card && CARD_KEYS[event.key]);
  if (event.target.matches("input:not([type=checkbox]), select")) {
    const leave = card ? CARD_KEYS.Escape : PAGE_KEYS.j;
    act = ["Enter", "Escape"].includes(event.key) && leave;
  }
  if (!act) return;
  event.preventDefault();
  act(card);
});
