// What every page with decisions needs: searching, the browser's storage, saving a file, and a clear view of the focus.
const PLAIN_LETTERS = {ł: "l", ø: "o", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'"};
const oneLine = text => text.replace(/[\s\p{Cc}]+/gu, " ").trim();
const folded = text =>
  text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[łøđıßæœ’]/g, letter => PLAIN_LETTERS[letter]);
const searchedWords = () => folded(document.querySelector("#search").value).split(/\s+/).filter(Boolean);

/** Reads what this page has kept under a key, or null. */
function recall(key) {
  try { return JSON.parse(localStorage.getItem(`sortal ${key} ${location.pathname}`)); } catch { return null; }
}

/** Keeps a value for this page, and tells whether the browser allowed it. */
function remember(key, value) {
  try { localStorage.setItem(`sortal ${key} ${location.pathname}`, JSON.stringify(value)); } catch { return false; }
  return true;
}

function download(fileName, lines) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines.map(line => `${line}\n`), {type: "application/octet-stream"}));
  link.download = fileName;
  link.click();
}

// The tools stay at the top and wrap with the width, so scrolling to the focus must allow for their height.
new ResizeObserver(([{target}]) => document.documentElement.style.setProperty("--tools", `${target.offsetHeight}px`))
  .observe(document.querySelector(".tools"));
