// Sends the text to the server, which answers with it marked up.

const element = (id) => document.getElementById(id);
const FORMATS = { md: "markdown", markdown: "markdown", html: "html", htm: "html" };
const MAX_FILE_BYTES = 8 << 20;
let format = "text";
let latest = 0;

function tell(message, failed = false) {
  element("status").textContent = message;
  element("status").classList.toggle("failed", failed);
}

async function check() {
  const text = element("text").value;
  const request = ++latest;
  if (!text.trim()) {
    element("result").replaceChildren();
    return tell("There is no text to check.", true);
  }
  tell("Checking…");
  const headers = { "Content-Type": "application/json" };
  if (element("token").value) headers.Authorization = `Bearer ${element("token").value.trim()}`;
  let response, answer;
  try {
    response = await fetch("marked", { method: "POST", headers, body: JSON.stringify({ text, format }) });
    answer = await response.json();
  } catch {
    answer = { detail: "The server does not answer. Is kgtoolkit serve still running?" };
  }
  if (request !== latest) return;
  element("result").innerHTML = answer.html ?? "";
  element("result").classList.toggle("stale", text !== element("text").value);
  element("result").querySelectorAll("article").forEach(chooseGravest);
  tell(answer.detail ?? answer.standing, !answer.html);
  if (response?.status === 401) {
    element("login").hidden = false;
    element("token").focus();
  }
}

async function load(file) {
  if (!file) return;
  if (file.size > MAX_FILE_BYTES) return tell(`${file.name} is too large for this page; use kgtoolkit score.`, true);
  try {
    element("text").value = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return tell(`${file.name} is not UTF-8 text.`, true);
  }
  format = FORMATS[file.name.split(".").pop().toLowerCase()] ?? "text";
  check();
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) check();
});
element("text").addEventListener("beforeinput", ({ target }) => {
  if (target.selectionEnd - target.selectionStart === target.value.length) format = "text"; // the file is replaced
});
element("text").addEventListener("input", () => {
  element("result").classList.add("stale");
  tell("");
});
element("open").addEventListener("click", () => element("file").click());
element("file").addEventListener("change", async ({ target }) => {
  await load(target.files[0]);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element("form").classList.toggle("dropping", type === "dragover");
    if (type === "drop") load(event.dataTransfer.files[0]);
  });
}
