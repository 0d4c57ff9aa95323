// The chat page. The server draws it; these modules only move, type and connect.

import "./swaps.js";
import "./approvals.js";
import "./attention.js";
import "./branches.js";
import "./clipboard.js";
import "./composer.js";
import "./csrf.js";
import "./dialogs.js";
import "./drawer.js";
import "./finding.js";
import "./focus.js";
import "./heading.js";
import "./redraws.js";
import "./runs.js";
import "./scroll.js";
import "./sharing.js";
import "./sidebar.js";
import "./sources.js";
import "./speech.js";
import "./shortcuts.js";
