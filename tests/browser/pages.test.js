// One process, so that Chromium starts once.
import "./trace.js";
import "./play.js";
import "./watch.js";
