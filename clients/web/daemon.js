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

  // A request is {path, query, files} or {path, method, body}; only the path is needed.
  // Files report to onProgress(stage, bytes, total).
  async send({ path, query, files, method, body }, signal, onProgress) {
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    const address = query ? `${path}?${query}` : path;
    const response = files
      ? await upload(address, headers, files.length === 1 ? files[0] : formOf(files), signal, onProgress)
      : await fetch(address, { method, body, headers, signal, cache: "no-store" });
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

// Not fetch(), which tells nothing of an upload's progress.
function upload(address, headers, body, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.responseType = "arraybuffer";
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => onProgress("Sending", loaded, total);
    request.upload.onload = () => onProgress("Computing");
    request.onprogress = ({ loaded, total }) => onProgress("Receiving", loaded, total);
    request.onload = () => resolve(new Response(request.response, { status: request.status }));
    request.onerror = () => reject(new TypeError("the upload failed"));
    request.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

function formOf(files) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return form;
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
