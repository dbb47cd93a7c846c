// Written by `parley connect opencode`, which replaces any changes.
import { execFile } from "node:child_process";

/** @type {{command: string[], name: string, entry: string | string[]}} */
const settings = { command: [""], name: "", entry: "" };

/**
 * Starts a turn in the conversation that last went idle, once Parley has mail for it.
 * @type {import("@opencode-ai/plugin").Plugin}
 */
export const Parley = async ({ client, directory }) => {
  // A one-off run must not take over from a conversation's waiter.
  if (process.argv.includes("run")) return {};

  /** @type {Map<string, object>} The agent and model that each conversation last used. */
  const choices = new Map();
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let waiter;
  let isThisSession = false;

  /** @param {string} id */
  async function awaitMail(id) {
    const { data: conversation } = await client.session.get({ path: { id } });
    if (!conversation || conversation.parentID) return;
    const [program, ...args] = settings.command;
    waiter = execFile(program, args, { windowsHide: true }, (error, notice, reason) => {
      if (error && !error.killed) report(reason || error);
      if (!notice) return;
      // Left out, the agent would be the default one, and mail could end plan mode.
      const body = { ...choices.get(id), parts: [{ type: "text", text: notice.trim() }] };
      client.session.promptAsync({ path: { id }, body }).catch(report);
    });
    waiter.stdin?.on("error", () => {}).end(JSON.stringify({ parent_pid: process.pid, cwd: directory }));
  }

  /** @param {unknown} problem */
  function report(problem) {
    client.app.log({ body: { service: "parley", level: "error", message: String(problem) } }).catch(() => {});
  }

  return {
    // A parent folder's plugin is loaded too; only the one that matches the entry in use may act.
    config: async (config) => {
      const entry = config.mcp?.[settings.name];
      isThisSession = String(entry?.command ?? entry?.headers?.["Parley-Session"]) === String(settings.entry);
    },
    "chat.message": async ({ sessionID, variant }, { message }) => {
      choices.set(sessionID, { agent: message.agent, model: message.model, variant });
    },
    event: async ({ event }) => {
      if (isThisSession && event.type === "session.idle") awaitMail(event.properties.sessionID).catch(report);
    },
    dispose: async () => void waiter?.kill(),
  };
};
