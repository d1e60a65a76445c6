// Lets the Listen page open with no network, and shows pushes. /service-worker.js sets `self.release`, and runs this.
const FILES = `files-${self.release.version}`;
const PAGES = "pages"; // These hold a household's names, so logging out drops them.
const OFFLINE = "/offline/";
const PATIENCE_MS = 4000;

self.addEventListener("install", (event) => {
  const wanted = [OFFLINE, ...self.release.files].map((url) => new Request(url, { cache: "no-cache" }));
  event.waitUntil(caches.open(FILES).then((cache) => cache.addAll(wanted)).then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => {
  const dropOld = (names) => Promise.all(names.filter((name) => ![FILES, PAGES].includes(name)).map((name) => caches.delete(name)));
  event.waitUntil(caches.keys().then(dropOld).then(() => self.clients.claim()).then(keepOpenPages));
});

const isKept = (url) => new URL(url).pathname.startsWith("/listen/");
const stored = (url) => caches.match(url, { ignoreSearch: true, ignoreVary: true });

async function keep(url, response) {
  const cache = await caches.open(PAGES);
  const { pathname } = new URL(url);
  if (response.ok && !response.redirected) await cache.put(pathname, response);
  else if (response.status < 500) await cache.delete(pathname);
}

// A first visit is over before this worker starts.
async function keepOpenPages() {
  const urls = (await self.clients.matchAll()).map(({ url }) => url).filter(isKept);
  await Promise.allSettled(urls.map(async (url) => keep(url, await fetch(url))));
}

/** The network's answer, so that scripts always match their page; but the kept copy if that is slow or a failure. */
async function freshOrStored(request, fresh) {
  const copy = await stored(request.url);
  if (!copy) return fresh;
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, copy));
  return Promise.race([fresh.then((response) => (response.status >= 500 ? copy : response), () => copy), late]);
}

self.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (request.method !== "GET" || /^\/(api|admin|audio)\//.test(pathname)) return;
  if (self.release.files.includes(pathname)) return event.respondWith(freshOrStored(request, fetch(request)));
  if (request.mode !== "navigate") return;
  let answer = fetch(request);
  if (isKept(request.url)) {
    event.waitUntil(answer.then((response) => keep(request.url, response.clone()), () => {}));
    answer = freshOrStored(request, answer);
  }
  event.respondWith(answer.catch(() => stored(OFFLINE)));
});

self.addEventListener("push", (event) => {
  const { title, body, url, tag } = event.data.json();
  event.waitUntil(self.registration.showNotification(title, { body, tag, data: { url }, icon: "/static/app/icon-192.png" }));
});

// Never in a window that shows another page, which may be the one that is listening.
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  const { href } = new URL(event.notification.data.url ?? "/", location.origin);
  const show = (windows) => windows.find(({ url }) => url === href)?.focus() ?? self.clients.openWindow(href);
  event.waitUntil(self.clients.matchAll({ type: "window" }).then(show));
});
