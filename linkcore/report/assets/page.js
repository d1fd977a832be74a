"use strict";
const STANDINGS = ["error", "warning", "notice", "fixed", "excused"];
const BATCH = 200; // findings put on the page at a time, which keeps typing quick with thousands
const naturally = new Intl.Collator("en", { numeric: true }).compare;

const form = document.getElementById("filters");
const main = document.getElementById("groups");
const foldButton = document.getElementById("fold");
const onlyNotice = document.getElementById("only");
const { words: searchField, kind: kindField, grouping: groupingField } = form.elements;
const { fixable: fixableField, guesses: guessesField } = form.elements;
const standingFields = [...form.querySelectorAll("[name=standing]")];
const findings = [...main.querySelectorAll(".finding")].map(readFinding);
const files = new Set(findings.map((finding) => finding.fileText));

let groups = [];
let folding = ""; // "open" or "closed" once the reader has chosen
let chosen = new Map(); // by a group's name: whether the reader has opened or closed that one
let only = null; // the name of the one group to show
let isTyping = false; // one search is one step for Back, however many letters it has

function readFinding(node) {
  const { file, host } = node.dataset;
  return { ...node.dataset, node, fileText: normalised(file), text: normalised(`${node.textContent} ${host}`) };
}

function normalised(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
}

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function number(count) {
  return count.toLocaleString("en");
}

function tally(standing, count) {
  const isPlural = count !== 1 && !standing.endsWith("ed");
  return `${number(count)} ${standing}${isPlural ? "s" : ""}`;
}

// The view: all that the reader has chosen. It lives in the address.

function hiddenStandings() {
  return standingFields.filter((field) => !field.checked).map((field) => field.value);
}

function saveView({ isNewStep }) {
  const view = new URLSearchParams();
  if (searchField.value) view.set("q", searchField.value);
  if (kindField.value) view.set("class", kindField.value);
  if (hiddenStandings().length) view.set("hide", hiddenStandings().join(" "));
  if (fixableField.checked) view.set("fix", "1");
  if (!guessesField.checked) view.set("guesses", "0");
  if (groupingField.selectedIndex) view.set("by", groupingField.value);
  if (only !== null) view.set("only", only);
  if (folding) view.set("groups", folding);
  for (const [name, isOpen] of chosen) view.append(isOpen ? "open" : "closed", name);
  if (isNewStep) history.pushState(null, "", `#${view}`);
  else history.replaceState(null, "", `#${view}`);
}

function loadView() {
  const view = new URLSearchParams(location.hash.slice(1));
  const hidden = (view.get("hide") ?? "").split(" ");
  searchField.value = view.get("q") ?? "";
  choose(kindField, view.get("class"));
  choose(groupingField, view.get("by"));
  fixableField.checked = view.has("fix");
  guessesField.checked = !view.has("guesses");
  for (const field of standingFields) field.checked = !hidden.includes(field.value);
  folding = view.get("groups") ?? "";
  chosen = new Map(["open", "closed"].flatMap((key) => view.getAll(key).map((name) => [name, key === "open"])));
  only = view.get("only");
  isTyping = false;
  update();
}

function choose(select, value) {
  select.value = value;
  if (select.selectedIndex < 0) select.selectedIndex = 0; // a link from another run's report
}

// Filtering

function searchTerms() {
  const terms = normalised(searchField.value).matchAll(/["“”]([^"“”]*)["“”]?|(\S+)/g);
  return [...terms].map(([, phrase, word]) => phrase ?? word);
}

// A file's whole name means that file, and not the findings that mention it or have a longer name.
function hasTerm(finding, term) {
  return files.has(term) ? finding.fileText === term : finding.text.includes(term);
}

function isInOnlyGroup(finding) {
  return only === null || finding[groupingField.value] === only;
}

function filtered() {
  const terms = searchTerms();
  const hidden = hiddenStandings();
  const kind = kindField.value;
  const onlyFixable = fixableField.checked;
  const found = findings.filter(isInOnlyGroup).filter((finding) => terms.every((term) => hasTerm(finding, term)));
  const byStanding = (finding) => !hidden.includes(finding.standing);
  const byKind = (finding) => !kind || finding.kind === kind;
  const byFix = (finding) => ("guess" in finding ? guessesField.checked : !onlyFixable || "fixable" in finding);
  // Each control counts what the other controls let through.
  return {
    matches: found.filter(byStanding).filter(byKind).filter(byFix),
    ofAnyStanding: found.filter(byKind).filter(byFix),
    ofAnyKind: found.filter(byStanding).filter(byFix),
    ofAnyFix: found.filter(byStanding).filter(byKind),
  };
}

function countOf(some, key, value) {
  return some.filter((finding) => finding[key] === value).length;
}

function showCounts({ matches, ofAnyStanding, ofAnyKind, ofAnyFix }) {
  for (const field of standingFields) {
    field.nextElementSibling.textContent = tally(field.value, countOf(ofAnyStanding, "standing", field.value));
  }
  for (const option of kindField.options) {
    if (option.value) option.text = `${option.value} (${number(countOf(ofAnyKind, "kind", option.value))})`;
  }
  const fixable = matches.filter((finding) => "fixable" in finding);
  fixableField.nextElementSibling.textContent = `(${number(fixable.length)})`;
  const guesses = countOf(ofAnyFix, "guess", "");
  guessesField.nextElementSibling.textContent = `${number(guesses)} ${guesses === 1 ? "guess" : "guesses"}`;
  onlyNotice.hidden = only === null;
  onlyNotice.firstElementChild.textContent = only;
  const share = `${number(matches.length)} of ${number(findings.length)} findings`;
  document.getElementById("shown").value = share;
  document.getElementById("nothing").hidden = matches.length > 0;
  const filters = filtersInWords();
  document.getElementById("filtered").textContent = filters && `Filtered to ${share}: ${filters}.`;
}

function filtersInWords() {
  const filters = hiddenStandings().map((standing) => `hiding “${standing}”`);
  if (kindField.value) filters.push(`class ${kindField.value}`);
  if (fixableField.checked) filters.push("only with a fix or a guess");
  if (!guessesField.checked) filters.push("hiding guesses");
  if (only !== null) filters.push(`only ${only}`);
  if (searchField.value.trim()) filters.push(`search for ${searchField.value.trim()}`);
  return filters.join("; ");
}

// Groups

class Group {
  constructor(name, members) {
    this.name = name;
    this.size = members.length;
    this.isOpen = false; // as the script last set it, so that the reader's own toggling can be told apart
    this.counts = STANDINGS.map((standing) => countOf(members, "standing", standing));
    this.waiting = members.sort(worstFirst); // not on the page yet
    this.list = element("ul");
    this.moreButton = element("button");
    this.more = element("p", "more");
    this.more.append(this.moreButton);
    this.more.hidden = true;
    this.section = element("details");
    this.section.append(this.heading(), this.list, this.more);
    this.section.addEventListener("toggle", () => {
      if (this.section.open === this.isOpen || !this.section.isConnected) return;
      chosen.set(name, this.section.open);
      this.setOpen(this.section.open);
      labelFoldButton();
      saveView({ isNewStep: false });
    });
    this.moreButton.addEventListener("click", () => {
      const next = this.waiting[0].node;
      this.showMore(BATCH);
      next.tabIndex = -1;
      next.focus({ preventScroll: true });
    });
  }

  heading() {
    const summary = element("summary");
    summary.append(element("span", "url", this.name));
    STANDINGS.forEach((standing, rank) => {
      const count = this.counts[rank];
      if (count) summary.append(" ", element("span", `badge ${standing}`, tally(standing, count)));
    });
    if (only === null) {
      const button = element("button", "only", "Only this");
      button.addEventListener("click", () => showOnly(this.name));
      summary.append(button);
    }
    return summary;
  }

  setOpen(isOpen) {
    this.section.open = this.isOpen = isOpen;
    // A group that a later filter has replaced must not take the findings back.
    if (isOpen && this.section.isConnected && !this.list.firstChild) this.showMore(BATCH);
  }

  showMore(count) {
    for (const { node } of this.waiting.splice(0, count)) {
      addCopyButton(node);
      openWhatIsSought(node);
      this.list.append(node);
    }
    this.more.hidden = !this.waiting.length;
    this.moreButton.textContent = `Show more (${number(this.waiting.length)} left)`;
  }
}

function openWhatIsSought(node) {
  for (const fold of node.querySelectorAll("details")) {
    const text = normalised(fold.lastElementChild.textContent);
    fold.open = searchTerms().some((term) => !files.has(term) && text.includes(term));
  }
}

function worstFirst(a, b) {
  return STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) || naturally(a.file, b.file);
}

function mostErrorsFirst(a, b) {
  const rank = a.counts.findIndex((count, index) => count !== b.counts[index]);
  return rank < 0 ? naturally(a.name, b.name) : b.counts[rank] - a.counts[rank];
}

function grouped(matches) {
  const key = groupingField.value;
  const members = new Map();
  for (const finding of matches) {
    if (!members.has(finding[key])) members.set(finding[key], []);
    members.get(finding[key]).push(finding);
  }
  return [...members].map(([name, some]) => new Group(name, some)).sort(mostErrorsFirst);
}

function isAnyOpen() {
  return groups.some((group) => group.section.open);
}

function labelFoldButton() {
  foldButton.textContent = isAnyOpen() ? "Collapse all" : "Expand all";
}

function setAllOpen(isOpen) {
  for (const group of groups) group.setOpen(isOpen);
  labelFoldButton();
}

function update() {
  const hadFocus = document.activeElement.closest("main, #nothing");
  const selection = filtered();
  showCounts(selection);
  groups = grouped(selection.matches);
  main.replaceChildren();
  for (const group of groups) main.append(group.section);
  // A long list starts as its headings, so that the reader sees where the work is. A search opens its first.
  const isShort = selection.matches.length <= BATCH || groups.length === 1;
  let room = searchTerms().length ? BATCH : 0;
  for (const group of groups) {
    group.setOpen(chosen.get(group.name) ?? (folding ? folding === "open" : isShort || room > 0));
    room -= group.size;
  }
  labelFoldButton();
  if (hadFocus) searchField.focus({ preventScroll: true });
}

function forgetFolding() {
  folding = "";
  chosen.clear();
}

function showOnly(name) {
  const last = only;
  only = name;
  if (name !== null) chosen.set(name, true);
  update();
  keepListInSight();
  saveView({ isNewStep: true });
  const group = groups.find((each) => each.name === (name ?? last));
  group?.section.firstChild.focus();
}

// Copying

function addCopyButton(node) {
  const replacement = node.querySelector(".replacement");
  if (!replacement || node.querySelector(".copy")) return;
  const button = element("button", "copy", "Copy");
  button.addEventListener("click", async () => {
    button.textContent = (await copy(replacement)) ? "Copied" : "Selected; copy it by hand";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  node.querySelector(".rest").after(button);
}

async function copy(node) {
  try {
    await navigator.clipboard.writeText(node.textContent);
    return true;
  } catch {
    getSelection().selectAllChildren(node); // a report served over plain http has no clipboard
    return document.execCommand("copy");
  }
}

// Events

function keepListInSight() {
  scrollTo(0, Math.min(scrollY, (onlyNotice.hidden ? main : onlyNotice).offsetTop - form.offsetHeight));
}

form.addEventListener("input", (event) => {
  const isSearch = event.target === searchField;
  if (isSearch || event.target === groupingField) forgetFolding();
  if (event.target === groupingField) only = null;
  update();
  keepListInSight();
  saveView({ isNewStep: !(isSearch && isTyping) });
  isTyping = isSearch;
});
form.addEventListener("submit", (event) => event.preventDefault());
searchField.addEventListener("change", () => (isTyping = false));
foldButton.addEventListener("click", () => {
  folding = isAnyOpen() ? "closed" : "open";
  chosen.clear();
  setAllOpen(folding === "open");
  keepListInSight();
  saveView({ isNewStep: false });
});
document.getElementById("clear").addEventListener("click", () => {
  const grouping = groupingField.value;
  form.reset();
  only = null;
  groupingField.value = grouping;
  update();
  searchField.focus({ preventScroll: true });
  saveView({ isNewStep: true });
});
onlyNotice.lastElementChild.addEventListener("click", () => showOnly(null));
addEventListener("hashchange", loadView);
addEventListener("beforeprint", () => {
  for (const group of groups) {
    group.setOpen(chosen.get(group.name) ?? folding !== "closed"); // what the reader has closed stays so
    if (group.isOpen) group.showMore(Infinity);
  }
});
addEventListener("afterprint", update);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === searchField || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  searchField.focus({ preventScroll: getComputedStyle(form).position === "sticky" });
});
// The filters wrap into more rows in a narrower window, and must never cover what has the focus.
new ResizeObserver(() => main.style.setProperty("--filters", `${form.offsetHeight}px`)).observe(form);
loadView();
form.hidden = false;
main.classList.add("ready");
