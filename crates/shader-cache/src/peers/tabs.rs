//! Claims as Web Locks, with signs of life and news of changes on a BroadcastChannel.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use js_sys::{Array, Function, Reflect};
use warpweft_runtime::js::{call, get, global};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use web_time::Instant;

use crate::{store::Shelf, task::Bell, web_lock::WebLock};

/// How often a holder gives a sign of life, and the silence after which its claim is taken over.
const BEAT_MILLIS: u32 = 500;
const LEASE: Duration = Duration::from_secs(4);

/// The message that the store has changed. Any other is the name of a claim whose holder is alive.
const CHANGED: &str = "changed";

#[derive(Default)]
struct Heard {
    news: Cell<bool>,
    /// For each claim of another tab's, when it last gave a sign or was first found taken.
    beats: RefCell<HashMap<String, Instant>>,
}

pub(crate) struct Peers {
    /// `undefined` where there is no store to share, or no such API.
    channel: JsValue,
    heard: Rc<Heard>,
    _listener: Closure<dyn Fn(JsValue)>,
}

/// The default one only says to go ahead.
#[derive(Default)]
pub(crate) struct Claim {
    _lock: WebLock,
    timer: JsValue,
}

impl Peers {
    /// `bell` is rung when there is news.
    pub(crate) fn new(shelf: Option<&Shelf>, bell: Arc<Bell>) -> Self {
        let heard = Rc::new(Heard::default());
        let ears = heard.clone();
        let listener = Closure::<dyn Fn(JsValue)>::new(move |event| match get(&event, "data").as_string() {
            Some(message) if message == CHANGED => {
                ears.news.set(true);
                bell.ring();
            }
            Some(claim) => {
                drop(ears.beats.borrow_mut().entry(claim).and_modify(|time| *time = Instant::now()))
            }
            None => {}
        });
        let open = |shelf: &Shelf| {
            let class: Function = global("BroadcastChannel").dyn_into().ok()?;
            let channel = Reflect::construct(&class, &Array::of1(&shelf.location().into())).ok()?;
            Reflect::set(&channel, &"onmessage".into(), listener.as_ref()).ok().map(|_| channel)
        };
        Self { channel: shelf.and_then(open).unwrap_or_default(), heard, _listener: listener }
    }

    /// Nothing, if a live peer is at work on `task`.
    pub(crate) async fn claim(&self, shelf: Option<&Shelf>, task: &str) -> Option<Claim> {
        let Some(name) = shelf.map(|shelf| format!("{} {task}", shelf.location())) else {
            return Some(Claim::default());
        };
        let _lock = match WebLock::if_free(&name).await {
            Some(lock) => lock,
            None if self.silence(&name) < LEASE => return None,
            None => WebLock::steal(&name).await,
        };
        self.heard.beats.borrow_mut().remove(&name);
        // A timer, so that the signs go on through a long compile, and stop when the tab is frozen.
        let beat = call(&get(&self.channel, "postMessage"), "bind", [self.channel.clone(), name.into()]);
        let timer = beat.and_then(|beat| call(&js_sys::global(), "setInterval", [beat, BEAT_MILLIS.into()]));
        Some(Claim { _lock, timer: timer.unwrap_or_default() })
    }

    fn silence(&self, name: &str) -> Duration {
        self.heard.beats.borrow_mut().entry(name.into()).or_insert_with(Instant::now).elapsed()
    }

    /// Tells the other tabs that the store has changed.
    pub(crate) fn announce(&self) {
        let _ = call(&self.channel, "postMessage", [CHANGED.into()]);
    }

    /// Whether another tab has said so since [`Self::take_news`].
    pub(crate) fn has_news(&self) -> bool {
        self.heard.news.get()
    }

    pub(crate) fn take_news(&self) -> bool {
        self.heard.news.take()
    }
}

impl Claim {
    /// The timer gives the signs of life.
    pub(crate) fn beat(&self) {}
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = call(&js_sys::global(), "clearInterval", [self.timer.clone()]);
    }
}

impl Drop for Peers {
    fn drop(&mut self) {
        let _ = call(&self.channel, "close", []);
    }
}
