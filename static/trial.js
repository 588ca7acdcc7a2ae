"use strict";

// Every page works without this script. It adds the sliders, notes time, focus and pasting, and keeps sending an
// answer until the server has it. It needs answering.js.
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

function begin() {
  [shownAt, blurs, pastes, isSending] = [performance.now(), 0, 0, false];
  showSliders();
}

async function send(body) {
  isSending = true;
  stored("setItem", body);
  main.innerHTML = await deliver(body);
  stored("removeItem");
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · ${main.dataset.title}`;
  heading.focus();
  scrollTo(0, 0);
  begin();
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
