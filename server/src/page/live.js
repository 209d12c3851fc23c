// Keeps the page current: on a notice from the feed, fetches it again and swaps its content.
// @ts-check

const LEAST_PAUSE_MS = 1000;
/** A refresh is followed by a pause this many times its length, however large the store is. */
const PAUSE_FACTOR = 10;
const RECONNECT_MS = 3000;

/** @type {EventSource | undefined} */
let events;
let isStale = false;
let isRefreshing = false;
let shown = content(document).outerHTML;

/** @param {Document} page */
function content(page) {
  return /** @type {HTMLElement} */ (page.querySelector("main"));
}

/** @param {"live" | "offline"} state */
function report(state) {
  const label = /** @type {HTMLElement} */ (document.getElementById("connection"));
  if (label.className !== state) label.className = label.textContent = state;
}

/** A browser has six connections to a server, so a tab that nobody sees holds none. */
function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("/events");
  // Steps may have come while nobody listened.
  events.onopen = events.onmessage = refresh;
  events.onerror = () => {
    report("offline");
    if (events?.readyState === EventSource.CLOSED) setTimeout(listen, RECONNECT_MS);
  };
}

async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale && events?.readyState === EventSource.OPEN) {
    const started = performance.now();
    // A swap would drop the text that the reader has selected.
    if (getSelection()?.type !== "Range") {
      isStale = false;
      try {
        const text = await (await fetch(location.href)).text();
        swap(new DOMParser().parseFromString(text, "text/html"));
        if (events.readyState === EventSource.OPEN) report("live");
      } catch {
        isStale = true;
        report("offline");
      }
    }
    const pause = Math.max(LEAST_PAUSE_MS, (performance.now() - started) * PAUSE_FACTOR);
    await new Promise((resume) => setTimeout(resume, pause));
  }
  isRefreshing = false;
}

/**
 * Shows a newer page, and keeps what is open, what has the focus and what is being read in place.
 * @param {Document} page
 */
function swap(page) {
  const [old, fresh] = [content(document), content(page)];
  if (fresh.outerHTML === shown) return;
  shown = fresh.outerHTML;
  document.title = page.title;

  /** @param {Element} element */
  const twin = (element) => fresh.querySelector(`#${element.id}`);
  /** @param {Element} element */
  const top = (element) => element.getBoundingClientRect().top;
  const landmark = [...old.querySelectorAll("[id]")].findLast((it) => top(it) <= 0 && twin(it));
  const offset = landmark ? top(landmark) : 0;
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const holder = focused?.closest("[id]");
  const link = `[href="${CSS.escape(focused?.getAttribute("href") ?? "")}"]`;
  for (const open of old.querySelectorAll("details[open]")) twin(open)?.setAttribute("open", "");

  old.replaceWith(fresh);
  const successor = holder && (holder === focused ? twin(holder) : twin(holder)?.querySelector(link));
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  const moved = landmark && twin(landmark);
  if (moved) scrollBy(0, top(moved) - offset);
}

document.addEventListener("visibilitychange", listen);
listen();
