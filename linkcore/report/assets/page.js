"use strict";
const STANDINGS = ["error", "warning", "notice", "fixed", "excused"];
const BATCH = 200; // findings put on the page at a time, which keeps typing quick with thousands

const form = document.getElementById("filters");
const main = document.getElementById("groups");
const more = document.getElementById("more");
const findings = [...main.querySelectorAll(".finding")].map((node) => ({
  ...node.dataset,
  node,
  rank: STANDINGS.indexOf(node.dataset.standing),
  text: fold(`${node.textContent} ${node.dataset.host}`),
}));
let waiting = []; // [finding, its group] for each match that is not on the page yet

function fold(text) {
  return text.normalize("NFKC").toLowerCase();
}

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function matching(choices) {
  const words = fold(choices.get("words")).split(/\s+/);
  const standings = choices.getAll("standing");
  const kind = choices.get("kind");
  const onlyFixable = choices.has("fixable");
  return findings.filter(
    (finding) =>
      standings.includes(finding.standing) &&
      (!kind || finding.kind === kind) &&
      (!onlyFixable || "fixable" in finding) &&
      words.every((word) => finding.text.includes(word)),
  );
}

function grouped(matches, key) {
  const groups = new Map();
  for (const finding of matches) {
    const name = finding[key];
    if (!groups.has(name)) groups.set(name, { name, members: [], worst: finding.rank });
    const group = groups.get(name);
    group.members.push(finding);
    group.worst = Math.min(group.worst, finding.rank);
  }
  return [...groups.values()].sort((a, b) => a.worst - b.worst || (a.name < b.name ? -1 : 1));
}

function addSection(group) {
  const summary = element("summary");
  summary.append(element("span", "url", group.name));
  for (const standing of STANDINGS) {
    const count = group.members.filter((finding) => finding.standing === standing).length;
    const plural = count > 1 && !standing.endsWith("ed") ? "s" : "";
    if (count) summary.append(element("span", `badge ${standing}`, `${count} ${standing}${plural}`));
  }
  const section = main.appendChild(element("details"));
  section.open = true;
  section.append(summary);
  return section.appendChild(element("ul"));
}

function showMore(count = BATCH) {
  for (const [finding, group] of waiting.splice(0, count)) {
    group.list ??= addSection(group);
    group.list.append(finding.node);
  }
  more.hidden = !waiting.length;
  more.textContent = `Show more (${waiting.length.toLocaleString("en")} left)`;
}

function update() {
  const choices = new FormData(form);
  const matches = matching(choices);
  const groups = grouped(matches, choices.get("grouping"));
  waiting = groups.flatMap((group) =>
    group.members.sort((a, b) => a.rank - b.rank).map((finding) => [finding, group]),
  );
  main.replaceChildren();
  showMore();
  document.getElementById("nothing").hidden = matches.length > 0;
  document.getElementById("shown").value =
    `${matches.length.toLocaleString("en")} of ${findings.length.toLocaleString("en")} findings`;
}

form.addEventListener("input", () => {
  update();
  scrollTo(0, Math.min(scrollY, main.offsetTop - form.offsetHeight));
});
form.addEventListener("reset", () => setTimeout(update)); // the fields change after this event
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  const [[{ node: next }]] = waiting;
  showMore();
  next.tabIndex = -1;
  next.focus();
});
addEventListener("beforeprint", () => showMore(Infinity));
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== form.elements.words) {
    event.preventDefault();
    form.elements.words.focus();
  }
});
update();
form.hidden = false;
main.classList.add("ready");
