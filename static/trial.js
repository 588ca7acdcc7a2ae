"use strict";

// Every page works without this script. It adds the sliders, notes time, focus and pasting, and keeps sending an
// answer until the server has it.
const main = document.querySelector("main");
const PENDING = `pending ${location.pathname}`;
let shownAt, blurs, pastes, isSending;

// A browser may forbid storage. Then an unsaved answer is asked for again after a reload.
function stored(action, ...values) {
  try {
    return sessionStorage[action](PENDING, ...values);
  } catch {
    return null;
  }
}

// The number field is the answer. The slider only fills it in, so one that nobody has touched is never taken for 50.
function showValue(field) {
  const [slider, number] = field.querySelectorAll("input");
  const isSet = number.validity.valid;
  if (isSet) slider.value = number.value;
  slider.classList.toggle("unset", !isSet);
  slider.setAttribute("aria-valuetext", isSet ? `${number.value}%` : slider.dataset.unset);
}

function begin() {
  [shownAt, blurs, pastes, isSending] = [performance.now(), 0, 0, false];
  for (const field of main.querySelectorAll("[data-percent]")) {
    field.querySelector(".scale").hidden = false;
    showValue(field);
  }
}

// A tap right on the hidden thumb moves nothing and so fires no input event.
for (const type of ["input", "pointerup"]) {
  main.addEventListener(type, ({ target }) => {
    const field = target.closest("fieldset");
    if (!field || (type === "pointerup" && target.type !== "range")) return;
    if (target.type === "range") field.querySelector("[type=number]").value = target.value;
    if ("percent" in field.dataset) showValue(field);
    if (!field.querySelector(":invalid")) field.querySelector(".problem")?.setAttribute("hidden", "");
  });
}

async function send(body) {
  isSending = true;
  stored("setItem", body);
  for (const control of main.querySelectorAll("form :is(input, button)")) control.disabled = true;
  const slow = setTimeout(() => (document.getElementById("unsaved").hidden = false), 2000);
  for (let wait = 250; ; wait = Math.min(2 * wait, 4000)) {
    try {
      const headers = { "Content-Type": "application/x-www-form-urlencoded", "X-Step": "1" };
      const response = await fetch(location.pathname, { method: "POST", body, headers, signal: AbortSignal.timeout?.(15000) });
      const page = await response.text();
      // A hotel's sign-in page also answers 200.
      if (response.ok && response.headers.has("X-Step")) {
        clearTimeout(slow);
        stored("removeItem");
        main.innerHTML = page;
        const heading = main.querySelector("h1");
        document.title = `${heading.textContent} · ${main.dataset.title}`;
        heading.focus();
        scrollTo(0, 0);
        return begin();
      }
    } catch {
      // The network is down, and the loop goes on.
    }
    document.getElementById("unsaved").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, wait * (1 + Math.random())));
  }
}

main.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  const milliseconds = Math.round(performance.now() - shownAt);
  // The second half of a double click on the last page's button is no answer to this one.
  if (isSending || (event.submitter?.dataset.isRepeat && milliseconds < 500)) return;
  const faulty = [...form.querySelectorAll("fieldset:has(:invalid)")];
  for (const field of faulty) field.querySelector(".problem").hidden = false;
  if (faulty.length) return faulty[0].querySelector("input:invalid").focus();
  send(new URLSearchParams([...new FormData(form), ...Object.entries({ milliseconds, blurs, pastes })]).toString());
});
main.addEventListener("click", ({ target, detail }) => target.matches("button") && (target.dataset.isRepeat = detail > 1 ? "1" : ""));
addEventListener("blur", () => blurs++);
addEventListener("paste", () => pastes++);
addEventListener("beforeunload", (event) => isSending && event.preventDefault());

begin();
const unsent = stored("getItem");
if (unsent && new URLSearchParams(unsent).get("step") === main.querySelector("[name=step]")?.value) send(unsent);
