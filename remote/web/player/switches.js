import { arrowNavigation, button, changeDetector, element, playerText } from "./dom.js";

/** @import { Session } from "./session.js" */

const SWITCHES_MAX = 200;

/** A button for each channel and each kind of mark, which turns it on or off. */
export class Switches {
  element = element("div", { class: "tr-switches", role: "toolbar", "aria-label": "Channels and marks to show" });
  #session;
  #setTabStop = arrowNavigation(this.element);
  #detect = { list: changeDetector(), choice: changeDetector() };

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
  }

  render() {
    const { filter, redraw } = this.#session;
    if (this.#detect.list(filter.switches)) {
      const buttons = filter.switches.slice(0, SWITCHES_MAX).map((which) => {
        const title = which.mark ? "Marks" : which.binary ? "A binary channel" : "A channel";
        const toggle = () => {
          filter.toggle(which);
          redraw();
        };
        const made = button(
          { tabindex: -1, title, class: which.mark ? "tr-of-marks" : "" },
          toggle,
          playerText(which.name),
        );
        if (which.private) made.append(element("span", { class: "tr-staff" }, "staff"));
        return made;
      });
      this.element.replaceChildren(...buttons);
      this.element.hidden = buttons.length === 0;
      this.#setTabStop();
    }
    if (!this.#detect.choice(filter.version)) return;
    for (const [at, made] of [...this.element.children].entries())
      made.ariaPressed = String(filter.isOn(filter.switches[at]));
  }
}
