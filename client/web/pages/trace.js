// DATA: name, model, passed, files, open (a command that lacks its frame), first_frame, load (the
// milliseconds of each frame, negative if it was dropped), sections, film, start, and steps. A step has
// file, line, text, status, inputs, events, more_events, failures, and `after`: frame, picture, variables.
// The film has the same of some frames in between.

const DISPLAY_MS = 16.743;
const SIGNS = { passed: ["✓", "good"], failed: ["✗", "bad"], skipped: ["·", "quiet"] };

const steps = DATA.steps;
steps.reduce((before, step) => ((step.before = before), (step.after ??= before)), DATA.start);
const film = steps.flatMap(({ before, after }, index) => {
  const during = DATA.film.filter(({ frame }) => before.frame < frame && frame < after.frame);
  return before.frame < after.frame ? [...during, after].map((shot) => ({ ...shot, index })) : [];
});
let chosen = 0;

function figure(caption, { frame, picture }) {
  const image = make("img.screen", { src: picture, alt: `The screen at frame ${frame}` });
  return make("figure", {}, image, make("figcaption", {}, `${caption} · frame ${frame}`));
}

function failureCard({ message, facts, sentence, explanation, picture }) {
  const rows = facts.flatMap(([name, value]) => [make("dt", {}, name), make("dd.mono", {}, value)]);
  const diff = picture && make("img", { src: picture, alt: "Expected, actual, and the pixels that differ" });
  // The sentence wraps, and the columns under it scroll.
  const lines = (explanation ?? "").split("\n").filter((line) => line.trim() && line.trim() !== sentence);
  const why = [sentence ? make("p.sentence", {}, sentence) : null, lines.length > 0 && make("pre", { tabIndex: 0 }, lines.join("\n"))];
  return make("section.panel.failure", {}, make("h3.bad", {}, message), make("dl", {}, rows), why, diff);
}

function command(frame) {
  if (!DATA.open || frame < DATA.first_frame) return null;
  const text = make("code", {}, DATA.open + frame);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(text);
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = "Copied";
  };
  return make("div.command", {}, text, make("button", { onclick: copy }, "Copy"));
}

/** What the command opens: the frame after any pokes and reboots on it. */
function reopened(moment) {
  return steps.findLast(({ after }) => after.frame === moment.frame)?.after ?? moment;
}

/** A column is a heading and a moment. */
function variableTable(columns) {
  const names = Object.keys(columns.at(-1)[1].variables);
  if (!names.length) return make("p.quiet", {}, "There are no symbols to name any.");
  const rows = names.map((name) => [name, ...columns.map(([, moment]) => JSON.stringify(moment.variables[name]) ?? "")]);
  const changed = ([, ...values]) => new Set(values.filter(Boolean)).size > 1;
  rows.sort((a, b) => changed(b) - changed(a));
  const row = (cells) => make(changed(cells) ? "tr.changed" : "tr", {}, cells.map((cell) => make("td", {}, cell)));
  const headings = ["name", ...columns.map(([heading]) => heading)];
  return make("table", {}, make("tr", {}, headings.map((name) => make("th", {}, name))), rows.map(row));
}

function variableColumns({ before, after }, shown, isBlamed) {
  const opened = reopened(shown);
  const column = [`frame ${opened.frame}`, opened];
  if (isBlamed) return [column];
  if (opened === after) return [["before", before], ["after", after]];
  if (opened.frame < after.frame) return [["before", before], column, ["after", after]];
  return [["before", before], ["after", after], ["reopened", opened]];
}

/** A budget is judged at the end, but was broken earlier. */
function blamedShot({ failures, after }) {
  return film.find(({ frame }) => frame !== after.frame && failures.some((failure) => failure.frame === frame));
}

function detail(step, shot) {
  const heading = [make("h3", {}, step.text), make("p.quiet", {}, step.line ? `${step.file}:${step.line}` : step.file)];
  if (step.status === "skipped") return [make("section.panel", {}, heading, make("p", {}, "This step did not run."))];
  const { before, after } = step;
  const during = shot && shot.frame !== after.frame && figure("During", shot);
  const blamed = blamedShot(step);
  const moved = before.frame !== after.frame || before.picture !== after.picture;
  const pictures = moved ? [figure("Before", before), during, figure("After", after)] : [figure(blamed ? "First seen" : "Now", blamed ?? after)];
  const shown = shot ?? blamed ?? after;
  const inputs = step.inputs.length ? [make("h2", {}, "Inputs"), make("div.inputs", {}, step.inputs.map((input) => make("code", {}, input)))] : [];
  const events = make("ol.events.empty", {}, step.events.map(eventRow), step.more_events > 0 && make("li.quiet", {}, `and ${number(step.more_events)} more`));
  events.dataset.empty = "None in this step.";
  return [
    ...step.failures.map(failureCard),
    make("section.panel", {}, heading, make("div.pictures", {}, pictures), command(shown.frame)),
    make("div.pair", {},
      make("section.panel", {}, make("h2", {}, "Variables"), variableTable(variableColumns(step, shown, shown === blamed))),
      make("section.panel", {}, inputs, make("h2", {}, "Events"), events)),
  ];
}

function drawPlot() {
  const canvas = $("plot");
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const x = (frame) => ((frame - DATA.first_frame) * width) / DATA.load.length;
  const top = 16;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = colour("raised");
  const { before, after } = steps[chosen];
  pen.fillRect(x(before.frame), 0, x(after.frame) - x(before.frame), height);
  // Dropped frames go on top, since many frames can share one pixel.
  for (const [dropped, style] of [[false, "#5f8f4a"], [true, colour("red")]]) {
    pen.fillStyle = style;
    DATA.load.forEach((ms, index) => {
      const bar = (Math.min(Math.abs(ms) / DISPLAY_MS, 1) * (height - top));
      if (ms < 0 === dropped) pen.fillRect(x(DATA.first_frame + index), height - bar, Math.max(width / DATA.load.length, 1), bar);
    });
  }
  pen.font = "11px system-ui, sans-serif";
  pen.fillStyle = colour("quiet");
  DATA.sections.forEach(({ frame, label }, index) => {
    const left = x(frame - 1);
    const room = x(DATA.sections[index + 1]?.frame ?? DATA.first_frame + DATA.load.length) - left;
    pen.fillRect(left, 0, 1, height);
    if (pen.measureText(label).width + 8 < room) pen.fillText(label, left + 5, 11);
  });
}

function choose(index, shot) {
  chosen = index;
  const marked = shot ?? blamedShot(steps[index]);
  $("steps").querySelectorAll("button").forEach((button, at) => button.setAttribute("aria-current", at === index));
  film.forEach((each, at) => {
    $("strip").children[at].className = each === marked ? "within chosen" : each.index === index ? "within" : "";
  });
  $("detail").replaceChildren(...detail(steps[index], shot));
  if (DATA.load.length) drawPlot();
  const nearest = $("strip").children[marked ? film.indexOf(marked) : film.findLastIndex((each) => each.index <= index)];
  if (!shot && nearest) $("strip").scrollLeft = nearest.offsetLeft - $("strip").clientWidth / 2;
}

/** Scrolls the list of steps, and not the page. */
function showChosenStep() {
  const list = document.querySelector("nav");
  list.scrollTop = list.querySelector('[aria-current="true"]').offsetTop - list.clientHeight / 2;
}

function stepRows(step, index) {
  const [sign, tone] = SIGNS[step.status];
  const frames = step.after.frame - step.before.frame;
  const button = make(`button.${step.status}`, { onclick: () => choose(index), title: step.text },
    make(`span.${tone}`, { ariaLabel: step.status }, sign),
    make(step.status === "failed" ? "span.what.bad" : "span.what", {}, step.text),
    frames > 0 && make("span.quiet", {}, `+${frames}`));
  return [...(step.file === steps[index - 1]?.file ? [] : [make("li.file", {}, step.file)]), make("li", {}, button)];
}

setTitle(DATA.name);
$("model").textContent = DATA.model;
Object.assign($("verdict"), { textContent: DATA.passed ? "passed" : "failed", className: `pill ${DATA.passed ? "good" : "bad"}` });
$("files").append(...DATA.files.map((name) => make("a", { href: encodeURIComponent(name) }, name)));
$("steps").append(...steps.flatMap(stepRows));
$("strip").append(...film.map((shot) =>
  make("button", { onclick: () => choose(shot.index, shot) }, make("img.screen", { src: shot.picture, alt: "" }), shot.frame)));
$("timeline").hidden = !film.length;
$("load").hidden = !DATA.load.length;
const dropped = DATA.load.filter((ms) => ms < 0).length;
$("legend").append(
  make("span", {}, `CPU time in each frame, from ${DATA.first_frame} to ${DATA.first_frame + DATA.load.length}`),
  make(dropped ? "span.bad" : "span", {}, `${count(dropped, "frame")} dropped`));

addEventListener("resize", () => DATA.load.length && drawPlot());
addEventListener("keydown", (event) => {
  const index = chosen + { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!steps[index]) return;
  event.preventDefault();
  choose(index);
  showChosenStep();
  // Enter would otherwise go back to the step that had the focus.
  if ($("steps").contains(document.activeElement)) $("steps").querySelectorAll("button")[index].focus({ preventScroll: true });
});
choose(Math.max(0, steps.findIndex((step) => step.status === "failed")));
showChosenStep();
