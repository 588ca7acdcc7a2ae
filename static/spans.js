"use strict";

// The editor for cues and their scopes. It counts UTF-16 units, as the browser does, and its field holds code points.
class SpanEditor {
  constructor(form) {
    ({ text: this.text, labels: this.labels } = JSON.parse(form.querySelector("#editor").textContent));
    this.form = form;
    this.passage = form.querySelector(".passage");
    this.field = form.elements.spans;
    const cut = (granularity) => [...new Intl.Segmenter(undefined, { granularity }).segment(this.text)];
    const filled = (parts) => parts.filter(({ segment }) => segment.trim()).map(({ index, segment }) => [index, index + segment.length]);
    this.characters = filled(cut("grapheme"));
    this.words = filled(cut("word"));
    this.units = this.words;
    this.anchor = this.head = this.words[0];
    this.passage.addEventListener("keydown", (event) => this.onKey(event));
    this.passage.addEventListener("click", (event) => getSelection().isCollapsed && this.onClick(event));
    form.addEventListener("click", ({ target }) => this.onButton(target.closest("button")?.dataset ?? {}));
    this.load();
  }

  load() {
    const starts = [0];
    for (const character of this.text) starts.push(starts.at(-1) + character.length);
    const inUnits = (span) => span && [starts[span.start], starts[span.end]];
    this.cues = JSON.parse(this.field.value || "[]").map((span) => ({ at: inUnits(span), label: span.label, scope: inUnits(span.scope) }));
    this.current = this.cues.at(-1);
    this.store();
  }

  store() {
    const points = (end) => [...this.text.slice(0, end)].length;
    const stored = (at) => at && { start: points(at[0]), end: points(at[1]), text: this.text.slice(...at) };
    this.field.value = JSON.stringify(this.cues.map(({ at, label, scope }) => ({ ...stored(at), label, scope: stored(scope) ?? null })));
    this.draw();
  }

  get picked() {
    return [Math.min(this.anchor[0], this.head[0]), Math.max(this.anchor[1], this.head[1])];
  }

  offsetOf(node, offset) {
    const before = new Range();
    before.setStart(this.passage, 0);
    before.setEnd(node, offset);
    return Math.min(before.toString().length, this.text.length);
  }

  // A selection by mouse or touch grows to whole characters, and loses the spaces at its ends.
  takeSelection() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(this.passage)) return;
    const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
    const [start, end] = [this.offsetOf(startContainer, startOffset), this.offsetOf(endContainer, endOffset)];
    const inside = this.characters.filter(([from, to]) => to > start && from < end);
    if (inside.length) [this.anchor, this.head] = [inside[0], inside.at(-1)];
    selection.removeAllRanges();
  }

  onClick({ shiftKey }) {
    const { focusNode, focusOffset } = getSelection();
    if (!this.passage.contains(focusNode)) return;
    const at = this.offsetOf(focusNode, focusOffset);
    this.moveTo(this.words.find(([, end]) => end >= at), shiftKey);
  }

  moveTo(unit, extendsPick) {
    if (!unit) return;
    this.head = unit;
    if (!extendsPick) this.anchor = unit;
    this.draw(this.text.slice(...this.picked));
    this.passage.querySelector(".head")?.scrollIntoView({ block: "nearest" });
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const after = () => this.units.filter(([start]) => start >= this.head[1]);
    const before = () => this.units.filter(([, end]) => end <= this.head[0]).reverse();
    const ahead = (units) => units[Math.min(7, units.length - 1)];
    const moves = {
      ArrowRight: () => after()[0],
      ArrowLeft: () => before()[0],
      ArrowDown: () => ahead(after()),
      ArrowUp: () => ahead(before()),
      Home: () => this.units[0],
      End: () => this.units.at(-1),
    };
    const actions = {
      c: () => {
        this.units = this.units === this.words ? this.characters : this.words;
        this.moveTo(this.units.find(([, end]) => end > this.head[0]), false);
      },
      "[": () => this.cycle(-1),
      "]": () => this.cycle(1),
      Backspace: () => this.remove(this.current),
      Delete: () => this.remove(this.current),
    };
    if (!(event.key in moves || event.key in actions)) return;
    event.preventDefault();
    this.takeSelection();
    if (event.key in moves) this.moveTo(moves[event.key](), event.shiftKey);
    else actions[event.key]();
  }

  onButton({ label, scope, remove, choose }) {
    if ([label, scope, remove, choose].every((value) => value === undefined)) return;
    this.takeSelection();
    if (label) this.mark(Number(label));
    else if (scope) this.setScope();
    else if (remove) this.remove(this.cues[remove]);
    else this.choose(this.cues[choose]);
    this.passage.focus({ preventScroll: true });
  }

  // The same words may have two labels. Giving them one that they have takes it away.
  mark(label) {
    const same = this.cues.find((cue) => `${cue.at}` === `${this.picked}` && cue.label === label);
    if (same) return this.remove(same);
    this.cues.push((this.current = { at: this.picked, label }));
    this.cues.sort((a, b) => a.at[0] - b.at[0] || a.at[1] - b.at[1]);
    this.changed(`Marked as ${this.labels[label]}`);
  }

  setScope() {
    if (!this.current) return this.draw("Mark a cue first");
    this.current.scope = `${this.current.scope}` === `${this.picked}` ? null : this.picked;
    this.changed(this.current.scope ? "Scope set" : "Scope removed");
  }

  remove(cue) {
    if (!cue) return;
    this.cues = this.cues.filter((each) => each !== cue);
    this.current = this.cues.at(-1);
    this.changed("Cue removed");
  }

  cycle(by) {
    if (this.cues.length) this.choose(this.cues.at((this.cues.indexOf(this.current) + by) % this.cues.length));
  }

  choose(cue) {
    this.current = cue;
    this.anchor = this.head = cue.at;
    this.draw(`${this.text.slice(...cue.at)}: ${this.labels[cue.label]}`);
  }

  changed(news) {
    this.store();
    this.form.querySelector("#news").textContent = news;
    this.field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Texts go in as text nodes only, so markup in them stays text and the offsets hold.
  draw(news = "") {
    const element = (tag, className, ...children) => {
      const made = Object.assign(document.createElement(tag), { className });
      made.append(...children);
      return made;
    };
    const button = (className, data, text) => {
      const made = Object.assign(element("button", className, text), { type: "button" });
      Object.assign(made.dataset, data);
      return made;
    };
    const stretches = [[0, this.text.length], this.picked, this.head, this.current?.scope ?? [], ...this.cues.map((cue) => cue.at)];
    const cuts = [...new Set(stretches.flat())].sort((a, b) => a - b);
    this.passage.replaceChildren(...cuts.slice(1).map((end, place) => {
      const covers = (at) => at && at[0] <= cuts[place] && end <= at[1];
      const own = this.cues.filter((cue) => covers(cue.at));
      const names = [own.length && `cue label-${own.at(-1).label % 7}`, own.length > 1 && "layered"];
      names.push(covers(this.current?.scope) && "in-scope", covers(this.picked) && "picked", covers(this.head) && "head");
      return element("span", names.filter(Boolean).join(" "), this.text.slice(cuts[place], end));
    }));
    this.form.querySelector(".cues").replaceChildren(...this.cues.map((cue, place) => {
      const scope = element("span", "muted", cue.scope ? `, over “${this.text.slice(...cue.scope)}”` : "");
      const words = button(`cue label-${cue.label % 7}`, { choose: place }, this.text.slice(...cue.at));
      const row = element("li", "", words, element("span", "", this.labels[cue.label], scope), button("plain", { remove: place }, "Remove"));
      row.ariaCurrent = cue === this.current ? "true" : null;
      return row;
    }));
    this.form.querySelector("#news").textContent = news;
  }
}
