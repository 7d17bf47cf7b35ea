// Comforts only: every page works without this script.

const REFRESH_MILLISECONDS = 2000;
const ANSWER_MILLISECONDS = 30000;
const FOCUSABLE = "a, button, [tabindex]";

function localiseTimes(root) {
  const two = (number) => String(number).padStart(2, "0");
  for (const time of root.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    const day = [at.getFullYear(), two(at.getMonth() + 1), two(at.getDate())].join("-");
    time.title = time.textContent;
    time.textContent = `${day} ${two(at.getHours())}:${two(at.getMinutes())}`;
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

// The server refuses an oversized body before the console can word the refusal.
function limitSize(input) {
  input.addEventListener("change", () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > Number(input.dataset.most) ? input.dataset.tooLarge : "");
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
document.querySelectorAll("[data-most]").forEach(limitSize);
document.querySelectorAll("form[method=post]").forEach(sendOnce);
document.querySelectorAll("[data-live]").forEach(follow);
