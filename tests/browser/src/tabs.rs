//! Three real tabs that tune the same problems: one is closed at work, one freezes at work, and the third must finish.
//!
//! They tell each other how far they are by cookies, which a tab can read even while its event loop stands still.

#[allow(dead_code, reason = "the native tests use the rest")]
#[path = "../../../crates/shader-cache/tests/cache/planted.rs"]
mod planted;

use std::time::Duration;

use planted::Planted;
use warpweft_runtime::{Buffer, Kernel, Result, js};
use warpweft_shader_cache::{ShaderCache, Tunable, Tuned};

use crate::{
    Outcome,
    cache::{Fallible, eventually, has_compiled, open, script, store},
};

const DATABASE: &str = "tabs";
const LENGTHS: [u64; 4] = [256, 512, 1024, 2048];
const AMPLE: Duration = Duration::from_secs(100);

fn say(word: &str) {
    js_sys::eval(&format!("document.cookie = '{word}=1'")).expect("a page can set a cookie");
}

fn was_said(word: &str) -> bool {
    js::global("document.cookie").as_string().is_some_and(|cookies| cookies.contains(&format!("{word}=1")))
}

async fn hear(word: &str) -> Fallible {
    eventually(word, || was_said(word) || was_said("failed")).await?;
    if was_said("failed") { Err("a tab failed".into()) } else { Ok(()) }
}

/// Keeps the event loop from turning until `word` is said, or for two minutes.
fn freeze_until(word: &str) {
    let start = js_sys::Date::now();
    while !was_said(word) && js_sys::Date::now() - start < 120_000.0 {}
}

/// [`Planted`], with something that befalls the tab once it has claimed a problem.
struct Fated(fn());

impl Tunable<3> for Fated {
    type Inputs = Buffer<u32>;
    type Output = u32;

    fn name(&self) -> &str {
        "square"
    }

    fn candidates(&self) -> Vec<[u32; 3]> {
        Planted::brief().0
    }

    fn wgsl(&self, knobs: [u32; 3]) -> String {
        Planted::brief().wgsl(knobs)
    }

    fn inputs(&self, sizes: &[u64]) -> Result<Buffer<u32>> {
        self.0();
        Planted::brief().inputs(sizes)
    }

    fn run(&self, kernel: &Kernel, knobs: [u32; 3], inputs: &Buffer<u32>) -> Result<Buffer<u32>> {
        Planted::brief().run(kernel, knobs, inputs)
    }
}

/// How many of the problems this tab itself tuned.
async fn tune(cache: &ShaderCache, fate: fn()) -> Fallible<usize> {
    let tuned = Tuned::new(cache, Fated(fate))?;
    for length in LENGTHS {
        tuned.kernel_async(&[length]).await?;
    }
    Ok(cache.tune_async(AMPLE).await?.len())
}

/// What the tab of this `role` does.
pub(crate) async fn play(role: &str) -> Fallible {
    let cache = open(DATABASE).await?;
    match role {
        "closing" => {
            let fate = || {
                say("claimed-one");
                freeze_until("claimed-another");
                js_sys::eval("close()").expect("a tab that a script opened can close");
            };
            tune(&cache, fate).await?;
            return Err("it outlived its tab".into());
        }
        "freezing" => {
            hear("claimed-one").await?;
            let fate = || {
                say("claimed-another");
                freeze_until("thaw");
            };
            assert_eq!(
                tune(&cache, fate).await?,
                1,
                "on waking it finishes its own, and finds the rest done"
            );
            eventually("the other tab's shader is compiled", || has_compiled(&cache, "shared")).await?;
            say("woken");
        }
        _ => {
            hear("claimed-another").await?;
            assert_eq!(tune(&cache, || ()).await?, LENGTHS.len());
            store(cache.gpu(), "shared", 7).await?;
            cache.save_async().await;
            say("finished");
        }
    }
    assert_eq!(cache.warnings(), [""; 0]);
    script("close()").await.map(drop)
}

pub(crate) async fn three_tabs_share_the_work_and_its_results() -> Outcome {
    let onlooker = open(DATABASE).await?;
    for role in ["closing", "freezing", "finishing"] {
        // With no opener, each gets a process of its own, so that one can freeze alone.
        script(&format!("open('index.html?tab={role}', '_blank', 'noopener,popup')")).await?;
    }
    hear("finished").await?;
    let has_it_all = || onlooker.tuning_results().len() == LENGTHS.len() && has_compiled(&onlooker, "shared");
    eventually("a tab that did nothing has the results and the shaders", has_it_all).await?;
    assert!(onlooker.tuning_results().iter().all(|result| result.winner.as_deref() == Some("1x0x1")));
    assert_eq!(onlooker.report().misses(), 0);
    say("thaw");
    hear("woken").await.map(|()| String::new())
}
