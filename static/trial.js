"use strict";

// The number field is the answer, and works without this script. The slider only fills it in, so a slider
// that nobody has touched can never be taken for 50.
const form = document.getElementById("rate");
const slider = document.getElementById("slider");
const { rating, milliseconds } = form.elements;
const problem = document.getElementById("problem");
const shownAt = performance.now();

function show() {
  const isSet = rating.validity.valid;
  if (isSet) {
    slider.value = rating.value;
    problem.hidden = true;
  }
  slider.classList.toggle("unset", !isSet);
  slider.setAttribute("aria-valuetext", isSet ? `${rating.value}%` : "Not set");
}

// A tap right on the hidden thumb moves nothing and so fires no input event.
for (const type of ["input", "pointerup"]) {
  slider.addEventListener(type, () => {
    rating.value = slider.value;
    show();
  });
}
rating.addEventListener("input", show);

form.addEventListener("submit", (event) => {
  milliseconds.value = Math.round(performance.now() - shownAt);
  if (rating.validity.valid) return;
  event.preventDefault();
  // The second half of a double click on the last page's button is not a mistake on this one.
  problem.hidden = milliseconds.value < 500;
});

document.getElementById("scale").hidden = false;
show();
