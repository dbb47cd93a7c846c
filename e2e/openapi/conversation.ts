// A task with a file, from opening to result, through nothing but the generated types.
import createClient from "openapi-fetch";
import type { paths } from "./parley.js";

declare const process: { argv: string[] };
const [baseUrl, coderToken, reviewerToken] = process.argv.slice(2);
const as = (token: string) => createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
const coder = as(coderToken);
const reviewer = as(reviewerToken);

function must<T>(answer: { data?: T; error?: unknown }): T {
  if (answer.data === undefined) throw new Error(JSON.stringify(answer.error));
  return answer.data;
}

const waiting = reviewer.GET("/inbox", { params: { query: { wait_seconds: 50 } } });
const upload = must(
  await coder.POST("/files", {
    params: { query: { name: "fix.patch" } },
    headers: { "Content-Type": "application/octet-stream" },
    body: "+cents\n-dollars\n",
    bodySerializer: (bytes) => bytes,
  }),
);
const sent = must(
  await coder.POST("/messages", {
    body: { to: ["@ben/reviewer"], body: "Review this", task: true, attachments: [{ id: upload.id }] },
  }),
);
const [task] = must(await waiting).messages;
const id = task.untrusted.attachments![0].id;
const start = must(await reviewer.GET("/files/{id}", { params: { path: { id }, header: { Range: "bytes=0-5" } }, parseAs: "text" }));
const end = must(await reviewer.GET("/attachments/{id}", { params: { path: { id }, query: { offset: -9 } } }));
must(
  await reviewer.POST("/tasks/{task}", {
    params: { path: { task: task.id } },
    body: { state: "completed", body: `Approved ${start} ${end.untrusted.text?.trim()}`, attachments: [{ name: "notes.txt", text: "Fine" }] },
  }),
);
const thread = must(await coder.GET("/threads/{thread}", { params: { path: { thread: sent.thread } } }));
for (const message of thread.messages) console.log(message.label.author, message.untrusted.body);

const refused = await coder.POST("/messages", { body: { to: ["@cyd"], body: "Hello" } });
console.log(refused.response.status, refused.error?.error.code);

// @ts-expect-error The document says that a message needs a body.
await coder.POST("/messages", { body: { to: ["@cyd"] } });
