// One process, so that Chromium starts once.
import "./trace.js";
import "./play.js";
import "./going-back.js";
import "./saving.js";
import "./watch.js";
import "./leaderboard.js";
