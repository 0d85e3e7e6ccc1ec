// Requests to the daemon that served the page. Paths are relative, so it may sit under a proxy's prefix.

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const mapPath = (name) => `v1/maps/${encodeURIComponent(name)}`;

export class Daemon {
  token = "";

  // A request is {path, query, files}; only the path is needed.
  async send({ path, query, files }, signal) {
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    const init = { headers, signal, cache: "no-store" };
    if (files) {
      init.method = "POST";
      init.body = files.length === 1 ? files[0] : formOf(files);
    }
    const response = await fetch(query ? `${path}?${query}` : path, init);
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw new Refusal(response.status, problem.detail ?? `HTTP status ${response.status}`);
  }

  async document(request, signal) {
    return (await this.send(request, signal)).json();
  }

  // Calls back for the current version and each new one, until the stream ends.
  // Not EventSource, which cannot send a token.
  async listen(name, onChange, signal) {
    const response = await this.send({ path: `${mapPath(name)}/events` }, signal);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      if (lines.some((line) => line.startsWith("data:"))) onChange();
    }
  }

  curl({ path, query, files }) {
    const words = ["curl", "--fail-with-body"];
    // The token stays out of the clipboard and the shell's history.
    if (this.token) words.push('-H "Authorization: Bearer $GRIDMAPD_TOKEN"');
    if (files?.length === 1) words.push("--data-binary", quoted(`@./${files[0].name}`));
    else for (const { name } of files ?? []) words.push("-F", quoted(`file=@"./${name.replace(/["\\]/g, "\\$&")}"`));
    const address = new URL(`${path}?${String(query).replaceAll("%2C", ",")}`, document.baseURI);
    return [...words, quoted(address.href), "-o grid.json"].join(" ");
  }
}

function formOf(files) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return form;
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
