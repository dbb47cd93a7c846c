// The service worker. It shows pushes and opens their cards. It handles no requests and stores nothing.

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (/** @type {ExtendableEvent} */ event) => event.waitUntil(self.clients.claim()));

self.addEventListener("push", (/** @type {PushEvent} */ event) => {
  const { title, path } = event.data.json();
  // One tag, so that the latest count replaces the last.
  const options = { body: "Open Parley to see.", icon: "/app/icon-192.png", tag: "needs-you", renotify: true, data: path };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (/** @type {NotificationEvent} */ event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

/**
 * Uses a window only if it is on the queue already, because another may hold unsent text.
 * @param {string} path
 */
async function show(path) {
  const windows = await self.clients.matchAll({ type: "window" });
  const queue = windows.find(({ url }) => new URL(url).pathname === "/");
  if (!queue) return self.clients.openWindow(path);
  await queue.focus();
  return queue.navigate(path);
}
