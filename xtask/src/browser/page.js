// Runs the wasm module's tests in turn and posts an event for each to the server (see tally.rs).

/**
 * What has gone wrong since the last report.
 * @type {string[]}
 */
const problems = [];

/** Ends the wait for a test whose promise will never settle. */
let abandonTest = () => {};

/** @param {unknown} value */
function describe(value) {
  return value instanceof Error ? (value.stack ?? value.message) : String(value);
}

/** @param {object} event */
async function post(event) {
  await fetch("/event", { method: "POST", body: JSON.stringify(event) });
}

/** @param {unknown} error */
function crashed(error) {
  problems.push(describe(error));
  abandonTest();
}

function watchForProblems() {
  // A panic after an await surfaces here rather than in the test's promise.
  addEventListener("error", (event) => {
    event.preventDefault();
    crashed(event.error ?? event.message);
  });
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    crashed(event.reason);
  });
  // No script reaches the real console, so whatever Chromium logs there is a complaint of its own.
  console.error = (...values) => problems.push(values.map(describe).join(" "));
  for (const level of /** @type {const} */ (["debug", "info", "log", "warn"])) {
    console[level] = (...values) => post({ kind: "log", text: values.map(describe).join(" ") });
  }
}

async function main() {
  const tests = await import("./tests.js");
  await tests.default();
  const query = new URLSearchParams(location.search);
  const role = query.get("tab");
  if (role !== null) {
    // A tab that a test opened tells that test of a failure, by the cookie that it watches.
    abandonTest = () => {
      post({ kind: "log", text: `the ${role} tab failed: ${problems.join("\n")}` });
      cookieStore.set("failed", "1");
    };
    return tests.run_tab(role).catch(crashed);
  }
  const leftOut = query.get("without")?.split(",") ?? [];
  const names = tests.test_names().filter((name) => !leftOut.includes(name));
  const first = Number(query.get("first"));
  for (const [index, name] of names.entries()) {
    if (index < first) continue;
    await post({ kind: "started", name });
    /** @type {string} */
    const note = await new Promise((resolve) => {
      abandonTest = () => resolve("");
      tests.run_test(name).then(resolve, crashed);
    });
    const found = problems.splice(0);
    await post({ kind: "ended", note, problems: found });
    if (found.length > 0) {
      // A panic leaves the module's state undefined, so the remaining tests get a fresh page.
      query.set("first", String(index + 1));
      location.search = query.toString();
      return;
    }
  }
  await post({ kind: "finished", problems });
}

watchForProblems();
main().catch((error) => post({ kind: "finished", problems: [...problems, describe(error)] }));
