// Sends an address that was typed without the page's root, such as `/breaks`, to the root that this
// browser last had.
// @ts-check

const root = localStorage.getItem("root");
const hasRoot = /^\/[0-9a-f]{16}(\/|$)/.test(location.pathname);
if (root && !hasRoot && !new URLSearchParams(location.search).has("token")) {
  location.replace(root + location.pathname + location.search + location.hash);
}
