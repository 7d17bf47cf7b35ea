// Comforts only: every page works without this script.

const REFRESH_MILLISECONDS = 2000;
const ANSWER_MILLISECONDS = 30000;
const FOCUSABLE = "a, button, [tabindex]";

function localTime(_whole, day, clock) {
  const at = new Date(`${day}T${clock}Z`);
  const shifted = new Date(at - at.getTimezoneOffset() * 60000).toISOString();
  return `${shifted.slice(0, 10)} ${shifted.slice(11, 11 + clock.length)}`;
}

// An option can hold no <time>, so a list whose options begin with one is marked instead.
function localiseTimes(root) {
  for (const shown of root.querySelectorAll("time, [data-times] option")) {
    shown.title = shown.textContent;
    shown.textContent = shown.textContent.replace(/^(\S+) (\S+) UTC/, localTime);
  }
}

// The focus keeps its place among the controls, so that a refresh does not lose a keyboard's way.
function replaceKeepingFocus(region, fresh) {
  const place = [...region.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  region.replaceChildren(...fresh.childNodes);
  region.querySelectorAll(FOCUSABLE)[place]?.focus({ preventScroll: true });
}

async function freshPage() {
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(ANSWER_MILLISECONDS) });
  if (answer.status >= 500) return null;
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

// `data-live` lasts while the content may change. With "page", its end changes the whole page.
async function follow(region) {
  const announcer = document.getElementById("announcer");
  let shown = "";
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
    // The server may be restarting: an answer that fails, stalls or breaks off is asked for again.
    const page = document.hidden ? null : await freshPage().catch(() => null);
    if (!page) continue;
    const fresh = page.getElementById("live");
    const ended = !fresh?.hasAttribute("data-live");
    if (!fresh || (ended && region.dataset.live === "page")) return location.reload();
    if (announcer && announcer.textContent !== fresh.dataset.say) {
      announcer.textContent = fresh.dataset.say;
    }
    if (fresh.innerHTML !== shown) {
      shown = fresh.innerHTML;
      localiseTimes(fresh);
      replaceKeepingFocus(region, fresh);
    }
    if (ended) return;
  }
}

function checkUpload(input) {
  input.addEventListener("change", () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > Number(input.dataset.most) ? input.dataset.tooLarge : "");
    // Said now, since a refusal would make the sender choose every file again.
    const label = input.form.elements.label;
    if (!label) return;
    label.required = input.files.length > 1;
    label.labels[0].querySelector(".quiet").hidden = label.required;
  });
}

function sendOnce(form) {
  form.addEventListener("submit", (event) => {
    if (form.hasAttribute("aria-busy")) event.preventDefault();
    form.setAttribute("aria-busy", "true");
  });
  addEventListener("pageshow", () => form.removeAttribute("aria-busy"));
}

localiseTimes(document);
document.querySelector("[data-focus]")?.focus();
document.querySelectorAll("[data-most]").forEach(checkUpload);
document.querySelectorAll("form[method=post]").forEach(sendOnce);
document.querySelectorAll("[data-live]").forEach(follow);
