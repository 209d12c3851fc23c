// Keeps a served page current, and says so only while it is true.
//
// It asks for the page every second, and the server answers 304 until its revision changes. Unlike
// a stream of notices, that also shows a server that hangs, and steps that were forgotten.
// @ts-check

const POLL_MS = 1000;
const MAX_POLL_MS = 5000;
/** Back off: wait this multiple of the last request's duration, so a large store costs little CPU. */
const BACKOFF_FACTOR = 10;
/** A request that takes longer than this means that the figures may be out of date. */
const SLOW_MS = 2500;
/** This close to the bottom of the page, the reader is taken to be following the newest steps. */
const BOTTOM_PX = 60;

const LABELS = {
  live: "live",
  checking: "checking for new steps",
  paused: "paused while text is selected",
  waiting: "not live: the server does not answer",
  offline: "offline: run stepfeed serve again",
  locked: "this link has expired",
  failed: "not live: the store cannot be read",
};

/** @param {Document} page */
const content = (page) => /** @type {HTMLElement} */ (page.querySelector("main"));
/** @param {Element} element */
const topOf = (element) => element.getBoundingClientRect().top;
const stepCount = () => Number(document.getElementById("newer")?.dataset.steps ?? 0);

/** A session opens at its last page of steps. This address stays on that page when others follow. */
const address = content(document).dataset.address ?? location.href;
let revision = content(document).dataset.revision;
/** The markup as the server sent it, before countdowns and marks changed it. */
let shown = content(document).innerHTML;
/** @type {Document | undefined} */
let heldBack;
let clockOffsetMs = Number(content(document).dataset.now) - Date.now();
let stepsSeen = stepCount();

/** @param {keyof typeof LABELS} state */
function report(state) {
  const label = /** @type {HTMLElement} */ (document.getElementById("connection"));
  if (label.className === state) return;
  label.className = state;
  label.textContent = LABELS[state];
}

async function poll() {
  const started = performance.now();
  if (!document.hidden) {
    const slow = setTimeout(report, SLOW_MS, "waiting");
    report(await refresh().catch(() => "offline"));
    clearTimeout(slow);
  }
  const backoff = Math.min(MAX_POLL_MS, (performance.now() - started) * BACKOFF_FACTOR);
  setTimeout(poll, Math.max(POLL_MS, backoff));
}

/** @returns {Promise<keyof typeof LABELS>} */
async function refresh() {
  const response = await fetch(address, { headers: revision ? { "If-None-Match": `"${revision}"` } : {} });
  if (response.status === 503) return "offline";
  if (response.status !== 304) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = content(page);
    revision = fresh.dataset.revision;
    if (fresh.dataset.now) clockOffsetMs = Number(fresh.dataset.now) - Date.now();
    heldBack = fresh.innerHTML === shown ? undefined : page;
  }
  const trouble = response.status === 401 ? "locked" : response.status >= 500 ? "failed" : undefined;
  if (heldBack) {
    // A swap would drop the selection.
    if (!trouble && getSelection()?.type === "Range") return "paused";
    swap(heldBack);
    heldBack = undefined;
  }
  return trouble ?? "live";
}

/**
 * Shows a newer page, and keeps what is open, what has the focus and what is being read in place.
 * @param {Document} page
 */
function swap(page) {
  const [old, fresh] = [content(document), content(page)];
  shown = fresh.innerHTML;
  document.title = page.title;

  /** @param {Element} element */
  const twin = (element) => fresh.querySelector(`#${CSS.escape(element.id)}`);
  const isFollowing = isAtEnd() && scrollY > 0 && !old.querySelector("tr.target");
  const passed = [...old.querySelectorAll("[id]:not(#newer)")].filter((it) => it.checkVisibility() && topOf(it) <= 0);
  const landmark = passed.findLast(twin);
  const offset = landmark ? topOf(landmark) : 0;
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const holder = focused?.closest("[id]");
  const link = `[href="${CSS.escape(focused?.getAttribute("href") ?? "")}"]`;
  for (const details of old.querySelectorAll("details")) twin(details)?.toggleAttribute("open", details.open);

  old.replaceWith(fresh);
  const successor = holder && (holder === focused ? twin(holder) : twin(holder)?.querySelector(link));
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  const moved = landmark && twin(landmark);
  if (moved) scrollBy(0, topOf(moved) - offset);
  if (isFollowing && document.getElementById("end")) scrollTo(0, document.documentElement.scrollHeight);
  markTarget();
  showNewSteps();
  countDown();
}

/** Whether a session's newest step is on the page, and the page is scrolled to its bottom. */
function isAtEnd() {
  const left = document.documentElement.scrollHeight - scrollY - innerHeight;
  return document.getElementById("end") !== null && left < BOTTOM_PX;
}

/** `:target` does not pass to an element that replaces the target. */
function markTarget() {
  document.querySelector("tr.target")?.classList.remove("target");
  document.getElementById(location.hash.slice(1))?.closest("tr")?.classList.add("target");
}

/** Offers the steps that have come since the newest one was last in sight. */
function showNewSteps() {
  const [cue, end] = [document.getElementById("newer"), document.getElementById("end")];
  if (!cue) return;
  if (end && topOf(end) <= innerHeight) stepsSeen = stepCount();
  const count = stepCount() - stepsSeen;
  cue.hidden = count <= 0;
  cue.textContent = `${count} new ${count === 1 ? "step" : "steps"} ↓`;
}

function countDown() {
  for (const timer of document.querySelectorAll("[data-until]")) {
    const seconds = Math.floor((Number(timer.getAttribute("data-until")) - Date.now() - clockOffsetMs) / 1000);
    const minutes = Math.floor(seconds / 60);
    const left = minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
    timer.textContent = seconds < 0 ? "0 s" : left.replace(/^0 min /, "");
    // The server has to say what follows.
    if (seconds < 0) revision = undefined;
  }
}

try {
  // For `resume.js`. Unlike a cookie, this is not shared with the host's other ports.
  localStorage.setItem("root", document.querySelector("header")?.dataset.root ?? "");
} catch {
  // The browser keeps no data for sites. Only addresses typed without their root need it.
}
addEventListener("hashchange", markTarget);
addEventListener("scroll", showNewSteps, { passive: true });
document.addEventListener("visibilitychange", () => report("checking"));
setInterval(countDown, 1000);
markTarget();
countDown();
poll();
