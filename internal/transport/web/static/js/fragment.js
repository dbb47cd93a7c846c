// A link to a card keeps its fragment through signing in. The server never sees one.

for (const field of document.querySelectorAll("input[name=next]")) {
  const next = field.getAttribute("value") ?? "";
  if (!next.includes("#")) field.setAttribute("value", next + location.hash);
}
