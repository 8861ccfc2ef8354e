const FRAME_MS = (1000 * 70224) / 4194304;
/** After a longer hiccup the game slows down instead of running on unseen. */
const MAX_CATCH_UP = 6;
const KEYS = {
  ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right",
  KeyX: "a", KeyZ: "b", Enter: "start", Backspace: "select",
};

const CONTROLS = { Period: "step", Comma: "back", End: "end", Delete: "discard" };

const pad = $("pad").appendChild(makePad("button"));
const down = new Set();
const latched = new Set();
/** Pressed since the last step, so that a tap between two steps still reaches the game. */
const tapped = new Set();
let running = false;
let queue = Promise.resolve();
let last = { variables: {} };

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function showPad() {
  lightPad(pad, [...down, ...latched]);
  for (const key of pad.children) key.ariaPressed = latched.has(key.title);
}

function takeButtons() {
  const held = new Set([...down, ...latched, ...tapped]);
  tapped.clear();
  return [...held].join("+") || "none";
}

/** Requests go one at a time, in order. Gives the answer, or nothing after showing what went wrong. */
function act(request, showError = setNotice) {
  const send = async () => {
    try {
      const answer = await ask(request);
      if (answer.lock) setRunning(false);
      if (answer.route) draw(answer);
      return answer;
    } catch (error) {
      showError(error.message);
      setRunning(false);
    }
  };
  return (queue = queue.then(send));
}

const play = (frames) => act({ do: "play", input: `${takeButtons()}:${frames}` });

function whilePaused(action) {
  setRunning(false);
  return action();
}

let runs = 0;
async function run() {
  const turn = ++runs;
  let clock = performance.now();
  while (running && turn === runs) {
    await new Promise(requestAnimationFrame);
    const due = Math.floor((performance.now() - clock) / FRAME_MS);
    if (due < 1 || !running) continue;
    clock += due * FRAME_MS;
    await play(Math.min(due, MAX_CATCH_UP));
  }
}

function setRunning(wanted) {
  running = wanted;
  $("run").textContent = running ? "Pause" : "Play";
  Object.assign($("state"), { textContent: running ? "playing" : "paused", className: `pill ${running ? "good" : "warn"}` });
  if (running) run();
}

function drawVariables(variables) {
  const names = Object.keys(variables);
  if (!same(names, Object.keys(last.variables))) {
    const row = (variable) => {
      const onclick = () => act({ do: "expect", variable });
      const expect = make("button", { onclick, ariaLabel: `Expect ${variable}` }, "expect");
      return make("tr", {}, make("td", {}, variable), make("td"), make("td", {}, expect));
    };
    $("variables").replaceChildren(...names.map(row));
  }
  names.forEach((name, index) => {
    const cell = $("variables").children[index].children[1];
    cell.textContent = JSON.stringify(variables[name]);
    cell.classList.toggle("changed", name in last.variables && !same(variables[name], last.variables[name]));
  });
}

function describe(move) {
  switch (move.kind) {
    case "play": return move.inputs.join(" ");
    case "wait": return `${move.condition} (took ${move.took})`;
    case "expect": return `${move.variable} = ${JSON.stringify(move.value)}`;
    default: return move.name ?? move.label;
  }
}

function drawRoute(route) {
  const row = (move, index) => {
    const onclick = () => act({ do: "forget", index });
    const forget = move.kind !== "play" && make("button", { onclick, ariaLabel: `Remove this ${move.kind}` }, "×");
    return make(`li.mono.${move.kind}`, {}, make("span.kind", {}, move.kind), make("span.what", {}, describe(move)), forget);
  };
  const hadFocus = $("route").contains(document.activeElement);
  $("route").replaceChildren(...route.map(row));
  if (hadFocus) ($("route").querySelector("button") ?? $("screenshot")).focus();
  $("route").scrollTop = $("route").scrollHeight;
}

/** Marks what was played after the frame on show. It stays until it is discarded. */
function drawLater({ frame, last_frame, route, ends }) {
  const isLater = (_, index) => ends[index] > frame;
  route.forEach((move, index) => $("route").children[index].classList.toggle("later", isLater(move, index)));
  const checks = route.filter(isLater).filter(({ kind }) => kind !== "play").length;
  $("later").hidden = frame >= last_frame;
  $("later-text").textContent = `After this: ${count(last_frame - frame, "frame")}${checks ? ` and ${count(checks, "check")}` : ""}`;
}

function draw(view) {
  setNotice(view.lock ?? (view.runtime_error && `Runtime error: ${view.runtime_error}. A scenario that plays that frame fails.`));
  if (view.picture) $("screen").src = view.picture;
  $("frame").textContent = view.frame;
  $("time").textContent = `${((view.frame * FRAME_MS) / 1000).toFixed(2)} s`;
  drawVariables(view.variables);
  if (!same(view.events, last.events)) $("events").replaceChildren(...view.events.map(eventRow).reverse());
  if (!same(view.route, last.route)) drawRoute(view.route);
  drawLater(view);
  last = view;
}

function onSubmit(id, action) {
  let busy = false;
  $(id).onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    const input = $(id).querySelector("input");
    const answer = await action(input.value.trim());
    busy = false;
    if (!answer) return;
    input.value = "";
    // By now the person may be typing somewhere else.
    if ($(id).contains(document.activeElement)) document.activeElement.blur();
  };
}

onSubmit("show", (variable) => act({ do: "show", variable }));
onSubmit("mark", (label) => act({ do: "mark", label }));
onSubmit("wait", (condition) => whilePaused(() => act({ do: "wait", condition, buttons: takeButtons() })));

function showSaved(...parts) {
  $("saved").replaceChildren(...parts);
  $("saved").hidden = false;
  $("saved").scrollIntoView({ block: "nearest" });
}

onSubmit("save", async (name) => {
  showSaved(make("p.quiet", {}, "Saving it and running it…"));
  const answer = await whilePaused(() => act({ do: "save", name }, (cause) => showSaved(make("p.bad", {}, `Not saved: ${cause}`))));
  if (!answer) return;
  const { saved, passed, remarks } = answer;
  const heading = make(passed ? "p.good" : "p", {}, "Saved ", make("code", {}, saved), passed ? ". It passes." : ".");
  showSaved(heading, ...remarks.map((remark) => make(remark.includes("\n") ? "pre.bad" : "p.warn", {}, remark)));
  return answer;
});

$("run").onclick = () => setRunning(!running);
$("step").onclick = () => whilePaused(() => play(1));
$("step-second").onclick = () => whilePaused(() => play(60));
$("back").onclick = () => whilePaused(() => act({ do: "back", frames: 1 }));
$("back-second").onclick = () => whilePaused(() => act({ do: "back", frames: 60 }));
$("end").onclick = () => whilePaused(() => act({ do: "end" }));
$("discard").onclick = () => whilePaused(() => act({ do: "discard" }));
$("screenshot").onclick = () => act({ do: "screenshot" });
pad.onclick = ({ target }) => {
  if (BUTTONS.includes(target.title) && !latched.delete(target.title)) latched.add(target.title);
  showPad();
};

addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  const isForControl = event.target.matches("input") || (event.target.matches("button") && ["Enter", "Space"].includes(event.code));
  if (isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = CONTROLS[event.code];
  if (KEYS[event.code]) {
    down.add(KEYS[event.code]);
    if (running) tapped.add(KEYS[event.code]);
    showPad();
  } else if (control) {
    ((event.shiftKey && $(`${control}-second`)) || $(control)).click();
  } else if (event.code === "Space") {
    if (!event.repeat) setRunning(!running);
  } else {
    return;
  }
  event.preventDefault();
});
addEventListener("keyup", (event) => {
  down.delete(KEYS[event.code]);
  showPad();
});
addEventListener("blur", () => {
  down.clear();
  showPad();
});

setTitle(DATA.title);
$("model").textContent = DATA.model;
$("cartridge").textContent = DATA.cartridge;
setRunning(false);
showPad();
act({ do: "look" });
