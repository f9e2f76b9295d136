// A consultation. The page holds the replies, and the server says what to ask next.

import { byId, html, inTurn, showWhy } from "./dom.js";
import { answer } from "./facts.js";

export class Consultation {
  // `call(verb, more)` asks about the text. `changed()` follows each step.
  constructor(call, changed) {
    this.update = inTurn(async (isStale) => {
      const found = this.state.goal ? await call("consult", { ...this.state, question: this.state.goal }) : null;
      if (!isStale()) this.show(found);
    });
    const step = (change) => {
      this.state = { ...this.state, ...change };
      this.takesFocus = true;
      changed();
      this.update();
    };
    const replies = (replied) => Object.fromEntries(replied.map(({ fact, reply }) => [fact, reply]));
    const reply = (reply) => step({ replies: replies([...this.replied, { fact: this.question.fact, reply }]) });
    byId("goal").onsubmit = (event) => (event.preventDefault(), step({ goal: byId("goal").question.value, replies: {} }));
    byId("first").onchange = () => step({ first: byId("first").checked });
    byId("prompt").onsubmit = (event) => (event.preventDefault(), reply(byId("value").value));
    for (const button of byId("prompt").querySelectorAll("[value]")) button.onclick = () => reply(button.value);
    byId("undo").onclick = () => step({ replies: replies(this.replied.slice(0, -1)) });
  }

  open(state, usualGoal) {
    this.state = state ?? { goal: "", first: true, replies: {} };
    byId("goal").question.value = this.state.goal || usualGoal;
    byId("first").checked = this.state.first;
    this.show(null);
  }

  show(found) {
    const { question, refused, problem } = found ?? {};
    // An answer that led to a problem can still be undone.
    this.replied = problem ? Object.entries(this.state.replies).map(([fact, reply]) => ({ fact, reply, text: `${fact}:` })) : (found?.replied ?? []);
    byId("replied").replaceChildren(...this.replied.map(({ text, reply }) => html("li", {}, `${text} `, html("b", {}, reply))));
    byId("undo").hidden = !this.replied.length;
    byId("prompt").hidden = !question;
    byId("outcome").hidden = !found || Boolean(question);
    if (question) this.put(question, refused, found.why);
    else if (found) {
      const note = problem || this.replied.length ? [] : [html("p", { className: "soft" }, "Nothing had to be asked. A line such as #ask age(P, Age). in the rules says what may be.")];
      byId("outcome").replaceChildren(...answer(found), ...note);
    }
    if (this.takesFocus && found) byId(!question ? "outcome" : question.wants.length ? "value" : "asked").focus();
    this.takesFocus = false;
  }

  put(question, refused, why) {
    if (question.fact !== this.question?.fact || !refused) byId("value").value = "";
    this.question = question;
    byId("asked").textContent = question.text;
    byId("wants").textContent = question.wants.join(", ");
    for (const part of byId("prompt").querySelectorAll("[data-for]")) part.hidden = (part.dataset.for === "value") !== question.wants.length > 0;
    Object.assign(byId("refused"), { hidden: !refused, textContent: refused ?? "" });
    showWhy(byId("purpose"), why);
  }
}
