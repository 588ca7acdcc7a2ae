"use strict";

// What participants' and annotators' pages share: the slider, and sending an answer until the server has it.
const main = document.querySelector("main");

// The number field is the answer. The slider only fills it in, so one that nobody has touched is never taken for 50.
function showValue(field) {
  const [slider, number] = field.querySelectorAll("input");
  const isSet = number.validity.valid;
  if (isSet) slider.value = number.value;
  slider.classList.toggle("unset", !isSet);
  slider.setAttribute("aria-valuetext", isSet ? `${number.value}%` : slider.dataset.unset);
}

function showSliders() {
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

// The next step's page. `isRefusal` tells a reply that no retry will change, for which the result is null.
async function deliver(body, isRefusal = () => false) {
  for (const control of main.querySelectorAll("form :is(input, button)")) control.disabled = true;
  const slow = setTimeout(() => (document.getElementById("unsaved").hidden = false), 2000);
  for (let wait = 250; ; wait = Math.min(2 * wait, 4000)) {
    try {
      const headers = { "Content-Type": "application/x-www-form-urlencoded", "X-Step": "1" };
      const response = await fetch(location.pathname, { method: "POST", body, headers, signal: AbortSignal.timeout?.(15000) });
      const page = await response.text();
      // A hotel's sign-in page also answers 200.
      const isNext = response.ok && response.headers.has("X-Step");
      if (isNext || isRefusal(response)) {
        clearTimeout(slow);
        return isNext ? page : null;
      }
    } catch {
      // The network is down, and the loop goes on.
    }
    document.getElementById("unsaved").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, wait * (1 + Math.random())));
  }
}
