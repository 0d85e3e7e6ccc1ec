// The page's elements, by their ids. Text from files, maps and the daemon is only ever textContent.

export const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));

export function on(target, event, handler) {
  target.addEventListener(event, handler);
}

export function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

// Leaves an unchanged list alone, as rebuilding would close it under the user's pointer.
export function offer(select, names, chosen) {
  if (JSON.stringify([...select.options].map((option) => option.value)) !== JSON.stringify(names))
    select.replaceChildren(...names.map((name) => new Option(name, name)));
  select.value = chosen;
}

export function showError(error) {
  // fetch() says no more than that it failed.
  const away = error instanceof TypeError ? "Cannot reach the daemon: " : "";
  page.error.textContent = error ? away + error.message : "";
}

// With no stage, the work is over. With no total, the bar only shows that it goes on.
export function showProgress(stage, bytes, total) {
  page.working.hidden = !stage;
  page.stage.textContent = total
    ? `${stage}: ${Math.floor((100 * bytes) / total)}% of ${(total / 1e6).toFixed(1)} MB`
    : `${stage ?? ""}...`;
  if (total) page.progress.value = bytes / total;
  else page.progress.removeAttribute("value");
}
