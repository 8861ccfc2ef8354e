const FRAME_MS = (1000 * 70224) / 4194304;
/** After a longer hiccup the game slows down instead of running on unseen. */
const MAX_CATCH_UP = 6;
const KEYS = {
  ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right",
  KeyX: "a", KeyZ: "b", Enter: "start", Backspace: "select",
};

const pad = $("pad").appendChild(makePad("button"));
const down = new Set();
const latched = new Set();
/** Pressed since the last step, so that a tap between two steps still reaches the game. */
const tapped = new Set();
let running = false;
let queue = Promise.resolve();
let last = { variables: {} };

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const showPad = () => lightPad(pad, [...down, ...latched]);

function takeButtons() {
  const held = new Set([...down, ...latched, ...tapped]);
  tapped.clear();
  return [...held].join("+") || "none";
}

/** Requests go one at a time, in order. Gives the answer, or nothing after showing what went wrong. */
function act(request) {
  const send = async () => {
    try {
      const answer = await ask(request);
      setNotice(answer.lock);
      if (answer.lock) setRunning(false);
      if (answer.route) draw(answer);
      return answer;
    } catch (error) {
      setNotice(error.message);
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
  $("route").replaceChildren(...route.map(row));
  $("route").scrollTop = $("route").scrollHeight;
}

function draw(view) {
  if (view.picture) $("screen").src = view.picture;
  $("frame").textContent = view.frame;
  $("time").textContent = `${((view.frame * FRAME_MS) / 1000).toFixed(2)} s`;
  drawVariables(view.variables);
  if (!same(view.events, last.events)) $("events").replaceChildren(...view.events.map(eventRow).reverse());
  if (!same(view.route, last.route)) drawRoute(view.route);
  last = view;
}

function onSubmit(id, action) {
  $(id).onsubmit = async (event) => {
    event.preventDefault();
    const input = $(id).querySelector("input");
    if (!(await action(input.value.trim()))) return;
    input.value = "";
    document.activeElement.blur();
  };
}

onSubmit("show", (variable) => act({ do: "show", variable }));
onSubmit("mark", (label) => act({ do: "mark", label }));
onSubmit("wait", (condition) => whilePaused(() => act({ do: "wait", condition, buttons: takeButtons() })));
onSubmit("save", async (name) => {
  const answer = await whilePaused(() => act({ do: "save", name }));
  $("saved").hidden = !answer;
  if (answer) $("saved").replaceChildren("Saved ", make("code", {}, answer.saved), ". Run it with ", make("code", {}, "framestep test"), ".");
  return answer;
});

$("run").onclick = () => setRunning(!running);
$("step").onclick = () => whilePaused(() => play(1));
$("step-second").onclick = () => whilePaused(() => play(60));
$("back").onclick = () => whilePaused(() => act({ do: "back", frames: 1 }));
$("back-second").onclick = () => whilePaused(() => act({ do: "back", frames: 60 }));
$("screenshot").onclick = () => act({ do: "screenshot" });
pad.onclick = ({ target }) => {
  if (BUTTONS.includes(target.title) && !latched.delete(target.title)) latched.add(target.title);
  showPad();
};

// A button that kept the focus after a click would take Enter and Space from the game.
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());

addEventListener("keydown", (event) => {
  const isForControl = event.target.matches("input") || (event.target.matches("button") && ["Enter", "Space"].includes(event.code));
  if (isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = { Period: "step", Comma: "back" }[event.code];
  if (KEYS[event.code]) {
    down.add(KEYS[event.code]);
    if (running) tapped.add(KEYS[event.code]);
    showPad();
  } else if (control) {
    $(event.shiftKey ? `${control}-second` : control).click();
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
act({ do: "look" });
