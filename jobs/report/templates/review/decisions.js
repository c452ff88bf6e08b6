// A card's choices, and the rows that they are saved as. The records are described in jobs/report/review.py.
const noChoices = card => ({
  verdict: null, name: card.names[0].name, parent: card.parent ?? "", unticked: [], declinedNames: [],
});
const keptChoices = card => ({...noChoices(card), ...recall(`${command} ${card.key}`)});
const idOf = (card, member) => card.ids?.[member] ?? card.titles[member];
const suggestionNamed = (card, name) => card.names.find(suggestion => suggestion.name === name);

function actionOf(card, name = card.choices.name) {
  if (card.is_removal) return "remove";
  return command === "place" || suggestionNamed(card, name)?.exists ? "add" : "create";
}

/** Gives a card's rows of both files. A declined row's scope says how much it turns down. */
function rowsOf(card) {
  const {verdict, name, parent, unticked, declinedNames} = card.choices;
  const everyone = [...card.titles.keys()], proposed = card.names[0].name, leftOut = new Set(unticked);
  const row = (decision, name, members, scope) => {
    const action = actionOf(card, name);
    return {
      decision, action, name, parent: (action === "create" && parent) || null, set: card.set ?? null, scope,
      titles: members.map(member => card.titles[member]), ids: members.map(member => idOf(card, member)),
    };
  };
  const rows = [], refusedNames = new Set(declinedNames), nameScope = command === "place" ? "members" : "name";
  if (verdict === "accepted") {
    rows.push(row("accepted", name, everyone.filter(member => !leftOut.has(member)), null));
    if (leftOut.size) rows.push(row("declined", name, everyone.filter(member => leftOut.has(member)), "members"));
    if (command !== "suggest") refusedNames.add(proposed);  // if replaced, it would be proposed again
    refusedNames.delete(name);
  } else if (verdict === "declined") {
    const refused = suggestionNamed(card, name) && command === "suggest" ? name : proposed;
    rows.push(row("declined", refused, everyone, command === "discover" ? "proposal" : nameScope));
    refusedNames.delete(refused);
  }
  return [...rows, ...[...refusedNames].map(refused => row("declined", refused, everyone, nameScope))];
}
