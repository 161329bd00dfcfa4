// Show the current step, and turn clicks and keys into changes of the state.

/**
 * By its section's id, each step's `draw(data, state, section)`. That returns `scenes` (shapes for
 * each picture), `texts` (for each data-show) and `handles` (see dragging.js). If more settings
 * than `data.evidence` bear the answer out, it also says whether these do, as `evident`.
 */
const STEPS = {};

function current() {
  const state = readState();
  const field = `guess${state.step}`;
  return { state, field, guess: state[field], section: sections[state.step - 1] };
}

function render() {
  const { state, guess, section } = current();
  const data = DATA[section.id];
  const find = (attribute) => section.querySelectorAll(`[data-${attribute}]`);
  for (const each of sections) each.hidden = each !== section;
  section.classList.toggle("revealed", guess !== UNASKED);
  for (const button of form.querySelectorAll("nav button, .guesses button")) {
    const chosen = state[button.dataset.field] === Number(button.value);
    button.setAttribute(button.closest("nav") ? "aria-current" : "aria-pressed", chosen);
  }

  const drawn = STEPS[section.id](data, state, section);
  const asAsked = Object.entries(data.evidence).every(([name, value]) => same(state[name], value));
  section.classList.toggle("evident", drawn.evident ?? asAsked);
  for (const node of find("scene")) {
    node.innerHTML = drawn.scenes[node.dataset.scene].flat(Infinity).join("");
  }
  const texts = { mark: mark(section, guess), ...drawn.texts };
  for (const node of find("show")) {
    const text = String(texts[node.dataset.show]);
    if (node.textContent !== text) node.textContent = text; // or a screen reader says it again
  }
  placeHandles(section, drawn.handles);
  keepLabelsInside(section);
}

function mark(section, guess) {
  const right = section.querySelector(".right");
  const chosen = section.querySelector(`.guesses [value="${guess}"]`);
  const opening = chosen === right ? "Right. " : chosen ? `You chose “${chosen.textContent}”. ` : "";
  return `${opening}The answer is “${right.textContent}”.`;
}

function change(fields) {
  setFields(fields);
  render();
  saveUrlSoon();
}

/** Start reading the step at its title. */
function arrive() {
  render();
  scrollTo(0, 0);
  current().section.querySelector("h2").focus({ preventScroll: true });
}

function turnTo(step) {
  if (!sections[step - 1] || step === readState().step) return;
  saveUrl();
  setFields({ step });
  history.pushState(visit, "", stateUrl());
  arrive();
}

/** Show the answer, and put the pictures where they bear it out. */
function reveal(guess) {
  const { field, section } = current();
  change({ [field]: guess, ...(section.matches(".evident") ? {} : DATA[section.id].evidence) });
  // After scrollIntoView, Firefox undoes the scrolling of the next Page Down.
  const { top, bottom } = section.querySelector(".answer").getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) scrollBy(0, top - 8);
}

function press(button) {
  const { field, guess, section } = current();
  if (button.dataset.field === "step") return turnTo(Number(button.value));
  if (button.closest(".guesses")) return reveal(button.value);
  // The others hide themselves. The focus goes to text, where a second Enter does nothing.
  if (button.matches(".again")) change({ [field]: UNASKED });
  else reveal(guess || SHOWN);
  section.querySelector(button.matches(".again") ? ".question" : ".answer").focus({ preventScroll: true });
}

/** Scroll to the next thing that is cut off below. Says whether there was one. */
function scrollOn(section) {
  const controls = section.querySelector(".controls");
  const covered = getComputedStyle(controls).position === "sticky" ? controls.offsetHeight : 0;
  const parts = ".story > *, .controls, figure, .facts > *, .proof :is(h3, p, li)";
  const boxes = [...section.querySelectorAll(parts)]
    .filter((node) => getComputedStyle(node).visibility === "visible")
    .map((node) => node.getBoundingClientRect())
    .filter(({ height, bottom }) => height && bottom > innerHeight + 1);
  if (!boxes.length) return false;
  const top = Math.min(...boxes.map((box) => box.top)) - covered;
  const before = scrollY;
  scrollBy(0, top > 8 ? top - 4 : 0.8 * (innerHeight - covered)); // it may be taller than the screen
  return scrollY > before;
}

/** A presenter's remote sends these keys. They pass by nothing that has not been on the screen. */
function turnPage(event) {
  if (!["PageDown", "PageUp"].includes(event.key) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const { state, guess, section } = current();
  if (event.key === "PageUp") {
    if (scrollY >= 1) scrollBy(0, -0.8 * innerHeight);
    else turnTo(state.step - 1);
  } else if (!scrollOn(section)) {
    if (guess === UNASKED) reveal(SHOWN);
    else turnTo(state.step + 1);
  }
}

let lastPressed;

/** A button changes what lies under the pointer, so the rest of a double click is dropped. */
function click(event) {
  if (event.detail > 1 && lastPressed) return event.preventDefault();
  lastPressed = event.target.closest("button");
  if (lastPressed) press(lastPressed);
}

function start() {
  history.scrollRestoration = "manual";
  form.addEventListener("input", () => change({}));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("click", click);
  form.addEventListener("mousedown", (event) => {
    if (event.detail > 1 && lastPressed) event.preventDefault(); // it would select a word
  });
  form.querySelectorAll("svg").forEach(watchHandles);
  addEventListener("keydown", turnPage);
  addEventListener("popstate", () => {
    loadUrl();
    arrive();
  });
  loadUrl();
  render();
}
