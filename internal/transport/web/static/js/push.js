// A button with data-push-key subscribes this browser to Web Push.
import { toast } from "./alert.js";

document.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element && target.closest("[data-push-key]");
  if (!(button instanceof HTMLButtonElement)) return;
  if (!("PushManager" in window)) {
    return toast("This browser offers no push here. On an iPhone or iPad, add Parley to the Home Screen and open it from there.", "alert");
  }
  if ((await Notification.requestPermission()) !== "granted") {
    return toast("Notifications are not allowed for this site. Allow them in the browser's settings and try again.", "alert");
  }
  button.disabled = true;
  const subscription = await subscribe(button.dataset.pushKey).catch(() => undefined);
  button.disabled = false;
  if (!subscription) return toast("This browser could not reach its push service. A private window has none.", "alert");
  const { endpoint, keys } = subscription.toJSON();
  await htmx.ajax("post", "/settings/push", { source: button, swap: "none", values: { endpoint, ...keys } });
});

/** @param {string | undefined} applicationServerKey */
async function subscribe(applicationServerKey) {
  await navigator.serviceWorker.register("/app/worker.js", { scope: "/" });
  const { pushManager } = await navigator.serviceWorker.ready;
  // One that is left from an earlier session may be another account's.
  await (await pushManager.getSubscription())?.unsubscribe();
  return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
}
