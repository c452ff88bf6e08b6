// Drawing a card. It is drawn again after each choice, and its controls are found again by `data-control`.
const FIRST_MEMBERS = 24;
const flag = (text, kind = "") => [" ", element("span", {class: `flag ${kind}`}, text)];
const scoreOf = suggestion => element("small", {}, suggestion?.score?.toFixed(2));
const toggled = (list, value) => list.includes(value) ? list.filter(other => other !== value) : [...list, value];
const memberText = (card, member) =>
  card.titles[member] + (idOf(card, member) === card.titles[member] ? "" : ` (${idOf(card, member)})`);
const button = (text, label, control, onclick, more = {}) =>
  element("button", {"aria-label": label, "data-control": control, onclick, ...more}, text);

/** Says what a card is about, for a screen reader. */
function subjectOf(card) {
  const {name} = card.choices;
  if (command !== "place") return name;
  return card.is_removal ? `removing ${memberText(card, 0)} from ${name}` : `adding ${memberText(card, 0)} to ${name}`;
}

function drawCard(card) {
  const focused = card.node.contains(document.activeElement) && document.activeElement.dataset.control;
  card.node.dataset.verdict = card.choices.verdict ?? "";
  card.node.ariaLabel = [subjectOf(card), card.choices.verdict ?? "undecided"].join(", ");
  card.node.replaceChildren(...present([
    nameRow(card),
    card.isEditing && editor(card),
    command !== "place" && [summaryOf(card), members(card)],
    card.similar_to && element("p", {}, flag("possible duplicate"), " Its name is much like ", element("b", {}, card.similar_to), "."),
    evidenceOf(suggestionNamed(card, card.choices.name)),
    otherNames(card),
  ]));
  if (focused) (controlOf(card, focused) ?? card.node).focus({preventScroll: true});
}

const controlOf = (card, control) => card.node.querySelector(`[data-control="${control}"]`);

function nameRow(card) {
  const {name, verdict} = card.choices, suggestion = suggestionNamed(card, name), subject = subjectOf(card);
  const verdictButton = (text, value) => button(text, `${text} ${subject}`, value,
    () => decide(card, verdict === value ? null : value), {value, "aria-pressed": `${verdict === value}`});
  return element("div", {class: "name"},
    scoreOf(suggestion),
    element("span", {},
      command === "place" && (card.is_removal ? "Remove from " : "Add to "),
      element("b", {}, name),
      card.is_new && flag("new"),
      command !== "place" && suggestion?.exists && flag("exists"),
      !suggestion && flag("edited"),
      verdict && flag(verdict, "in-print")),
    verdictButton("Accept", "accepted"),
    verdictButton("Decline", "declined"),
    !card.is_removal &&
      button("Edit", `Edit ${subject}`, "edit", () => edit(card, !card.isEditing), {"aria-expanded": `${!!card.isEditing}`}));
}

/** The fields keep each keystroke. Only the rest of the card is drawn again, so that typing is not disturbed. */
function editor(card) {
  const field = (label, choice, whenBlank) => element("label", {}, element("span", {}, label), element("input", {
    value: card.choices[choice], "data-control": choice, "aria-label": `${label} of ${subjectOf(card)}`,
    oninput: ({target}) => {
      keep(card, {[choice]: oneLine(target.value) || whenBlank});
      card.node.querySelector(".name").replaceWith(nameRow(card));
      card.node.querySelector(".summary")?.replaceWith(summaryOf(card));
    },
  }));
  return element("div", {class: "editor"},
    field("Name", "name", card.names[0].name), command !== "place" && field("Parent", "parent", ""));
}

function summaryOf(card) {
  const {unticked, parent} = card.choices, all = card.titles.length;
  const count = formatCount(all - unticked.length) + (unticked.length ? ` of ${formatCount(all)}` : "");
  const change = actionOf(card) === "add" ? `Add ${count} to it` : `Create it with ${count}${parent && `, from ${parent}`}`;
  return element("p", {class: "soft summary"}, command === "suggest" && `${card.set}: `, change);
}

/** Lists the first members, and any that are unticked or searched for. The others are a button away, and print. */
function members(card) {
  const unticked = new Set(card.choices.unticked), found = new Set(card.foundMembers), listed = [], rest = [];
  for (const member of card.titles.keys()) {
    const isListed = card.showsAll || member < FIRST_MEMBERS || unticked.has(member) || found.has(member);
    (isListed ? listed : rest).push(member);
  }
  const box = member => element("label", {},
    element("input", {
      type: "checkbox", checked: !unticked.has(member), "data-control": `member-${member}`, onchange: () => tick(card, member),
    }),
    element("span", {}, found.has(member) ? element("mark", {}, memberText(card, member)) : memberText(card, member)));
  const showAll = `Show all ${formatCount(card.titles.length)}`;
  return [
    element("div", {class: "members", role: "group", "aria-label": `Members of ${card.choices.name}`}, listed.map(box)),
    rest.length > 0 && [
      button(showAll, `${showAll} members of ${card.choices.name}`, "all", () => showMembers(card, rest[0])),
      element("p", {class: "in-print"}, rest.map(member => memberText(card, member)).join(" · ")),
    ],
  ];
}

function evidenceOf(suggestion) {
  const parts = Object.entries(suggestion?.evidence ?? {}).filter(([, values]) => values.length);
  return element("p", {class: "soft evidence"}, parts.map(([caption, values]) => `${caption}: ${values.join(" · ")}. `));
}

function otherNames(card) {
  const {name: chosen, declinedNames} = card.choices;
  const rows = card.names.map((suggestion, rank) => suggestion.name !== chosen && element("div", {class: "name"},
    scoreOf(suggestion),
    element("span", {}, suggestion.name, command !== "place" && suggestion.exists && flag("exists")),
    button("Accept", `Accept ${suggestion.name}`, `accept-${rank}`, () => acceptName(card, suggestion.name)),
    button("Decline", `Decline only the name ${suggestion.name}`, `decline-${rank}`,
      () => choose(card, {declinedNames: toggled(declinedNames, suggestion.name)}),
      {"aria-pressed": `${declinedNames.includes(suggestion.name)}`})));
  return rows.some(Boolean) && element("details", {open: !!card.node.querySelector("details")?.open},
    element("summary", {class: "soft", "data-control": "others", "aria-label": `Other names for ${chosen}`}, "Other names"),
    rows);
}

/** Draws a group's frame. Placements are grouped under their item. */
function groupNode(group) {
  const [first] = group.cards;
  return element("div", {class: "card"},
    command === "place" && element("h3", {}, first.titles[0], first.ids && [" ", element("small", {}, first.ids[0])]),
    group.categories && element("p", {class: "soft"}, `Now in: ${group.categories.join(" · ")}`),
    group.cards.map(card => card.node));
}
