// The tests of the demo page and of the package, which share one browser. `cargo xtask test page` runs them.

import "./orbits.mjs";
import "./plots.mjs";
import "./models.mjs";
import "./device.mjs";
import "./faults.mjs";
import "./package.mjs";
