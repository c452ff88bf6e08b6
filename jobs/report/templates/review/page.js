// The page: what each choice does, searching, counting and saving.
const sections = JSON.parse(document.querySelector("#data").textContent);
const groups = Object.values(sections).flat(), cards = groups.flatMap(group => group.cards);
const filter = document.querySelector("#filter");
const duplicates = [...document.querySelectorAll(".duplicate")];
const rowsToSave = decision => cards.flatMap(card => card.rows).filter(row => row.decision === decision);
let isStored = true;

function keep(card, change) {
  card.choices = {...card.choices, ...change};
  card.rows = rowsOf(card);
  isStored = remember(`${command} ${card.key}`, card.choices) && isStored;
  showStatus();
}

function choose(card, change) {
  keep(card, change);
  drawCard(card);
}

/** Sets a verdict, and tells whether it could: a card with no ticked member cannot be accepted. */
function decide(card, verdict, change = {}) {
  const isEmpty = verdict === "accepted" && card.choices.unticked.length === card.titles.length;
  if (isEmpty) show("status", "Tick a member first, or decline.");
  else choose(card, {verdict, ...change});
  return !isEmpty;
}

/** Accepts one of the other names. If the name that it replaces was declined, that one stays so. */
function acceptName(card, name) {
  const {verdict, name: replaced, declinedNames} = card.choices;
  const refused = verdict === "declined" && suggestionNamed(card, replaced) ? [...declinedNames, replaced] : declinedNames;
  decide(card, "accepted", {name, declinedNames: refused.filter(other => other !== name)});
}

function tick(card, member) {
  const unticked = toggled(card.choices.unticked, member), {verdict} = card.choices;
  card.showsAll ||= member >= FIRST_MEMBERS;  // or it would vanish once it is ticked again
  choose(card, {unticked, verdict: verdict === "accepted" && unticked.length === card.titles.length ? null : verdict});
}

function edit(card, isEditing) {
  card.isEditing = isEditing;
  drawCard(card);
  (isEditing ? controlOf(card, "name") : card.node).focus();
  if (isEditing) controlOf(card, "name").select();
}

function showMembers(card, focused = 0) {
  card.showsAll = true;
  drawCard(card);
  controlOf(card, `member-${focused}`)?.focus();
}

function showStatus() {
  const count = verdict => cards.filter(card => card.choices.verdict === verdict).length;
  const total = list => cards.reduce((sum, card) => sum + card.choices[list].length, 0);
  const names = total("declinedNames"), members = total("unticked");
  show("status",
    `${formatCount(count("accepted"))} accepted, ${formatCount(count("declined"))} declined, ${formatCount(count(null))} undecided`,
    names > 0 && `; names turned down: ${formatCount(names)}`,
    members > 0 && `; unticked: ${formatCount(members)}`,
    `; ${formatCount(cards.filter(card => !card.node.hidden).length)} of ${formatCount(cards.length)} shown`,
    !isStored && element("b", {}, ". This browser keeps nothing, so save before you leave."));
}

/** Shows the cards that pass the filter, and whose names, members or categories hold every searched word. */
function search() {
  const words = searchedWords(), holdsAll = text => words.every(word => text.includes(word));
  for (const group of groups) {
    for (const card of group.cards) {
      const {name, parent, verdict} = card.choices;
      const names = [name, parent, command === "suggest" ? card.set : "", ...card.names.map(other => other.name)];
      const aboutCard = folded([...names, ...group.categories ?? []].join("\n"));
      card.foldedMembers ??= card.titles.map((_, member) => folded(memberText(card, member)));
      const passes = ["", verdict ?? "undecided", card.is_new && "new"].includes(filter.value);
      card.node.hidden = !passes || !holdsAll(`${aboutCard}\n${card.foldedMembers.join("\n")}`);
      if (!card.node.hidden && command !== "place") markMembers(card, words, aboutCard);
    }
    group.node.hidden = group.cards.every(card => card.node.hidden);
  }
  for (const pair of duplicates) {
    pair.hidden = !holdsAll(folded([...pair.querySelectorAll("b")].map(name => name.textContent).join("\n")));
  }
  showStatus();
}

/** Marks the members that a search is for: those with every word, or else with a word that the names lack. */
function markMembers(card, words, aboutCard) {
  const membersThat = test => [...card.titles.keys()].filter(member => test(card.foldedMembers[member]));
  const ownWords = words.filter(word => !aboutCard.includes(word));
  let found = words.join("").length > 2 ? membersThat(text => words.every(word => text.includes(word))) : [];
  if (!found.length) found = membersThat(text => ownWords.some(word => word.length > 2 && text.includes(word)));
  if (found.length > FIRST_MEMBERS) found = [];  // so many tell nothing apart
  if (found.join() === (card.foundMembers ?? []).join()) return;
  card.foundMembers = found;
  drawCard(card);
}

/** Takes up the kept choices: at first, on coming back, and when another tab has changed them. */
function restore() {
  for (const card of cards) {
    const choices = keptChoices(card);
    if (JSON.stringify(choices) === JSON.stringify(card.choices)) continue;
    card.choices = choices;
    card.rows = rowsOf(card);
    drawCard(card);
  }
  showStatus();
}

for (const card of cards) card.node = element("div", {class: "set", role: "group", tabindex: -1});
restore();
for (const [id, ofSection] of Object.entries(sections)) show(id, ofSection.map(group => group.node = groupNode(group)));
for (const control of [filter, document.querySelector("#search")]) control.addEventListener("input", search);
for (const decision of ["accepted", "declined"]) {
  document.querySelector(`#save-${decision}`).addEventListener("click", () =>
    download(`${decision}.jsonl`, rowsToSave(decision).map(row => JSON.stringify(row))));
}
addEventListener("storage", restore);
addEventListener("pageshow", ({persisted}) => {
  if (persisted && isStored) restore();
  if (filter.value || searchedWords().length) search();  // the browser has filled the fields in again
});
