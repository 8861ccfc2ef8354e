const DATA = JSON.parse(document.getElementById("data").textContent);
const BUTTONS = ["up", "down", "left", "right", "select", "start", "b", "a"];
const $ = (id) => document.getElementById(id);

/** Makes "tag.class.class". Strings become text nodes, so no user's text is ever read as markup. */
function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

function setTitle(title) {
  Object.assign($("title"), { textContent: title, title });
  document.title = `${title} · Framestep`;
}

function setNotice(text) {
  Object.assign($("notice"), { textContent: text ?? "", hidden: !text });
}

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

function eventRow({ frame, name, detail }) {
  return make("li", {}, make("span.frame", {}, frame), make("span.name", {}, name), make("span.detail", {}, detail));
}

function makePad(tag) {
  return make("div.pad", {}, BUTTONS.map((name) => make(`${tag}.${name}`, { title: name }, name)));
}

function lightPad(pad, held) {
  for (const key of pad.children) key.classList.toggle("held", held.includes(key.title));
}

// A click leaves the keys with the page: a button that took the focus would take Enter and Space too.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  document.activeElement.blur();
});

// A double click acts once, except on buttons that are meant to be clicked again and again.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

/** Asks the program that serves this page. */
async function ask(request) {
  const response = await fetch(location.pathname, { method: "POST", body: JSON.stringify(request) }).catch(() => {
    throw new Error("The framestep command that served this page has ended.");
  });
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}
