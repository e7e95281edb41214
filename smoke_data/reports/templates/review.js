// Only one pair, or one page of thumbnails, is in the document at a time, however large the dataset is.
const PAGE = 48;
const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

const data = await ask("/overview");
const byId = new Map([...data.images, ...data.translations].map((sample) => [sample.id, sample]));
const places = { translations: 0, unlabelled: 0, seasons: 0 };
const selected = new Set();
const history = [];
let tab = data.translations.length ? "translations" : "unlabelled";
let queue = Promise.resolve();
let unsaved = 0;

async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const answer = await (await fetch(path, body && post)).json();
    if (answer.error) throw new Error(answer.error);
    return answer;
  } catch (error) {
    const cause = error instanceof TypeError ? "The server has stopped. Start `review` again." : error.message;
    Object.assign($("error"), { hidden: false, textContent: (body ? "Not saved. " : "") + cause });
    throw error;
  }
}

// Decisions are saved one after another, in the order of the keys, while the page moves on.
function enqueue(job) {
  unsaved += 1;
  queue = queue.then(job).catch(console.error).then(() => {
    unsaved -= 1;
    show();
  });
  show();
}

async function save(decisions) {
  const answer = await ask("/decisions", decisions);
  for (const sample of answer.samples) Object.assign(byId.get(sample.id), sample);
  return answer.undo;
}

function decide(samples, decision) {
  if (!samples.length) return;
  const where = { tab, place: places[tab] };
  const decisions = samples.map(({ id, sha256 }) => ({ id, sha256, ...decision }));
  selected.clear();
  enqueue(async () => history.push({ ...where, undo: await save(decisions) }));
}

function undo() {
  enqueue(async () => {
    const last = history.pop();
    if (!last) return;
    await save(last.undo);
    selected.clear();
    tab = last.tab;
    places[tab] = last.place;
  });
}

function judge(reviewed) {
  if (tab !== "translations" || !data.translations.length) return;
  decide([data.translations[places[tab]]], { reviewed });
  move(1);
}

function move(by) {
  places[tab] += by;
  show();
}

function listed() {
  if (tab === "translations") return data.translations;
  const inGroup = data.images.filter((sample) => !$("group").selectedIndex || sample.group === $("group").value);
  return tab === "seasons" ? inGroup : inGroup.filter((sample) => sample.boxes === null);
}

const onPage = () => listed().slice(places[tab] * PAGE, (places[tab] + 1) * PAGE);

// Text from the dataset only ever becomes a text node.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function figure(sample, caption, size = "") {
  const boxes = (sample.boxes ?? []).map(([x0, y0, x1, y1]) => {
    const shares = [y0 / sample.height, 1 - x1 / sample.width, 1 - y1 / sample.height, x0 / sample.width];
    return element("div", { className: "box", style: `inset: ${shares.map((share) => `${100 * share}%`).join(" ")}` });
  });
  const src = `/image?id=${encodeURIComponent(sample.id)}&version=${sample.sha256}${size}`;
  const image = element("img", { src, alt: sample.source, style: `aspect-ratio: ${sample.width / sample.height}` });
  const frame = element("div", { className: "frame" }, image, ...boxes);
  return element("figure", {}, frame, element("figcaption", {}, caption));
}

function showPair(sample) {
  const original = byId.get(sample.parent);
  $("sides").replaceChildren(
    figure(original, `Original: ${original.source}, ${original.season ?? "season unknown"}`),
    figure(sample, `Translation into ${sample.season ?? "another season"}`),
  );
  const [word, judge] = [sample.accepted ? "accepted" : "rejected", sample.reviewed === null ? "the filter" : "you"];
  const reason = sample.reason ? ` (filter: ${sample.reason})` : "";
  Object.assign($("verdict"), { className: word, textContent: `${word} by ${judge}${reason}` });
  const checks = data.checks.filter((check) => check.score in sample.scores);
  const row = (title, cell) => element("tr", {}, element("th", {}, title), ...checks.map(cell));
  const fails = (check) => (sample.scores[check.score] - check.limit) * (check.ideal - check.limit) < 0;
  $("scores").replaceChildren(
    row("", (check) => element("th", {}, check.score.replace("_", " "))),
    row("score", (check) => element("td", { className: fails(check) ? "rejected" : "" }, sample.scores[check.score])),
    row("limit", (check) => element("td", {}, `${check.ideal > check.limit ? "≥" : "≤"} ${check.limit}`)),
  );
}

function thumbnail(sample) {
  const season = (sample.season ?? "season unknown") + (sample.season_from ? ` (by ${sample.season_from})` : "");
  return Object.assign(figure(sample, `${sample.source}, ${season}`, "&small=1"), {
    role: "checkbox",
    onclick: () => select(selected.has(sample) ? [...selected].filter((s) => s !== sample) : [...selected, sample]),
    sample,
  });
}

function select(samples) {
  selected.clear();
  for (const sample of samples) selected.add(sample);
  for (const cell of $("grid").children) cell.ariaChecked = selected.has(cell.sample);
  $("count").textContent = `${selected.size} selected`;
}

function show() {
  const pairs = tab === "translations";
  const samples = listed();
  const pages = pairs ? samples.length : Math.ceil(samples.length / PAGE);
  places[tab] = Math.max(0, Math.min(places[tab], pages - 1));
  $("place").textContent = `${pairs ? "" : "page "}${Math.min(places[tab] + 1, pages)} of ${pages}`;
  $("saved").textContent = unsaved ? "Saving…" : $("error").hidden ? "All saved" : "Not all saved";
  for (const button of all("[data-tab]")) button.ariaPressed = button.dataset.tab === tab;
  for (const button of all("[data-for]")) button.hidden = button.dataset.for !== tab;
  const waiting = pairs && data.waiting && `${data.waiting} translations await labels, \`translate\` or \`filter\`.`;
  const note = waiting || (samples.length ? "" : "There is nothing to review here.");
  Object.assign($("note"), { hidden: !note, textContent: note });
  $("pair").hidden = !pairs || !samples.length;
  $("many").hidden = pairs;
  if (!pairs) $("grid").replaceChildren(...onPage().map(thumbnail));
  else if (samples.length) showPair(samples[places[tab]]);
  select([...selected]);
}

function start(newTab) {
  tab = newTab;
  selected.clear();
  show();
}

const actions = {
  accept: () => judge(true),
  reject: () => judge(false),
  undo,
  previous: () => move(-1),
  next: () => move(1),
  boxes: () => document.body.classList.toggle("no-boxes"),
  "select-page": () => select([...selected, ...onPage()]),
  "select-all": () => select(listed()),
  "select-none": () => select([]),
  "smoke-free": () => decide([...selected], { smoke_free: true }),
};
const keys = { a: "accept", r: "reject", u: "undo", b: "boxes", arrowleft: "previous", arrowright: "next" };

for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
for (const button of all("[data-tab]")) button.onclick = () => start(button.dataset.tab);
for (const button of all("[data-for=seasons]")) button.onclick = () => decide([...selected], { season: button.value });
$("group").append(new Option("All groups"));
for (const group of new Set(data.images.map((sample) => sample.group))) $("group").append(new Option(group, group));
$("group").onchange = () => start(tab);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === $("group")) return;
  actions[keys[event.key.toLowerCase()]]?.();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
show();
