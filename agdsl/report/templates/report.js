"use strict";
const FIRST_ROWS = 12, MORE_ROWS = 100;
// Upper and lower case are different phonemes in some alphabets, so a capital is matched exactly.
function matcher(query) {
  const text = query.trim().normalize("NFC");
  const folds = text === text.toLowerCase();
  const begins = text.length > 1 && text.startsWith("^");
  const ends = text.length > 1 && text.endsWith("$");
  const core = text.slice(begins ? 1 : 0, ends ? -1 : undefined);
  return (entry) => {
    const key = folds ? entry.toLowerCase() : entry;
    if (key.includes(text)) return true;
    if (begins && ends) return key === core;
    return begins ? key.startsWith(core) : ends && key.endsWith(core);
  };
}

function makeSearchable(listing, input) {
  const rows = JSON.parse(listing.querySelector("script").textContent);
  const body = listing.querySelector("tbody"), more = listing.querySelector("button");
  const status = listing.querySelector("[role=status]");
  // A rule's right-to-left literals are set apart, or they would show in reverse order.
  const pieces = (text) => (listing.closest("#rules") ? text.split(/("(?:\\.|[^"\\])*")/) : [text]);
  let found = rows;

  function show(count) {
    for (const cells of found.slice(body.rows.length, count)) {
      const row = body.insertRow();
      for (const text of cells) {
        const cell = row.insertCell();
        for (const piece of pieces(text)) {
          cell.appendChild(document.createElement("bdi")).textContent = piece;
        }
      }
    }
    more.hidden = count >= found.length;
  }

  function search() {
    const matches = matcher(input.value);
    const typed = input.value.trim().toLowerCase();
    const isExact = (cells) => cells[0].toLowerCase() === typed;
    found = rows.filter((cells) => matches(cells[0]));
    found = [...found.filter(isExact), ...found.filter((cells) => !isExact(cells))];
    status.textContent = input.value.trim() && `${found.length.toLocaleString("en")} found.`;
    body.replaceChildren();
    show(FIRST_ROWS);
  }

  more.addEventListener("click", () => show(body.rows.length + MORE_ROWS));
  input.addEventListener("input", search);
  search();
}

for (const input of document.querySelectorAll("input[type=search]")) {
  input.hidden = false;
  for (const listing of input.closest("section").querySelectorAll(".listing")) {
    makeSearchable(listing, input);
  }
}
