const POLL_MS = 100;
const RETRY_MS = 2000;
const SHOWN_EVENTS = 4;
/** That makes 17, at which no two numbers look alike. */
const MOST_EXTRA_DIGITS = 14;

const tiles = new Map();
const shown = new Set();
let version = 0;
let ranked = false;

const inWindow = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) shown[isIntersecting ? "add" : "delete"](target.dataset.session);
});

function addTile(session) {
  const parts = {
    label: make("h3"),
    state: make("span"),
    screen: make("img.screen", { alt: "" }),
    lag: make("p.lag"),
    pad: makePad("span"),
    score: make("div.score"),
    place: make("div.place"),
    budget: make("div.budget", {}, make("div")),
    events: make("ol.events.empty"),
  };
  parts.events.dataset.empty = "No events yet";
  const heading = make("div.row", {}, parts.label, parts.state);
  const figures = make("div.row", {}, parts.pad, make("div.figures", {}, parts.score, parts.place));
  const element = make("article.panel.tile", {}, heading, parts.screen, parts.lag, figures, parts.budget, parts.events);
  element.dataset.session = session;
  inWindow.observe($("wall").appendChild(element));
  return tiles.set(session, { element, ...parts }).get(session);
}

function stateOf(view) {
  if (view.ended !== null) return [view.ended, ""];
  if (view.trouble) return ["no answer", "warn"];
  if (view.locked) return ["CPU locked", "bad"];
  return view.done ? ["done", "good"] : ["live", "good"];
}

/** What the tile shows that may be out of date. */
function lagOf({ ended, trouble, is_final, frame, seen_frame }) {
  if (is_final) return seen_frame === null || seen_frame === frame ? "" : `The picture and events are of frame ${number(seen_frame)}.`;
  return ended !== null || trouble ? "As last seen. It may have played on." : "";
}

/** Writes scores with the fewest digits that tell these apart. */
function scoreFormat(scores) {
  const distinct = [...new Set(scores)];
  for (let more = 0; ; more++) {
    const digits = { maximumFractionDigits: 2 + more, maximumSignificantDigits: 3 + more, roundingPriority: "morePrecision", signDisplay: "negative" };
    const [plain, scientific] = ["standard", "scientific"].map((notation) => new Intl.NumberFormat("en", { ...digits, notation }));
    const format = (score) => (score === 0 || (Math.abs(score) >= 1e-6 && Math.abs(score) < 1e15) ? plain : scientific).format(score);
    if (more === MOST_EXTRA_DIGITS || new Set(distinct.map(format)).size === distinct.length) return format;
  }
}

function drawTile(view) {
  const tile = tiles.get(view.session) ?? addTile(view.session);
  const [state, tone] = stateOf(view);
  tile.view = view;
  tile.element.classList.toggle("ended", view.ended !== null);
  tile.element.classList.toggle("unanswered", Boolean(view.trouble));
  tile.element.classList.toggle("stale", !view.is_final && lagOf(view) !== "");
  Object.assign(tile.lag, { textContent: lagOf(view), hidden: !lagOf(view) });
  Object.assign(tile.label, { textContent: view.label || view.session, title: `${view.label}\n${view.session}` });
  Object.assign(tile.state, { textContent: state, className: `pill ${tone}`, title: view.trouble ?? state });
  if (view.picture) tile.screen.src = view.picture;
  lightPad(tile.pad, view.ended === null && !view.trouble ? view.buttons : []);
  tile.place.textContent = view.budget ? `${number(view.budget[0])} of ${number(view.budget[1])} frames` : `frame ${number(view.frame)}`;
  tile.budget.hidden = !view.budget;
  if (view.budget) tile.budget.firstChild.style.width = `${(100 * view.budget[0]) / view.budget[1]}%`;
  tile.events.replaceChildren(...view.events.slice(-SHOWN_EVENTS).reverse().map(eventRow));
}

function drawWall({ sessions, changed, left_out, trouble }) {
  changed.forEach(drawTile);
  const kept = new Set(sessions);
  for (const [session, { element }] of tiles) {
    if (kept.has(session)) continue;
    inWindow.unobserve(element);
    element.remove();
    tiles.delete(session);
    shown.delete(session);
  }
  const all = sessions.map((session) => tiles.get(session));
  const ended = ({ view }) => Number(view.ended !== null);
  const score = ({ view }) => view.score ?? -Number.MAX_VALUE;
  all.sort((a, b) => (ranked ? score(b) - score(a) : ended(a) - ended(b)));
  all.forEach(({ element }, index) => (element.style.order = index));

  const format = scoreFormat(all.map(({ view }) => view.score).filter((score) => score !== null));
  for (const { score, view } of all) score.textContent = view.score === null ? "" : format(view.score);

  const over = all.filter(ended).length;
  const silent = all.filter((tile) => !ended(tile) && tile.view.trouble);
  const live = all.length - over - silent.length;
  $("tally").textContent = [`${live} live`, silent.length && `${silent.length} not answering`, over && `${over} ended`, left_out && `${left_out} not shown`].filter(Boolean).join(" · ");
  $("rank").hidden = all.every(({ view }) => view.score === null);
  setNotice(trouble ?? silent[0]?.view.trouble);
}

/** With the page's server gone, no session is known to be live. */
function drawSilence(trouble) {
  const views = [...tiles.values()].map(({ view }) => (view.ended === null ? { ...view, trouble } : view));
  drawWall({ sessions: [...tiles.keys()], changed: views, trouble });
  version = 0;
}

async function poll() {
  let pause = POLL_MS;
  if (!document.hidden) {
    try {
      const answer = await ask({ since: version, shown: [...shown] });
      version = answer.version;
      drawWall(answer);
    } catch (error) {
      drawSilence(error.message);
      pause = RETRY_MS;
    }
  }
  setTimeout(poll, pause);
}

$("rank").onclick = () => $("rank").setAttribute("aria-pressed", (ranked = !ranked));
setTitle(DATA.title);
poll();
