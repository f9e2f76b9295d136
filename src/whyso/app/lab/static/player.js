// The one player: play, pause, step, scrub and reset, over a number of frames.

export class Player {
  index = 0;
  length = 1;
  timer = null;

  // `shown` hears of each frame, and `rested` of one that the user chose to stop at.
  constructor(place, stepSeconds, shown, rested) {
    Object.assign(this, { place, stepSeconds, shown, rested, range: place.querySelector("input") });
    const actions = {
      reset: () => this.rest(0),
      back: () => this.rest(this.index - 1),
      next: () => this.rest(this.index + 1),
      play: () => (this.timer ? this.rest(this.index) : this.play()),
    };
    for (const button of place.querySelectorAll("[data-does]")) button.onclick = actions[button.dataset.does];
    this.range.oninput = () => this.rest(this.range.value - 1);
    addEventListener("keydown", (event) => {
      // A presenter's clicker sends these keys. Controls that use one keep it.
      const action = { " ": "play", ArrowLeft: "back", ArrowRight: "next", PageUp: "back", PageDown: "next" }[event.key];
      const isTaken = event.target.closest(`input, select, textarea, .board, .handle, .reason${event.key === " " ? ", summary, button:not([data-does])" : ""}`);
      if (!action || isTaken || event.altKey || place.closest("[hidden]")) return;
      event.preventDefault();
      if (event.key === " ") event.target.closest("[data-does]")?.blur();
      actions[action]();
    });
  }

  get isAtEnd() {
    return this.index >= this.length - 1;
  }

  // New frames after a change. At the end it stays there, so that a drag shows its outcome at once.
  load(length, index = this.isAtEnd && !this.timer ? length - 1 : this.index) {
    this.length = length;
    this.go(index);
  }

  play() {
    this.pause();
    this.timer = setInterval(() => this.go(this.index + 1), 1000 * this.stepSeconds);
    this.rested(null);
    this.go(this.isAtEnd ? 0 : this.index);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
  }

  rest(index) {
    this.pause();
    this.go(index);
    this.rested(this.isAtEnd ? "last" : this.index + 1);
  }

  go(index) {
    this.index = Math.max(0, Math.min(index, this.length - 1));
    if (this.isAtEnd) this.pause();
    Object.assign(this.range, { max: this.length, value: this.index + 1 });
    this.place.classList.toggle("playing", Boolean(this.timer));
    this.place.querySelector("[data-does=play]").ariaLabel = this.timer ? "Pause" : "Play";
    this.place.querySelector(".count").textContent = `${this.index + 1} / ${this.length}`;
    this.shown(this.index);
  }
}
