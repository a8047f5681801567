import { render } from "preact";
import "./css/base.css";
import "./css/pages.css";
import "./css/editor.css";
import { guardUnloading, resume } from "./session/session.js";
import { App } from "./views/app.js";
import { keepClearOfBars } from "./views/focus.js";

history.scrollRestoration = "manual"; // a list is empty until it has loaded, so it restores its own position
addEventListener("focusin", keepClearOfBars);
guardUnloading();
void resume();
render(<App />, document.body);
