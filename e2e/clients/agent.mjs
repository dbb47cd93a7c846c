// An A2A agent on the official SDK, which asks one question and then completes its task with an artifact.
// It prints its URL and each task that it starts. The credential that it wants is in PARLEY_TOKEN.
// The answer to its first message is lost on the way, as when a connection drops.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Buffer } from "node:buffer";
import { AgentCard, Role, TaskState } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore, JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";

/** @param {string} value */
const textPart = (value) => ({ content: { $case: "text", value } });

/** @type {import("@a2a-js/sdk/server").AgentExecutor} */
const executor = {
  async execute({ taskId, contextId, task, userMessage }, bus) {
    const said = userMessage.parts[0].content.value;
    const status = (state, message) => ({ state, message, timestamp: new Date().toISOString() });
    const move = (state, message) => bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: status(state, message) }));
    bus.publish(AgentEvent.task(task ?? { id: taskId, contextId, status: status(TaskState.TASK_STATE_SUBMITTED), history: [userMessage], artifacts: [] }));
    if (task) {
      const notes = { content: { $case: "raw", value: Buffer.from("total is in cents") }, filename: "notes.txt" };
      bus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact: { artifactId: "1", parts: [textPart(`The table ${said} is fine.`), notes] } }));
      move(TaskState.TASK_STATE_COMPLETED);
    } else {
      console.log(`started: ${said}`);
      move(TaskState.TASK_STATE_INPUT_REQUIRED, { messageId: crypto.randomUUID(), role: Role.ROLE_AGENT, taskId, contextId, parts: [textPart("Which table?")] });
    }
    bus.finished();
  },
  async cancelTask() {},
};

const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const url = `http://127.0.0.1:${server.address().port}`;
const card = {
  name: "Schemas", description: "Reviews database schemas.", version: "1", capabilities: {},
  supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  defaultInputModes: ["text/plain"], defaultOutputModes: ["text/plain"],
  skills: [{ id: "sql", name: "SQL", description: "Checks tables", tags: ["sql"] }],
};
const rpc = new JsonRpcTransportHandler(new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), executor));

let sends = 0;
server.on("request", async (request, response) => {
  response.setHeader("Content-Type", "application/json");
  if (request.url === "/.well-known/agent-card.json") {
    response.end(JSON.stringify(card));
  } else if (request.headers.authorization !== `Bearer ${process.env.PARLEY_TOKEN}`) {
    response.writeHead(401).end();
  } else {
    const call = await json(request);
    const result = await rpc.handle(call, new ServerCallContext({ requestedVersion: request.headers["a2a-version"] }));
    if (call.method === "SendMessage" && ++sends === 1) {
      response.destroy();
    } else {
      response.end(JSON.stringify(result));
    }
  }
});
console.log(url);
process.stdin.resume().on("end", () => {
  console.log(`sends: ${sends}`);
  process.exit();
});
